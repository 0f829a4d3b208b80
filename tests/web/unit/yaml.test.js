import assert from "node:assert/strict";
import { test } from "node:test";
import { addReadOptions } from "../../../src/web/draft/read-options.js";
import { findSuggestions } from "../../../src/web/yaml/completion.js";
import { appendItem, editYaml, findColumn, locateFault, setKeys } from "../../../src/web/yaml/document.js";
import { mergeYaml } from "../../../src/web/yaml/merge.js";

const BASE = `# Orders
columns:
  - {name: id, type: int64} # from the shop
  - name: price
    type: decimal # net
    max: 12345678901234567890123456789012345678
    min: 0.10
    default:
`;

function setColumnKeys(text, name, settings) {
  return editYaml(text, (document) => setKeys(findColumn(document, name).column, settings));
}

test("an edit keeps comments, long numbers and nulls", () => {
  assert.equal(setColumnKeys(BASE, "id", { required: true }), BASE.replace("int64}", "int64, required: true}"));
  assert.equal(setColumnKeys(BASE, "price", { type: "string" }), BASE.replace("decimal", "string"));
  assert.match(setColumnKeys(BASE, "price", { type: undefined }), /# net/);
});

test("a string that YAML would read as another type is quoted", () => {
  const text = setColumnKeys(BASE, "id", { enum: ["NO", "007", "a: b", "null", "ok", JSON.rawJSON("1.50")] });
  assert.match(text, /enum: \["NO", "007", "a: b", "null", ok, 1\.50\]/);
});

test("appendItem creates a list, and then extends it", () => {
  const text = editYaml(BASE, (document) => {
    appendItem(document, "unique", ["id"]);
    appendItem(document, "unique", ["id", "price"]);
  });
  assert.equal(text, `${BASE}unique:\n  - [id]\n  - [id, price]\n`);
});

test("read options go to their sections, and the format is not stored", () => {
  const options = { header: "false", skip_lines: "2", sheet: "2024", records_path: "/data", format: "csv" };
  assert.equal(
    addReadOptions(BASE, options),
    `${BASE}csv: {header: false, skip_lines: 2, sheet: "2024"}\njson: {records_path: "/data"}\n`,
  );
});

test("edits to different keys and comments merge", () => {
  const editOurs = (text) => text.replace("int64}", "int64, required: true}").replace("# net", "# gross");
  const editTheirs = (text) =>
    `${text.replace("int64", "int32").replace("# Orders", "# All orders").replace("    min: 0.10\n", "")}  - {name: note, type: string}\n`;
  const merged = mergeYaml({ base: BASE, ours: editOurs(BASE), theirs: editTheirs(BASE) });
  assert.deepEqual(merged, { text: editTheirs(editOurs(BASE)), conflicts: [] });
});

test("different values for one key conflict, and either can be chosen", () => {
  const texts = { base: BASE, ours: BASE.replace("0.10", "1"), theirs: BASE.replace("0.10", "2") };
  assert.deepEqual(mergeYaml(texts), {
    text: texts.ours,
    conflicts: [{ path: "columns.price.min", ours: "1", theirs: "2" }],
  });
  assert.equal(mergeYaml(texts, new Set(["columns.price.min"])).text, texts.theirs);
});

test("an edit to a column that the other side removed is a conflict", () => {
  const theirs = BASE.replace(/.*name: id.*\n/, "");
  const { conflicts } = mergeYaml({ base: BASE, ours: BASE.replace("int64", "int8"), theirs });
  assert.deepEqual(conflicts, [{ path: "columns.id", ours: "{name: id, type: int8}", theirs: undefined }]);
});

test("a new column order merges with an edit, and conflicts with another order", () => {
  const buildText = (names) => `columns: [${[...names].map((name) => `{name: ${name}}`).join(", ")}]\n`;
  const [base, theirs] = [buildText("abc"), buildText("cab")];
  assert.deepEqual(mergeYaml({ base, ours: buildText("abcd"), theirs }), { text: buildText("cdab"), conflicts: [] });
  assert.equal(mergeYaml({ base, ours: buildText("bac"), theirs }).conflicts.length, 1);
});

test("a fault is located at its key, or at the line in its message", () => {
  const sliceFault = (fault) => BASE.slice(...Object.values(locateFault(BASE, fault)));
  assert.equal(sliceFault({ path: "columns[1].min", message: "" }), "min");
  assert.equal(sliceFault({ path: "columns[0].missing", message: "" }), "{name: id, type: int64}");
  assert.equal(sliceFault({ path: "", message: "invalid YAML at line 2 column 1" }), "columns:");
});

const META_SCHEMA = {
  properties: {
    columns: { items: { $ref: "#/definitions/column" } },
    gates: { allOf: [{ properties: { min_rows: {} } }] },
    primary_key: { items: {} },
  },
  definitions: {
    column: {
      properties: { name: {}, type: { enum: ["string", "date"] }, required: { type: "boolean" } },
      allOf: [
        JSON.parse('{"if": {"properties": {"type": {"const": "date"}}}, "then": {"properties": {"format": {}}}}'),
      ],
    },
  },
};

for (const [text, expected] of [
  ["columns: []\n|", ["gates", "primary_key"]],
  ["gates:\n  |\ncolumns: []", ["min_rows"]],
  ["columns:\n  - name: a\n    type: date\n    |\n", ["required", "format"]],
  ["columns:\n  - {name: a, type: string, |}", ["required"]],
  ["columns:\n  - |", ["name", "type", "required"]],
  ["columns:\n  - {name: a, type: |}", ["string", "date"]],
  ["columns:\n  - required: |", ["true", "false"]],
  ["columns: [{name: a}, {name: b}]\nprimary_key: [|]", ["a", "b"]],
  ["columns: [] # |", []],
]) {
  test(`completion at | in ${JSON.stringify(text)}`, () => {
    const position = text.indexOf("|");
    const suggestions = findSuggestions(META_SCHEMA, text.replace("|", ""), position, position);
    assert.deepEqual(
      suggestions.map(({ label }) => label),
      expected,
    );
  });
}
