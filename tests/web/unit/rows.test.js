import assert from "node:assert/strict";
import { test } from "node:test";
import { getFailedDeclaredGates } from "../../../src/web/findings/gates.js";
import { isMisreadUtf8 } from "../../../src/web/validate/encoding.js";
import { LineFile } from "../../../src/web/validate/line-file.js";

// The API client reads the page's address when it is loaded.
globalThis.location = new URL("http://127.0.0.1/");
const { RowStore } = await import("../../../src/web/validate/row-store.js");
const { openCsvRejectFile } = await import("../../../src/web/validate/reject-file.js");

test("LineFile reads lines across chunks, with or without a final line feed", async () => {
  for (const ending of ["", "\n"]) {
    const lines = await LineFile.open(new Blob(["ä\nb", "ü\n\n", `z${ending}`]));
    assert.deepEqual(await lines.readLines(0, lines.lineCount), ["ä", "bü", "", "z"]);
    assert.equal(await lines.readLine(3), "z");
  }
});

test("RowStore counts a row once in a group, and loads the reject file once", async () => {
  const finding = { code: "wrong_type", column: "a", message: "m" };
  const results = [
    { row: 1, status: "accepted", warnings: [finding] },
    ...Array.from({ length: 30 }, (_, index) => ({ row: index + 2, status: "rejected", errors: [finding, finding] })),
  ];
  const lines = await LineFile.open(new Blob([[...results, {}].map((line) => JSON.stringify(line)).join("\n")]));
  const summary = {
    rejected: 32,
    warned: 1,
    errors: [{ ...finding, count: 64 }],
    warnings: [{ ...finding, count: 1 }],
  };
  let loadCount = 0;
  const store = new RowStore(lines, summary, async () => {
    loadCount++;
    return { readRow: async (index) => index };
  });
  await store.buildIndex();
  const [errors, warnings] = store.groups;
  assert.deepEqual([store.countRows(), store.countRows(errors), store.countRows(warnings)], [31, 30, 1]);
  await Array.fromAsync(store.loadPage(undefined, 0));
  const { rows } = (await Array.fromAsync(store.loadPage(errors, 25))).at(-1);
  assert.deepEqual(
    rows.map(({ row, content }) => `${row}:${content}`),
    ["27:25", "28:26", "29:27", "30:28", "31:29"],
  );
  assert.deepEqual([loadCount, store.omittedCount], [1, 2]);
});

test("a CSV reject file may have a data column named errorCode", async () => {
  const blob = new Blob(['ID;errorCode;errorCode;errorMessage;errorLine\nx;"E;1";wrong_type;m;2\n']);
  const file = await openCsvRejectFile(blob, { columns: [{ name: "id" }, { name: "errorCode" }] }, { delimiter: ";" });
  assert.deepEqual(Object.fromEntries((await file.readRow(0, { line: 2 })).cells), { id: "x", errorCode: "E;1" });
  await assert.rejects(file.readRow(0, { line: 3 }), /differ from the report/);
});

test("only non-ASCII UTF-8 under another encoding is misread", async () => {
  assert.equal(await isMisreadUtf8(new Blob(["Müller"]), "windows-1252"), true);
  assert.equal(await isMisreadUtf8(new Blob(["Müller"]), "UTF-8"), false);
  assert.equal(await isMisreadUtf8(new Blob(["Miller"]), "windows-1252"), false);
  assert.equal(await isMisreadUtf8(new Blob([Buffer.from("Müller", "latin1")]), "windows-1252"), false);
});

test("max_rejected is a declared gate only if the schema has it", () => {
  const summary = { failed_gates: ["max_rejected", "min_rows"] };
  assert.deepEqual(getFailedDeclaredGates(summary, { gates: { min_rows: 5 } }), ["min_rows"]);
  assert.deepEqual(getFailedDeclaredGates(summary, { gates: { max_rejected: 0 } }), summary.failed_gates);
});
