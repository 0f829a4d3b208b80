// Matches the columns of a file to those of a schema, and turns the matches into aliases.

import { normalizeName } from "../schemas/column-rules.js";

/**
 * @typedef {Pick<Api.Column, "name" | "type" | "aliases">} SchemaColumn
 * @typedef {{name: string, type: string}} FileColumn Its type is inferred.
 * @typedef {Map<string, string>} Mapping The name of the file's column for each matched schema column.
 */

const MIN_SIMILARITY = 0.4;
/** Unrelated names share bigrams by chance. */
const MIN_BIGRAM_SIMILARITY = 0.55;
/** It decides between similar names, and is too small to suggest an unrelated one. */
const SAME_TYPE_BONUS = 0.1;

/** @param {SchemaColumn} column */
function getNames({ name, aliases = [] }) {
  return [name, ...aliases];
}

/**
 * Returns the matches that the server already makes, by name or by alias. Exact names take precedence.
 * @param {SchemaColumn[]} schemaColumns
 * @param {FileColumn[]} fileColumns
 * @returns {Mapping}
 */
export function findExistingMatches(schemaColumns, fileColumns) {
  const exactNames = new Set(fileColumns.map(({ name }) => name));
  const namesByNormalForm = new Map([...exactNames].map((name) => [normalizeName(name), name]));
  return new Map(
    schemaColumns.flatMap((column) => {
      const names = getNames(column);
      const match =
        names.find((name) => exactNames.has(name)) ??
        names.map((name) => namesByNormalForm.get(normalizeName(name))).find(Boolean);
      return match ? [[column.name, match]] : [];
    }),
  );
}

/** @param {string} name */
function splitWords(name) {
  const spacedName = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  return spacedName.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? [];
}

/**
 * Whether `short` starts as `long` does and is a subsequence of it, as `qty` is of `quantity`.
 * @param {string} short
 * @param {string} long
 */
function isAbbreviation(short, long) {
  let matchedLength = 0;
  for (const character of long) if (character === short[matchedLength]) matchedLength++;
  return short === long || (short.length > 1 && short[0] === long[0] && matchedLength === short.length);
}

/** @param {string[]} words */
function collectBigrams(words) {
  const text = ` ${words.join("")} `;
  return new Set(Array.from({ length: text.length - 1 }, (_, index) => text.slice(index, index + 2)));
}

/**
 * Returns the greater Dice coefficient of two names, from 0 to 1: that of their words, or of their bigrams.
 * @param {string[]} left The words of a name.
 * @param {string[]} right
 */
function computeSimilarity(left, right) {
  /** @type {(word: string, words: string[]) => number} */
  const scoreWord = (word, words) => {
    // `id` and `date` occur in many unrelated names.
    if (words.includes(word))
      return /^(id|no|date|name|code|at)$/.test(word) && Math.min(left.length, right.length) > 1 ? 0.5 : 1;
    return words.some((other) => isAbbreviation(word, other) || isAbbreviation(other, word)) ? 0.8 : 0;
  };
  const wordScore = left.reduce((sum, word) => sum + scoreWord(word, right), 0);
  const [leftBigrams, rightBigrams] = [collectBigrams(left), collectBigrams(right)];
  const sharedCount = [...leftBigrams].filter((bigram) => rightBigrams.has(bigram)).length;
  const bigramScore = (2 * sharedCount) / (leftBigrams.size + rightBigrams.size);
  return Math.max(
    (2 * wordScore) / (left.length + right.length || 1),
    bigramScore >= MIN_BIGRAM_SIMILARITY ? bigramScore : 0,
  );
}

/** @param {string} type */
function getTypeFamily(type) {
  return type.replace(/^(int|float|decimal).*/, "number").replace("timestamp", "date");
}

/**
 * Suggests one-to-one matches between unmatched columns, by the similarity of their names. A column whose name has no
 * similar one gets the remaining column of its type, if the type is not text and has one such column on each side.
 * @param {SchemaColumn[]} schemaColumns
 * @param {FileColumn[]} fileColumns
 * @returns {Mapping}
 */
export function suggestMatches(schemaColumns, fileColumns) {
  const fileWords = fileColumns.map(({ name }) => splitWords(name));
  const candidates = schemaColumns.flatMap((column) => {
    const wordLists = getNames(column).map(splitWords);
    return fileColumns.flatMap((fileColumn, index) => {
      const similarity = Math.max(...wordLists.map((words) => computeSimilarity(words, fileWords[index])));
      const bonus = getTypeFamily(column.type) === getTypeFamily(fileColumn.type) ? SAME_TYPE_BONUS : 0;
      return similarity >= MIN_SIMILARITY
        ? { name: column.name, fileName: fileColumn.name, score: similarity + bonus }
        : [];
    });
  });
  /** @type {Mapping} */
  const mapping = new Map();
  const usedNames = new Set();
  for (const { name, fileName } of candidates.sort((a, b) => b.score - a.score)) {
    if (mapping.has(name) || usedNames.has(fileName)) continue;
    mapping.set(name, fileName);
    usedNames.add(fileName);
  }
  /** @param {FileColumn[]} columns */
  const groupByFamily = (columns) => Map.groupBy(columns, ({ type }) => getTypeFamily(type));
  const unusedColumns = groupByFamily(fileColumns.filter(({ name }) => !usedNames.has(name)));
  for (const [family, columns] of groupByFamily(schemaColumns.filter(({ name }) => !mapping.has(name)))) {
    const matches = unusedColumns.get(family);
    if (family !== "string" && columns.length === 1 && matches?.length === 1)
      mapping.set(columns[0].name, matches[0].name);
  }
  return mapping;
}

/**
 * Returns the changes that make a schema read the file with `mapping`.
 * @param {Pick<Api.Schema, "extra_columns"> & {columns: SchemaColumn[]}} schema
 * @param {FileColumn[]} fileColumns
 * @param {Mapping} mapping The new matches.
 * @returns {Api.Fix[]}
 */
export function buildMappingFixes({ columns, extra_columns }, fileColumns, mapping) {
  const matchCount = findExistingMatches(columns, fileColumns).size + mapping.size;
  // By default, the server refuses an unknown name only while a column is absent.
  const refusesExtraColumns = extra_columns === "reject" || (!extra_columns && matchCount < columns.length);
  return [
    ...columns.flatMap(({ name, aliases = [] }) =>
      mapping.has(name) ? { column: name, set: { aliases: [...aliases, mapping.get(name)] } } : [],
    ),
    ...(refusesExtraColumns && matchCount < fileColumns.length ? [{ set: { extra_columns: "ignore" } }] : []),
  ];
}
