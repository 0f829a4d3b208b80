// Finds the keys and values that a JSON Schema allows at a position in a YAML document.

import { isMap, isPair, isScalar, isSeq, visit } from "../vendor/libraries.js";
import { parseYaml } from "./document.js";

/**
 * @typedef {Record<string, any>} JsonSchema
 * @typedef {{label: string, info?: string, apply?: string, type: string}} Suggestion
 */

/** Stands for the word at the cursor, so that an incomplete line parses. */
const CURSOR = "__cursor__";
const COLUMN_NAME_KEYS = ["primary_key", "unique", "ignore_columns"];

/**
 * Returns `schema` and the subschemas that it applies to `node` through `$ref`, `allOf`, `anyOf` and `if`.
 * @param {JsonSchema | undefined} schema
 * @param {JsonSchema} root
 * @param {unknown} node
 * @returns {JsonSchema[]}
 */
function expandSchema(schema, root, node) {
  if (!schema || typeof schema !== "object") return [];
  const isConditionMet = Object.entries(schema.if?.properties ?? {}).every(
    ([key, condition]) => isMap(node) && (condition.enum ?? [condition.const]).includes(node.get(key)),
  );
  const subschemas = [
    schema.$ref && root.definitions[schema.$ref.split("/").at(-1)],
    isConditionMet && schema.then,
    ...(schema.allOf ?? []),
    ...(schema.anyOf ?? schema.oneOf ?? []),
  ];
  return [schema, ...subschemas.flatMap((subschema) => expandSchema(subschema, root, node))];
}

/**
 * @param {JsonSchema[]} schemas
 * @param {unknown} node
 * @returns {Suggestion[]}
 */
function suggestKeys(schemas, node) {
  const properties = schemas.flatMap((schema) => Object.entries(schema.properties ?? {}));
  return [...Map.groupBy(properties, ([key]) => key)]
    .filter(([key]) => !(isMap(node) && node.has(key)))
    .map(([key, entries]) => {
      const info = entries.find(([, property]) => property.description)?.[1].description;
      return { label: key, apply: `${key}: `, info, type: "property" };
    });
}

/**
 * @param {JsonSchema[]} schemas
 * @returns {string[]}
 */
function listAllowedValues(schemas) {
  return schemas.flatMap((schema) => schema.enum ?? (schema.type === "boolean" ? [true, false] : [])).map(String);
}

/**
 * Returns the suggestions for the word from `from` to `to` in `text`.
 * @param {JsonSchema} metaSchema
 * @param {string} text
 * @param {number} from
 * @param {number} to
 * @returns {Suggestion[]}
 */
export function findSuggestions(metaSchema, text, from, to) {
  const [before, after] = [text.slice(0, from), text.slice(to)];
  // A word that is alone on its line is the start of a key. Without a colon, it would continue the previous scalar.
  const needsColon = /(?:^|\n) *$/.test(before) && /^ *(?:\n|$)/.test(after);
  const document = parseYaml(`${before}${CURSOR}${needsColon ? ":" : ""}${after}`);
  /** @type {unknown[]} */
  let nodes = [];
  visit(document, {
    Scalar(_key, node, ancestors) {
      if (String(node.value).includes(CURSOR)) nodes = [...ancestors.slice(1), node];
    },
  });
  const cursor = nodes.at(-1);
  if (!isScalar(cursor)) return [];

  let schemas = expandSchema(metaSchema, metaSchema, nodes[0]);
  let lastKey = "";
  for (const [index, node] of nodes.entries()) {
    if (isPair(node) && node.key === cursor) return suggestKeys(schemas, nodes[index - 1]);
    if (isPair(node)) lastKey = String(node.key);
    else if (!isSeq(node)) continue;
    schemas = schemas.flatMap((schema) =>
      expandSchema(isPair(node) ? schema.properties?.[lastKey] : schema.items, metaSchema, nodes[index + 1]),
    );
  }
  const columns = document.get("columns");
  const takesColumnName = lastKey === "check" || (COLUMN_NAME_KEYS.includes(lastKey) && isSeq(nodes.at(-2)));
  const values =
    takesColumnName && isSeq(columns)
      ? columns.items.filter(isMap).map((column) => String(column.get("name")))
      : listAllowedValues(schemas);
  const keys = isPair(nodes.at(-2)) ? [] : suggestKeys(schemas, cursor);
  return [...keys, ...[...new Set(values)].map((label) => ({ label, type: "constant" }))];
}
