// The dialog that matches the columns of a file to those of a schema.

import { hasSensitiveValue } from "../schemas/column-rules.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderBadge, renderOptions, replaceContent } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import { renderDataTable } from "../ui/table.js";
import { readFileColumns } from "./samples.js";
import { buildMappingFixes, findExistingMatches, suggestMatches } from "./suggestions.js";

/** @param {string[]} names */
function quoteNames(names) {
  return names.map((name) => JSON.stringify(name)).join(", ");
}

/**
 * @param {import("../api/batches.js").Job} job
 * @returns {Promise<Api.Fix[] | undefined>} The changes to the schema, unless the user cancels.
 */
export async function showMappingDialog(job) {
  const { schema } = job;
  const fileColumns = await readFileColumns(job);
  const existingMatches = findExistingMatches(schema.columns, fileColumns);
  const matchedNames = new Set(existingMatches.values());
  const columns = schema.columns.filter(({ name, path }) => !existingMatches.has(name) && !path);
  const candidates = fileColumns.filter(({ name }) => !matchedNames.has(name));
  if (candidates.length === 0) {
    const names = quoteNames(fileColumns.map(({ name }) => name));
    throw new Error(`the file has no unmatched column; its columns are ${names}`);
  }
  const suggestions = suggestMatches(columns, candidates);
  const mapping = new Map(suggestions);
  const tableContainer = createElement("div", { class: "card" });
  const statusText = createElement("p", { class: "muted", role: "status" });
  /** @param {Api.Column} column */
  const isRequired = (column) =>
    (column.required || schema.primary_key?.includes(column.name)) && column.default === undefined;

  /**
   * @param {Api.Column} column
   * @param {number} index
   */
  function buildRow(column, index) {
    const { name, type } = column;
    const match = candidates.find((candidate) => candidate.name === mapping.get(name));
    const select = createElement(
      "select",
      { id: `mapping-${index}`, "aria-label": `Column of the file for ${name}` },
      renderOptions([["", "Not in the file"]]),
      renderOptions(
        candidates.map((candidate) => [candidate.name, candidate.name]),
        match?.name,
      ),
    );
    select.addEventListener("change", () => {
      for (const [otherName, fileName] of mapping) if (fileName === select.value) mapping.delete(otherName);
      if (select.value) mapping.set(name, select.value);
      else mapping.delete(name);
      showMapping();
    });
    const samples = hasSensitiveValue(column)
      ? createElement("i", { class: "muted" }, "hidden")
      : createElement(
          "ul",
          { class: "chips" },
          match?.samples.map((value) => createElement("li", { class: "truncated" }, value)),
        );
    return [
      [
        createElement("bdi", {}, name),
        createElement("p", { class: "note" }, isRequired(column) ? `${type}, required` : type),
      ],
      [select, " ", match && suggestions.get(name) === match.name && renderBadge("Suggested")],
      match && samples,
    ];
  }

  function showMapping() {
    const columnLabels = ["In the schema", "In the file", "Sample values"];
    replaceContent(
      tableContainer,
      columns.length > 0 && renderDataTable("Column mapping", columnLabels, columns.map(buildRow)),
    );
    const usedNames = new Set(mapping.values());
    const unusedNames = candidates.map(({ name }) => name).filter((name) => !usedNames.has(name));
    const ignoresExtraColumns = buildMappingFixes(schema, fileColumns, mapping).some(
      ({ column }) => column === undefined,
    );
    replaceContent(
      statusText,
      existingMatches.size > 0 && `${formatCount(existingMatches.size, "other column")} already matched by name. `,
      unusedNames.length > 0 && `Left unmatched in the file: ${quoteNames(unusedNames)}. `,
      ignoresExtraColumns && "The schema will be set to ignore extra columns.",
    );
  }

  function checkRequiredColumns() {
    const missingNames = columns
      .filter((column) => isRequired(column) && !mapping.has(column.name))
      .map(({ name }) => name);
    if (missingNames.length > 0)
      throw new Error(`choose a column of the file for the required ${quoteNames(missingNames)}`);
  }

  showMapping();
  const introduction = createElement(
    "p",
    {},
    "Each match becomes an alias in a draft of the schema, so files with either name pass.",
  );
  const content = createElement(
    "div",
    { class: "stack wide-dialog mapping" },
    introduction,
    tableContainer,
    statusText,
  );
  const isDone = await showDialog("Match the columns", content, {
    label: "Add the aliases",
    run: checkRequiredColumns,
  });
  return isDone ? buildMappingFixes(schema, fileColumns, mapping) : undefined;
}
