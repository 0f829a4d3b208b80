// Reads the first records of a fixed-width file, split into positions.

/**
 * @typedef {import("./fields.js").Cells} Cells
 * @typedef {{line: number, cells: Cells}} SampleRecord
 */

const SAMPLE_BYTES = 128 * 1024;
export const MAX_RECORDS = 1000;

/**
 * Splits `bytes` into positions of `unit`.
 * @param {Uint8Array} bytes
 * @param {string} encoding
 * @param {Api.FixedWidth["unit"]} unit
 * @returns {Cells}
 */
function decodeCells(bytes, encoding, unit) {
  const decoder = new TextDecoder(encoding);
  if (unit !== "bytes") {
    const characters = [...decoder.decode(bytes)];
    return unit === "utf16"
      ? characters.flatMap((character) => (character.length > 1 ? [character, ""] : character))
      : characters;
  }
  /** @type {Cells} */
  const cells = [];
  const contentStart = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
  for (let index = contentStart, start = index; index < bytes.length; index++) {
    const text = decoder.decode(bytes.subarray(index, index + 1), { stream: true });
    if (!text) continue;
    cells.push(text, ...Array(index - start).fill(""));
    start = index + 1;
  }
  return cells;
}

/**
 * @param {Blob} file
 * @param {Api.FixedWidth & {encoding?: string}} layout
 * @returns {Promise<SampleRecord[]>} It omits blank lines, and is empty if the file is compressed or binary.
 */
export async function readRecords(file, { unit, record_length, encoding = "utf-8" }) {
  const cells = decodeCells(new Uint8Array(await file.slice(0, SAMPLE_BYTES).arrayBuffer()), encoding, unit);
  if (cells.slice(0, 16).includes("\0")) return [];
  /** @type {Cells[]} */
  let lines = [[]];
  for (const [index, cell] of cells.entries()) {
    if (cell === "\n" || (cell === "\r" && cells[index + 1] !== "\n")) lines.push([]);
    else if (cell !== "\r") lines[lines.length - 1].push(cell);
  }
  const [firstLine] = lines;
  if (record_length && lines.slice(1).every((line) => line.length === 0)) {
    const length = Math.ceil(firstLine.length / record_length);
    lines = Array.from({ length }, (_, index) => firstLine.slice(index * record_length, (index + 1) * record_length));
  }
  if (file.size > SAMPLE_BYTES && lines.length > 1) lines.pop();
  const records = lines.map((line, index) => ({ line: index + 1, cells: line }));
  return records.filter((record) => record.cells.some((cell) => cell.trim())).slice(0, MAX_RECORDS);
}
