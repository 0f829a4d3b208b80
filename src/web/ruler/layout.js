// Creates, shows and edits the layout of a fixed-width schema.

import { inferSchema } from "../api/batches.js";
import { serializeSchema } from "../api/schemas.js";
import { hasSensitiveValue } from "../schemas/column-rules.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderCard, replaceContent } from "../ui/dom.js";
import { renderError } from "../ui/feedback.js";
import { showRulerDialog } from "./dialog.js";
import { writeFields } from "./document.js";
import { getColumnPositions, readFields, readFieldText, suggestFields } from "./fields.js";
import { readRecords } from "./records.js";
import { renderRuler, VISIBLE_RECORDS } from "./ruler.js";

/**
 * @typedef {Pick<import("../api/batches.js").Job, "file" | "schema" | "options">} LayoutSource
 * @typedef {(document: import("../yaml/document.js").YamlDocument) => void} DocumentEdit
 */

/** @param {LayoutSource} source */
function readSourceRecords({ file, schema, options }) {
  return readRecords(file, { ...schema.fixed_width, encoding: options.encoding?.toString() ?? schema.csv?.encoding });
}

/**
 * Returns the text of a schema for `fields`, with the types that the server infers from `records`.
 * @param {import("./records.js").SampleRecord[]} records
 * @param {import("./fields.js").Field[]} fields
 * @param {string} [encoding]
 */
async function inferDocument(records, fields, encoding) {
  const namedFields = fields.filter(({ name }) => name);
  const rows = records
    .map(({ cells }) => namedFields.map((field) => readFieldText(cells, field)))
    .filter((values) => values.some((value, index) => value !== namedFields[index].name));
  const csvText = [namedFields.map((_, index) => `c${index}`), ...rows]
    .map((values) => values.map((value) => value && `"${value.replaceAll('"', '""')}"`).join(","))
    .join("\n");
  const { schema } = await inferSchema(new File([csvText], "sample.csv"), {
    query: { format: "csv", header: true, skip_footer: 0 },
  });
  const columns = getColumnPositions(fields).map(({ name, start, width }, index) => ({
    ...schema.columns[index],
    name,
    start,
    width,
  }));
  const csv = { encoding, decimal_mark: schema.csv?.decimal_mark, group_mark: schema.csv?.group_mark };
  return serializeSchema({ fixed_width: {}, csv: Object.values(csv).some(Boolean) ? csv : undefined, columns });
}

/**
 * Lets the user mark the columns of `file`.
 * @param {File} file
 * @param {string} [encoding]
 * @returns {Promise<string | undefined>} The text of a new schema, unless the user cancels.
 */
export async function createLayout(file, encoding) {
  const records = await readRecords(file, { encoding });
  let text;
  const isDone = await showRulerDialog(
    records,
    suggestFields(records.map(({ cells }) => cells)),
    false,
    async (fields) => {
      text = await inferDocument(records, fields, encoding);
    },
  );
  return isDone ? text : undefined;
}

/**
 * Lets the user move, add and remove the columns of a fixed-width schema.
 * @param {LayoutSource} source
 * @returns {Promise<DocumentEdit | undefined>} The edit to its document, unless the user cancels.
 */
export async function editLayout(source) {
  const { columns } = source.schema;
  /** @type {DocumentEdit | undefined} */
  let edit;
  await showRulerDialog(
    await readSourceRecords(source),
    readFields(columns),
    columns.some(hasSensitiveValue),
    (fields) => {
      edit = (document) =>
        writeFields(
          document,
          fields,
          columns.map(({ name }) => name),
        );
    },
  );
  return edit;
}

/**
 * Renders the first lines of a validated file under the ruler. Rejected lines take precedence.
 * @param {LayoutSource} source
 * @param {Api.RowResult[]} results
 * @param {(edit: DocumentEdit) => unknown} onEdit
 */
export function renderLayoutCard(source, results, onEdit) {
  const { columns } = source.schema;
  const errorsByLine = new Map(results.map(({ line, errors = [] }) => [line, errors]));
  const body = createElement("div");
  const editButton = renderButton(
    "Adjust the columns",
    async () => {
      const edit = await editLayout(source);
      if (edit) await onEdit(edit);
    },
    { class: "small" },
  );
  const card = renderCard("Layout", editButton, body);
  readSourceRecords(source).then(
    (records) => {
      /** @param {{line: number}} record */
      const getRank = ({ line }) => (errorsByLine.get(line)?.length ? 0 : 1);
      const visibleRecords = records.toSorted((a, b) => getRank(a) - getRank(b)).slice(0, VISIBLE_RECORDS);
      card.hidden = records.length === 0;
      const ruler = renderRuler({
        records: visibleRecords.sort((a, b) => a.line - b.line),
        fields: readFields(columns),
        isMasked: columns.some(hasSensitiveValue),
        hasError: (line, { name }) => errorsByLine.get(line)?.some(({ column }) => column === name) ?? false,
      });
      replaceContent(body, ruler);
    },
    (error) => replaceContent(body, renderError("The lines can't be shown", error)),
  );
  return card;
}
