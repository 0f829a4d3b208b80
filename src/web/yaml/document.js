// Edits to a YAML document that keep its comments and the text of its numbers.

import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit } from "../vendor/libraries.js";

/**
 * @typedef {import("../vendor/libraries.js").Document} YamlDocument
 * @typedef {import("../vendor/libraries.js").YAMLMap} YamlMap
 */

const PLAIN_STRING = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_][\w-]*$/i;

/**
 * Parses every scalar but null as a string, so that `0.10` and 38-digit bounds are written back unchanged.
 * @param {string} text
 * @returns {YamlDocument} Syntax errors are in its `errors`.
 */
export function parseYaml(text) {
  return parseDocument(text, { schema: "failsafe", customTags: ["null"] });
}

/** @param {YamlDocument} document */
export function stringifyYaml(document) {
  const root = document.contents;
  // A JSON document would be written as one line.
  if (isMap(root) && root.flow) {
    root.flow = false;
    for (const { value } of root.items) if (isSeq(value) && value.items.some(isMap)) value.flow = false;
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/**
 * @param {string} text
 * @param {(document: YamlDocument) => unknown} edit
 */
export function editYaml(text, edit) {
  const document = parseYaml(text);
  if (document.errors.length > 0) throw new Error(`the document is not valid YAML: ${document.errors[0].message}`);
  edit(document);
  return stringifyYaml(document);
}

/** @param {unknown} value A JSON value, which may contain `JSON.rawJSON` numbers. */
export function createNode(value) {
  const document = parseYaml(JSON.stringify(value));
  visit(document, {
    Scalar(_key, node) {
      if (PLAIN_STRING.test(String(node.value))) node.type = "PLAIN";
    },
  });
  return /** @type {import("../vendor/libraries.js").Node} */ (document.contents);
}

/**
 * Sets each key of `settings` in `map`, and keeps the comment of a replaced value. `undefined` deletes a key.
 * @param {YamlMap} map
 * @param {Record<string, unknown>} settings
 */
export function setKeys(map, settings) {
  for (const [key, value] of Object.entries(settings)) {
    const previous = map.get(key, true);
    if (value === undefined) {
      deleteKey(map, key);
    } else {
      map.set(key, Object.assign(createNode(value), { comment: previous?.comment, anchor: previous?.anchor }));
    }
  }
}

/**
 * Deletes `key`, and moves its comments to the end of `map`.
 * @param {YamlMap} map
 * @param {string} key
 */
function deleteKey(map, key) {
  const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key);
  const comments = [pair?.key, pair?.value].filter(isNode).flatMap((node) => [node.commentBefore, node.comment]);
  map.comment = [...comments, map.comment].filter(Boolean).join("\n") || undefined;
  map.delete(key);
}

/**
 * Returns the top-level mapping, or the mapping under its `key`, which is created if it is missing.
 * @param {YamlDocument} document
 * @param {string} [key]
 */
export function getSection(document, key) {
  if (key && !isMap(document.get(key))) document.set(key, createNode({}));
  const section = key ? document.get(key) : document.contents;
  if (!isMap(section)) throw new Error("the document is not a mapping");
  return section;
}

/**
 * Appends `value` to the top-level list `key`, which is created if it is missing.
 * @param {YamlDocument} document
 * @param {string} key
 * @param {unknown} value
 */
export function appendItem(document, key, value) {
  const list = document.get(key);
  if (isSeq(list)) list.add(createNode(value));
  else document.set(key, Object.assign(createNode([value]), { flow: false }));
}

/**
 * @param {YamlDocument} document
 * @param {string} name
 */
export function findColumn(document, name) {
  const columns = document.get("columns");
  const items = isSeq(columns) ? columns.items.map((item) => (isAlias(item) ? item.resolve(document) : item)) : [];
  const index = items.findIndex((item) => isMap(item) && item.get("name") === name);
  if (index < 0) throw new Error(`the draft no longer has the column ${JSON.stringify(name)}`);
  return { column: /** @type {YamlMap} */ (items[index]), index };
}

/**
 * Returns the text range of a schema error: that of the deepest node on `path`, or of the position in `message`.
 * @param {string} text
 * @param {Api.SchemaFault} fault
 */
export function locateFault(text, { path, message }) {
  const document = parseYaml(text);
  const keys = path.match(/[^.[\]]+/g) ?? [];
  for (; keys.length > 0; keys.pop()) {
    const parent = document.getIn(keys.slice(0, -1), true);
    const pair = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1));
    const node = pair ? pair.key : document.getIn(keys, true);
    if (isNode(node) && node.range) return { from: node.range[0], to: node.range[1] };
  }
  const lineNumber = Number(message.match(/ at line (\d+)/)?.[1] ?? 1);
  const from = text.split(/(?<=\n)/, lineNumber - 1).join("").length;
  return { from, to: from + text.slice(from).split("\n", 1)[0].length };
}
