// Validates byte ranges of an NDJSON file with ajv on all cores. Prints the seconds and the invalid ids.
const { once } = require("node:events");
const fs = require("node:fs");
const { availableParallelism } = require("node:os");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

const WARM_UP_RANGE_COUNT = 8;

async function measureValidation(task) {
  const workers = Array.from({ length: availableParallelism() }, () => new Worker(__filename, { workerData: task }));
  const findInvalidIds = async (ranges) => {
    const replies = workers.map((worker, index) => {
      worker.postMessage(ranges.filter((_, rangeIndex) => rangeIndex % workers.length === index));
      return once(worker, "message");
    });
    return (await Promise.all(replies)).flat(2);
  };
  await findInvalidIds(task.ranges.slice(0, WARM_UP_RANGE_COUNT));
  const startTime = performance.now();
  const ids = await findInvalidIds(task.ranges);
  console.log(JSON.stringify({ seconds: (performance.now() - startTime) / 1000, ids }));
  await Promise.all(workers.map((worker) => worker.terminate()));
}

function serveRanges({ path, schema }) {
  const Ajv = require("ajv");
  const isValid = require("ajv-formats")(new Ajv({ allowUnionTypes: true })).compile(schema);
  const file = fs.openSync(path);
  parentPort.on("message", (ranges) => {
    const ids = [];
    for (const [start, end] of ranges) {
      const buffer = Buffer.allocUnsafe(end - start - 1);
      fs.readSync(file, buffer, 0, buffer.length, start);
      for (const line of buffer.toString().split("\n")) {
        const row = JSON.parse(line);
        if (!isValid(row)) ids.push(row.id);
      }
    }
    parentPort.postMessage(ids);
  });
}

if (isMainThread) measureValidation(JSON.parse(process.argv[2]));
else serveRanges(workerData);
