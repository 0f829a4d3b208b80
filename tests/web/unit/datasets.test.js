import assert from "node:assert/strict";
import { test } from "node:test";
import { layOutTables } from "../../../src/web/datasets/layout.js";
import { countBrokenReferences, hasAcceptedOutput, rankRootCauses } from "../../../src/web/datasets/report.js";
import { isInGroup } from "../../../src/web/findings/groups.js";

function createTable(name, ...parents) {
  return { name, foreign_keys: parents.map((table) => ({ columns: ["id"], references: { table } })) };
}

test("a table is placed to the right of all its parents", () => {
  const tables = [
    createTable("control"),
    createTable("lines", "orders", "customers"),
    createTable("orders", "customers"),
    createTable("customers"),
  ];
  assert.deepEqual(Object.fromEntries(layOutTables(tables)), {
    customers: { layer: 0, row: 0 },
    control: { layer: 0, row: 1 },
    orders: { layer: 1, row: 0 },
    lines: { layer: 2, row: 0 },
  });
});

test("cycles, self-references and list references get distinct positions", () => {
  const tables = [createTable("a", "b"), createTable("b", "a"), createTable("c", "c", undefined)];
  const positions = [...layOutTables(tables).values()].map(({ layer, row }) => `${layer},${row}`);
  assert.deepEqual(positions.toSorted(), ["0,0", "0,1", "1,0"]);
});

test("broken references are counted for each foreign key", () => {
  const errors = [
    { code: "foreign_key", column: "a, b", count: 2 },
    { code: "foreign_key", column: "a", count: 7 },
    { code: "duplicate", column: "a, b", count: 9 },
  ];
  const warnings = [{ code: "parent_rejected", column: "a, b", count: 3 }];
  assert.deepEqual(countBrokenReferences({ errors, warnings }, ["a", "b"]), { missingCount: 2, rejectedCount: 3 });
});

test("root causes are ranked across tables, and distinguished by file", () => {
  const [first, second] = ["1.csv", "2.csv"].map((file) => ({ table: "customers", file, row: 1 }));
  const tables = [[first, second, undefined], [second]].map((causes) => ({
    files: [{ name: "orders.csv", results: causes.map((root_cause) => ({ root_cause })) }],
  }));
  assert.deepEqual(rankRootCauses(tables), [
    { cause: second, rowCount: 2 },
    { cause: first, rowCount: 1 },
  ]);
});

test("only a declared gate or a check withholds the accepted rows", () => {
  const tables = [{ name: "orders", summary: { failed_gates: ["max_rejected"] } }];
  const createReport = (...gates) => ({
    tables,
    summary: { accepted: 1, failed_gates: ["orders.max_rejected", ...gates] },
  });
  assert.equal(hasAcceptedOutput(createReport(), new Map()), true);
  assert.equal(hasAcceptedOutput(createReport("checks.total"), new Map()), false);
  assert.equal(hasAcceptedOutput(createReport(), new Map([["orders", { max_rejected: 0 }]])), false);
});

test("a nested finding belongs to the group whose path pattern it matches", () => {
  const group = { code: "required", column: "lines", path: "/lines/*/qty" };
  const paths = ["/lines/3/qty", "/lines/3/sku", "/lines/3", "/lines/3/qty/0", undefined];
  assert.deepEqual(
    paths.filter((path) => isInGroup({ ...group, path }, group)),
    ["/lines/3/qty"],
  );
  assert.equal(isInGroup(group, { ...group, path: undefined }), false);
});
