import assert from "node:assert/strict";
import { test } from "node:test";
import { writeFields } from "../../../src/web/ruler/document.js";
import { readFields, suggestFields, toggleBoundary } from "../../../src/web/ruler/fields.js";
import { readRecords } from "../../../src/web/ruler/records.js";
import { editYaml } from "../../../src/web/yaml/document.js";

function formatFields(fields) {
  return fields.map(({ start, width }) => `${start}+${width}`).join(" ");
}

test("a field is suggested after each position that is blank in every record", () => {
  assert.equal(formatFields(suggestFields([[..." A1  New York x"], [..." B22 Stockholm"]])), "1+5 6+*");
  assert.equal(formatFields(suggestFields([[..."A 12"], [..."B 34"]])), "1+2 3+2");
});

test("toggling a boundary splits a field, joins two, or fills a gap", () => {
  const fields = readFields([
    { name: "a", width: 4 },
    { name: "b", start: 9, width: "*" },
  ]);
  assert.equal(formatFields(toggleBoundary(fields, 3, 20)), "1+2 3+2 9+*");
  assert.equal(formatFields(toggleBoundary(fields, 6, 20)), "1+4 6+3 9+*");
  assert.equal(formatFields(toggleBoundary(fields, 12, 20)), "1+4 9+3 12+*");
  assert.deepEqual(toggleBoundary(fields, 1, 20), fields);
  for (const position of [3, 12])
    assert.deepEqual(toggleBoundary(toggleBoundary(fields, position, 20), position, 20), fields);
});

test("records are split into positions of the schema's unit", async () => {
  const readCells = async (unit) => (await readRecords(new Blob(["\ufeffé😀x\r\n"]), { unit }))[0].cells;
  assert.deepEqual(await readCells("chars"), ["é", "😀", "x"]);
  assert.deepEqual(await readCells("utf16"), ["é", "😀", "", "x"]);
  assert.deepEqual(await readCells("bytes"), ["é", "", "😀", "", "", "", "x"]);
});

test("records keep their line numbers, and a file without line ends is split by length", async () => {
  const readLines = async (text) =>
    (await readRecords(new Blob([text]), { record_length: 2 })).map(({ line, cells }) => `${line} ${cells.join("")}`);
  assert.deepEqual(await readLines("ab\n\ncd"), ["1 ab", "3 cd"]);
  assert.deepEqual(await readLines("abcd\n"), ["1 ab", "2 cd"]);
});

test("writing fields keeps settings and comments, and sets a start only after a gap", () => {
  const text = "columns:\n  - {name: a, type: int32, width: 4} # key\n  - {name: b, type: date, start: 9, width: 8}\n";
  const fields = [
    { name: "id", columnName: "a", start: 1, width: 2 },
    { name: "", start: 3, width: 1 },
    { name: "code", start: 4, width: 5 },
    { name: "b", columnName: "b", start: 9, width: 8 },
  ];
  assert.deepEqual(
    editYaml(text, (document) => writeFields(document, fields, ["a", "b"]))
      .split("\n")
      .slice(1, -1),
    [
      "  - {name: id, type: int32, width: 2} # key",
      "  - {name: code, type: string, start: 4, width: 5}",
      "  - {name: b, type: date, width: 8}",
    ],
  );
});
