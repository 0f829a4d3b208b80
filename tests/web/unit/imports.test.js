import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";

const { inputs } = buildSync({
  absWorkingDir: resolve(import.meta.dirname, "../../../src/web"),
  entryPoints: ["main.js"],
  bundle: true,
  format: "esm",
  metafile: true,
  write: false,
}).metafile;

/** Fails if the imports form a cycle between the units that `getUnit` assigns to module paths. */
function assertAcyclic(getUnit) {
  const edges = Object.entries(inputs).flatMap(([path, { imports }]) =>
    imports.map((target) => [getUnit(path), getUnit(target.path)]).filter(([from, to]) => from !== to),
  );
  assert.ok(edges.length > 0);
  const edgesByUnit = Map.groupBy(edges, ([from]) => from);
  const checkedUnits = new Set();
  function visitUnit(unit, ancestors) {
    assert.ok(!ancestors.includes(unit), `import cycle: ${[...ancestors, unit].join(" > ")}`);
    if (checkedUnits.has(unit)) return;
    for (const [, target] of edgesByUnit.get(unit) ?? []) visitUnit(target, [...ancestors, unit]);
    checkedUnits.add(unit);
  }
  visitUnit("main.js", []);
}

test("modules have no import cycle", () => assertAcyclic((path) => path));
test("directories have no import cycle", () => assertAcyclic((path) => path.split("/")[0]));
