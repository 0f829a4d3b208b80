// Writes the fields of a layout into a schema document.

import { isMap, isSeq } from "../vendor/libraries.js";
import { createNode, findColumn, getSection, setKeys } from "../yaml/document.js";
import { getColumnPositions } from "./fields.js";

/**
 * Replaces the columns of `document` with `fields`. A column that remains keeps its other settings and its comments.
 * @param {import("../yaml/document.js").YamlDocument} document
 * @param {import("./fields.js").Field[]} fields
 * @param {string[]} columnNames The names of the columns in `document`.
 */
export function writeFields(document, fields, columnNames) {
  const positions = getColumnPositions(fields);
  const existingNames = new Set(fields.map(({ columnName }) => columnName));
  const nodes = positions.map(({ name, columnName }) => {
    // A field that was joined to another and marked again has only its name in common with its column.
    const sourceName = columnName ?? (columnNames.includes(name) && !existingNames.has(name) ? name : undefined);
    return sourceName === undefined ? createNode({ name, type: "string" }) : findColumn(document, sourceName).column;
  });
  for (const [index, { name, start, width }] of positions.entries()) {
    const node = nodes[index];
    if (isMap(node)) setKeys(node, { ...(node.get("name") !== name && { name }), start, width });
  }
  const columns = getSection(document).get("columns");
  if (isSeq(columns)) columns.items = nodes;
}
