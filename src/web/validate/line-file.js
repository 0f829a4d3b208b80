// Random access to the lines of a blob. The browser keeps a large blob on disk, so only the offsets take memory.

const LINE_FEED = 10;

export class LineFile {
  #blob;
  #offsets;

  /**
   * @param {Blob} blob
   * @param {number[]} offsets The start of each line, and the end of the last.
   */
  constructor(blob, offsets) {
    this.#blob = blob;
    this.#offsets = offsets;
  }

  /**
   * @param {Blob} blob
   * @param {number} [maxLineCount] The lines after these need not be indexed.
   */
  static async open(blob, maxLineCount = Infinity) {
    const offsets = [0];
    const reader = blob.stream().getReader();
    for (let position = 0; offsets.length <= maxLineCount;) {
      const { value: chunk } = await reader.read();
      if (!chunk) {
        if (offsets.at(-1) !== position) offsets.push(position);
        break;
      }
      for (let index = chunk.indexOf(LINE_FEED); index >= 0; index = chunk.indexOf(LINE_FEED, index + 1))
        offsets.push(position + index + 1);
      position += chunk.length;
    }
    await reader.cancel();
    return new LineFile(blob, offsets);
  }

  get lineCount() {
    return this.#offsets.length - 1;
  }

  /**
   * @param {number} start
   * @param {number} end Exclusive.
   */
  async readLines(start, end) {
    if (end > this.lineCount) throw new RangeError(`expected at least ${end} lines, got ${this.lineCount}`);
    return (await this.#blob.slice(this.#offsets[start], this.#offsets[end]).text()).split("\n", end - start);
  }

  /** @param {number} index */
  async readLine(index) {
    return (await this.readLines(index, index + 1))[0];
  }
}
