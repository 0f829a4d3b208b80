// Restates the server's messages, which address API clients, in terms of the page's controls.

/** The label and the placeholder of each read option's field. */
export const READ_OPTION_FIELDS = {
  format: ["Format", "Detected"],
  delimiter: ["Delimiter", "Detected"],
  encoding: ["Encoding", "UTF-8"],
  sheet: ["Sheet", "The first"],
  skip_lines: ["Lines to skip at the top", "0"],
  skip_footer: ["Rows to skip at the end", "0"],
  preamble_pattern: ["Preamble (regex)", "None"],
  footer_pattern: ["Footer pattern (regex)", "None"],
  header: ["Header row", "Detected"],
  header_rows: ["Header rows", "1"],
  decimal_mark: ["Decimal mark", "A point"],
  group_mark: ["Thousands mark", "None"],
  quote: ["Quote", '"'],
  escape: ["Escape character", "None"],
  comment: ["Comment prefix", "None"],
  multiline: ["Multi-line cells", "Detected"],
  skip_empty_rows: ["Skip empty rows", "Default"],
  fill_merged: ["Fill merged cells", "Default"],
  records_path: ["Path to the JSON rows", "Detected"],
};

/** Double quotes enclose user values, which are never rewritten. Backticks enclose code. */
export const QUOTED_SPAN = /("(?:[^"\\]|\\.)*"|`[^`]+`)/;

/** @type {[pattern: RegExp, replacement: string][]} These apply to the text outside double quotes. */
const REPLACEMENTS = [
  [/; (?:GET|POST) \/v1\/.*/, ""],
  [/; `curl .*/, ""],
  [/, which If-Match does not name; read it again/, ", which was saved after this page was loaded"],
  [/, which If-None-Match excludes|; omit If-Match to create it/, ""],
  [/; store it first/, ""],
  [/; use `as=csv` or `as=xlsx`/, "; download CSV or an Excel workbook"],
  [/use `format=csv` for one column.*/, "choose its layout"],
  [/(?:set |use |with )?`allow_lossy(?:=true)?`/, "choose “Leave out checks that can't be carried over”"],
  [/set `from=(\w+)`/, "choose that language"],
  [/`dialect` is not set/, "no dialect is chosen"],
  [/`format` or Content-Type/, "“Format”"],
  [/\b([Tt])he body\b/g, "$1he file"],
];

/** @param {string} name */
function getOptionLabel(name) {
  return Object.entries(READ_OPTION_FIELDS).find(([key]) => key === name)?.[1][0];
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function describeReadOption(name, value) {
  const text = String(value)
    .replace(/^true$/, "Yes")
    .replace(/^false$/, "No");
  return `${getOptionLabel(name) ?? name}${text && `: ${text}`}`;
}

/**
 * @param {string} span
 * @returns {[name: string, value: string] | undefined} The read option that a code span names.
 */
function parseOptionSpan(span) {
  const [, name, value] = span.match(/^`(\w+)=(.*)`$/s) ?? span.match(/^`(encoding)()`$/) ?? [];
  return getOptionLabel(name) ? [name, value] : undefined;
}

/** @param {string} message */
export function rewordMessage(message) {
  const reworded = message
    .split(/("(?:[^"\\]|\\.)*")/)
    .map((part, index) => (index % 2 ? part : REPLACEMENTS.reduce((text, rule) => text.replace(...rule), part)));
  return rewordOptions(reworded.join(""));
}

/**
 * Restates only the read options. The rest of a finding's message may be the schema author's text.
 * @param {string} message
 */
export function rewordOptions(message) {
  return message
    .split(QUOTED_SPAN)
    .map((span) => {
      const option = parseOptionSpan(span);
      return option ? `“${describeReadOption(...option)}”` : span;
    })
    .join("");
}

/**
 * Returns the distinct read options that `messages` suggest. An option that is named without a value has `""`.
 * @param {string[]} messages
 * @returns {[name: string, value: string][]}
 */
export function findSuggestedOptions(messages) {
  const options = new Map();
  for (const span of messages.flatMap((message) => message.split(QUOTED_SPAN))) {
    const option = parseOptionSpan(span);
    if (!option) continue;
    if (option[0] === "encoding") option[1] ||= "windows-1252";
    options.set(option.join("="), option);
  }
  return [...options.values()];
}
