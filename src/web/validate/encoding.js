// Detects a UTF-8 file that a legacy encoding would decode without an error, as `MÃ¼ller`.

const SAMPLE_BYTES = 4_000_000;

/**
 * Whether `file` starts with valid UTF-8 that is not all ASCII, although `encoding` is another encoding.
 * @param {Blob} file
 * @param {unknown} encoding
 */
export async function isMisreadUtf8(file, encoding) {
  if (!encoding || /^utf/i.test(String(encoding))) return false;
  const bytes = await file.slice(0, SAMPLE_BYTES).arrayBuffer();
  try {
    // With `stream`, a character that the sample cuts off is not an error.
    return /\P{ASCII}/u.test(new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true }));
  } catch {
    return false;
  }
}
