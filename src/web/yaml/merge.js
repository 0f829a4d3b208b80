// Three-way merge of YAML documents. Mappings merge by key, and lists of named items, such as columns, by name.

import { isAlias, isMap, isNode, isScalar, isSeq } from "../vendor/libraries.js";
import { parseYaml, stringifyYaml } from "./document.js";

/**
 * @typedef {{path: string, ours: string | undefined, theirs: string | undefined}} Conflict
 *   `undefined` is a removed value.
 * @typedef {(conflict: Conflict) => "ours" | "theirs"} ResolveConflict
 * @typedef {{key?: unknown, value: unknown}} Entry A pair of a mapping, or an item of a list.
 */

/**
 * Formats the value of `node` on one line, without comments.
 * @param {unknown} node
 * @returns {string | undefined}
 */
function formatNode(node) {
  if (isMap(node)) return `{${node.items.map(({ key, value }) => `${key}: ${formatNode(value)}`).join(", ")}}`;
  if (isSeq(node)) return `[${node.items.map(formatNode).join(", ")}]`;
  if (isAlias(node)) return `*${node.source}`;
  if (!isScalar(node)) return undefined;
  return node.type === "PLAIN" ? String(node.value) : JSON.stringify(node.value);
}

/**
 * Returns the entries of a mapping or of a list of uniquely named items, or `undefined` for any other node.
 * @param {unknown} node
 * @returns {Map<string, Entry> | undefined}
 */
function indexEntries(node) {
  if (isMap(node)) return new Map(node.items.map((pair) => [String(pair.key), pair]));
  if (!isSeq(node)) return undefined;
  const entries = new Map(
    node.items.flatMap((value) => (isMap(value) && value.has("name") ? [[String(value.get("name")), { value }]] : [])),
  );
  return entries.size === node.items.length ? entries : undefined;
}

/**
 * Copies the comments that `theirs` changed to `target`. If both sides changed one, both versions are kept.
 * @param {unknown} target
 * @param {unknown[]} nodes The base, ours and theirs.
 */
function mergeComments(target, ...nodes) {
  if (!target) return;
  for (const field of ["commentBefore", "comment"]) {
    const [base, ours, theirs] = nodes.map((node) => Object(node)[field] ?? "");
    const changedComments = [...new Set([theirs, ours])].filter((comment) => comment !== base);
    Object(target)[field] = (changedComments.length ? changedComments.filter(Boolean).join("\n") : base) || undefined;
  }
}

/**
 * Returns the union of the names, in the order of `preferred`. Each other name follows its predecessor in `other`.
 * @param {string[]} preferred
 * @param {string[]} other
 */
function mergeOrder(preferred, other) {
  const [names, preferredNames] = [[...preferred], new Set(preferred)];
  for (const [index, name] of other.entries()) {
    if (!preferredNames.has(name)) names.splice(names.indexOf(other[index - 1]) + 1, 0, name);
  }
  return names;
}

/**
 * @param {Map<string, Entry>[]} sides The base, ours and theirs.
 * @param {string} path
 * @param {boolean} isList Whether the order is significant.
 * @param {ResolveConflict} resolveConflict
 */
function mergeEntries(sides, path, isList, resolveConflict) {
  const [, ourNames, theirNames] = sides.map((entries) => [...entries.keys()]);
  const [baseOrder, ourOrder, theirOrder] = sides.map((entries) =>
    [...entries.keys()].filter((name) => sides.every((side) => side.has(name))).join(", "),
  );
  const isOrderConflict = isList && new Set([baseOrder, ourOrder, theirOrder]).size === 3;
  const usesTheirOrder = isOrderConflict
    ? resolveConflict({ path: `the order of ${path}`, ours: ourOrder, theirs: theirOrder }) === "theirs"
    : ourOrder === baseOrder;
  const names = usesTheirOrder ? mergeOrder(theirNames, ourNames) : mergeOrder(ourNames, theirNames);
  return names.flatMap((name) => {
    const [base, ours, theirs] = sides.map((entries) => entries.get(name));
    const value = mergeNodes(base?.value, ours?.value, theirs?.value, path ? `${path}.${name}` : name, resolveConflict);
    const entry = ours ?? theirs;
    if (value === undefined || !entry) return [];
    if (ours && theirs) mergeComments(entry.key, base?.key, ours.key, theirs.key);
    entry.value = value;
    return [isList ? value : entry];
  });
}

/**
 * @param {unknown} base
 * @param {unknown} ours
 * @param {unknown} theirs
 * @param {string} path
 * @param {ResolveConflict} resolveConflict
 * @returns {unknown} The merged node, or `undefined` if it is removed.
 */
function mergeNodes(base, ours, theirs, path, resolveConflict) {
  const [ourEntries, theirEntries] = [indexEntries(ours), indexEntries(theirs)];
  let merged = ours;
  if (ourEntries && theirEntries && isSeq(ours) === isSeq(theirs)) {
    const sides = [indexEntries(base) ?? new Map(), ourEntries, theirEntries];
    Object(merged).items = mergeEntries(sides, path, isSeq(ours), resolveConflict);
  } else {
    const [baseText, ourText, theirText] = [base, ours, theirs].map(formatNode);
    if (theirText !== baseText && theirText !== ourText) {
      const side = ourText === baseText ? "theirs" : resolveConflict({ path, ours: ourText, theirs: theirText });
      if (side === "theirs") merged = theirs;
    }
  }
  if (isNode(ours) && isNode(theirs)) mergeComments(merged, base, ours, theirs);
  return merged;
}

/**
 * Combines the edits from `base` to `ours` with those from `base` to `theirs`.
 * @param {{base: string, ours: string, theirs: string}} texts
 * @param {Set<string>} [theirPaths] The conflicts to resolve with their value. The others keep ours.
 */
export function mergeYaml(texts, theirPaths = new Set()) {
  const [base, ours, theirs] = [texts.base, texts.ours, texts.theirs].map(parseYaml);
  /** @type {Conflict[]} */
  const conflicts = [];
  mergeNodes(base.contents, ours.contents, theirs.contents, "", (conflict) => {
    conflicts.push(conflict);
    return theirPaths.has(conflict.path) ? "theirs" : "ours";
  });
  mergeComments(ours, base, ours, theirs);
  return { text: stringifyYaml(ours), conflicts };
}
