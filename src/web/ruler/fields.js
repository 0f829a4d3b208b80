// The fields of a fixed-width layout.

/**
 * A record as one string for each position. A character of several positions is in its first, and the rest are empty.
 * @typedef {string[]} Cells
 * @typedef {object} Field
 * @property {string} name A field without a name is not read.
 * @property {number} start Counted from 1.
 * @property {number | "*"} width
 * @property {string} [columnName] The schema column that it was read from.
 */

/**
 * @param {Field} field
 * @returns {number} The position after the field.
 */
export function getFieldEnd({ start, width }) {
  return width === "*" ? Infinity : start + width;
}

/**
 * @param {Pick<Api.Column, "name" | "start" | "width">[]} columns
 * @returns {Field[]}
 */
export function readFields(columns) {
  let nextStart = 1;
  return columns.map(({ name, start = nextStart, width = "*" }) => {
    nextStart = width === "*" ? start : start + width;
    return { name, start, width, columnName: name };
  });
}

/**
 * Returns the `start` and `width` of the named fields. `start` is undefined where a field follows the previous one.
 * @param {Field[]} fields
 */
export function getColumnPositions(fields) {
  return fields
    .filter(({ name }) => name)
    .map((field, index, namedFields) => {
      const defaultStart = index > 0 ? getFieldEnd(namedFields[index - 1]) : 1;
      return { ...field, start: field.start === defaultStart ? undefined : field.start };
    });
}

/**
 * @param {Cells} cells
 * @param {Field} field
 */
export function readFieldText(cells, field) {
  return cells
    .slice(field.start - 1, getFieldEnd(field) - 1)
    .join("")
    .trim();
}

/** @param {Field[]} fields */
function generateName(fields) {
  const names = new Set(fields.map(({ name }) => name));
  let number = fields.length + 1;
  while (names.has(`column_${number}`)) number++;
  return `column_${number}`;
}

/**
 * Proposes a field wherever text follows a position that is blank in every record. If the records differ in length, the
 * last field takes the rest of each, so that a longer one is not truncated.
 * @param {Cells[]} records
 * @returns {Field[]}
 */
export function suggestFields(records) {
  const length = Math.max(1, ...records.map((cells) => cells.length));
  const isBlank = Array.from({ length }, (_, index) => records.every((cells) => (cells[index] ?? " ") === " "));
  const firstIndex = isBlank.indexOf(false);
  const starts = [
    1,
    ...isBlank.flatMap((_, index) => (index > firstIndex && !isBlank[index] && isBlank[index - 1] ? index + 1 : [])),
  ];
  const hasFixedLength = records.every((cells) => cells.length === length);
  return starts.map((start, index) => ({
    name: `column_${index + 1}`,
    start,
    width: index + 1 < starts.length || hasFixedLength ? (starts[index + 1] ?? length + 1) - start : "*",
  }));
}

/**
 * Removes the boundary before `position` if two fields meet there, and otherwise starts a field at `position`.
 * @param {Field[]} fields
 * @param {number} position
 * @param {number} recordLength
 * @returns {Field[]}
 */
export function toggleBoundary(fields, position, recordLength) {
  const next = fields.find(({ start }) => start === position);
  if (next) {
    const previous = fields.find((field) => getFieldEnd(field) === position);
    if (!previous) return fields;
    /** @type {Field} */
    const merged = { ...previous, width: next.width === "*" ? "*" : position - previous.start + next.width };
    return fields.filter((field) => field !== next).map((field) => (field === previous ? merged : field));
  }
  const name = generateName(fields);
  const index = fields.findLastIndex((field) => field.start < position && position < getFieldEnd(field));
  if (index < 0) {
    const end = Math.min(recordLength + 1, ...fields.map(({ start }) => start).filter((start) => start > position));
    const insertionIndex = fields.findLastIndex(({ start }) => start < position) + 1;
    return fields.toSpliced(insertionIndex, 0, { name, start: position, width: Math.max(1, end - position) });
  }
  const field = fields[index];
  const width = field.width === "*" ? "*" : getFieldEnd(field) - position;
  return fields.toSpliced(index, 1, { ...field, width: position - field.start }, { name, start: position, width });
}
