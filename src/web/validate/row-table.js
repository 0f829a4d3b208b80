// Renders rows as a table, with each finding's message under its cell.

import { getTargetLabel, isInGroup } from "../findings/groups.js";
import { hasSensitiveValue } from "../schemas/column-rules.js";
import { createElement, renderColumnHeader, renderTable } from "../ui/dom.js";
import { formatNumber, renderMessage } from "../ui/format.js";

/**
 * @typedef {import("./row-store.js").GridRow} GridRow
 * @typedef {Api.RowFinding & {variant: "error" | "warning", isSelected: boolean}} GridFinding
 */

const MAX_COLUMNS_WITHOUT_FINDINGS = 100;
const LONG_MESSAGE_LENGTH = 80;

/**
 * @param {GridRow} row
 * @param {FindingGroup} [group]
 * @returns {GridFinding[]}
 */
function getFindings(row, group) {
  return /** @type {const} */ (["errors", "warnings"]).flatMap((severity) =>
    (row[severity] ?? []).map((finding) => ({
      ...finding,
      variant: severity === "errors" ? "error" : "warning",
      isSelected: group?.severity === severity && isInGroup(finding, group),
    })),
  );
}

/** @param {string} text */
function renderPlaceholder(text) {
  return createElement("i", { class: "muted" }, text);
}

/**
 * Shows control characters as symbols, such as ␀, because they may be the cause of the finding.
 * @param {string} text
 */
function renderValue(text) {
  const displayText = text.replace(/[^\t\n -\uffff]/g, (character) =>
    String.fromCharCode(0x2400 + character.charCodeAt(0)),
  );
  return createElement("bdi", { class: "value" }, displayText);
}

/**
 * @param {import("../ui/dom.js").Child} content
 * @param {GridFinding[]} findings
 * @param {boolean} [showsTarget] Whether to name the column or rule, for findings shown outside their column.
 */
function renderCell(content, findings, showsTarget = false) {
  if (findings.length === 0) return createElement("td", {}, content);
  const messages = findings.map((finding) =>
    createElement(
      "p",
      { class: finding.message.length > LONG_MESSAGE_LENGTH ? "finding-message long" : "finding-message" },
      createElement("span", { class: "visually-hidden" }, finding.variant === "error" ? "Error: " : "Warning: "),
      (finding.path ?? (showsTarget && (finding.column ?? finding.rule))) && [
        createElement("b", {}, getTargetLabel(finding)),
        ": ",
      ],
      renderMessage(finding.message),
    ),
  );
  // Errors come first, so the first finding has the highest severity.
  const className = `${findings[0].variant}${findings.some(({ isSelected }) => isSelected) ? " selected" : ""}`;
  return createElement("td", { class: className }, content, messages);
}

/**
 * @param {Api.Schema} schema
 * @param {GridRow[]} rows
 * @param {{group?: FindingGroup, isFindingsOnly: boolean}} view The filter, and whether to omit columns without findings.
 */
export function renderRowTable(schema, rows, { group, isFindingsOnly }) {
  const findings = rows.map((row) => getFindings(row, group));
  const sensitiveNames = new Set(schema.columns.filter(hasSensitiveValue).map(({ name }) => name));
  const namesWithFindings = new Set(findings.flat().map(({ column }) => column));
  // Extra columns are hidden, because a misspelled or shifted sensitive column would be among them.
  const extraNames = sensitiveNames.size > 0 ? [] : rows.flatMap(({ content }) => [...(content?.cells.keys() ?? [])]);
  const allNames = [...new Set([...schema.columns.map(({ name }) => name), ...extraNames])];
  const visibleNames = allNames.filter(
    (name, index) => namesWithFindings.has(name) || (!isFindingsOnly && index < MAX_COLUMNS_WITHOUT_FINDINGS),
  );
  const visibleNameSet = new Set(visibleNames);
  /** @param {GridFinding} finding */
  const isRowLevel = ({ column }) => typeof column !== "string" || !visibleNameSet.has(column);
  const hasRowLevelFindings = findings.flat().some(isRowLevel);

  /**
   * @param {GridRow} row
   * @param {GridFinding[]} findings
   */
  function renderCells({ content, key }, findings) {
    if (content?.rawText !== undefined && visibleNames.length > 0) {
      return createElement(
        "td",
        { colspan: visibleNames.length },
        sensitiveNames.size > 0 ? renderPlaceholder("hidden") : renderValue(content.rawText),
      );
    }
    const findingsByColumn = Map.groupBy(findings, ({ column }) => column);
    const keys = new Map(Object.entries(/** @type {Record<string, string>} */ (key ?? {})));
    return visibleNames.map((name) => {
      const cellFindings = findingsByColumn.get(name) ?? [];
      const text = content?.cells.get(name) ?? cellFindings.find(({ path }) => !path)?.value ?? keys.get(name);
      if (sensitiveNames.has(name)) return renderCell(renderPlaceholder("hidden"), cellFindings);
      if (!content && text === undefined && cellFindings.every(({ path }) => path))
        return renderCell(renderPlaceholder("…"), cellFindings);
      return renderCell(text ? renderValue(text) : cellFindings.length > 0 && renderPlaceholder("empty"), cellFindings);
    });
  }

  const body = rows.map((row, index) =>
    createElement(
      "tr",
      {},
      createElement(
        "th",
        { scope: "row" },
        formatNumber(row.row),
        " ",
        createElement("small", {}, `line ${formatNumber(row.line)}`),
        row.status === "accepted" && [" ", createElement("small", {}, "accepted")],
      ),
      hasRowLevelFindings && renderCell(null, findings[index].filter(isRowLevel), true),
      renderCells(row, findings[index]),
    ),
  );
  const omittedCount = allNames.length - visibleNames.length;
  return [
    renderTable(
      "Rows with findings",
      ["Row", ...(hasRowLevelFindings ? ["Whole row"] : []), ...visibleNames].map(renderColumnHeader),
      body,
    ),
    omittedCount > 0 &&
      !isFindingsOnly &&
      createElement(
        "p",
        { class: "muted padded" },
        `Columns with no finding that are left out: ${formatNumber(omittedCount)}.`,
      ),
  ];
}
