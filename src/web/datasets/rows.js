// The paginated rows with findings of one table. A row links to its root cause.

import { formatFindingCode, getTargetLabel, isInGroup } from "../findings/groups.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderBadge, renderCard, renderOptions, replaceContent } from "../ui/dom.js";
import { renderNotes } from "../ui/feedback.js";
import { formatCount, formatNumber, renderMessage } from "../ui/format.js";
import { renderDataTable } from "../ui/table.js";
import { getTableRows } from "./report.js";

/**
 * @typedef {import("./report.js").TableRow} TableRow
 * @typedef {{table: string, file: string, row: number}} RowAddress
 */

const ROWS_PER_PAGE = 25;

/** @param {TableRow} row */
function renderFindings({ errors = [], warnings = [] }) {
  return [...errors, ...warnings].map((finding, index) =>
    createElement(
      "p",
      {},
      renderBadge(formatFindingCode(finding.code), index < errors.length ? "error" : "warning"),
      " ",
      createElement("b", {}, getTargetLabel(finding)),
      ": ",
      renderMessage(finding.message),
    ),
  );
}

/**
 * @param {Api.TableReport} table
 * @param {(cause: Api.RootCause, origin: RowAddress) => unknown} onFollowCause
 * @param {{address: RowAddress, notice?: import("../ui/dom.js").Child}} [highlight] The row to page to and mark.
 */
export function renderTableRows(table, onFollowCause, highlight) {
  const { name, summary, files, truncated } = table;
  const allRows = getTableRows(table);
  const highlightedRow = allRows.find(
    ({ file, row }) => file === highlight?.address.file && row === highlight.address.row,
  );
  const hasCauses = allRows.some(({ root_cause }) => root_cause);
  const groups = [...summary.errors, ...summary.warnings];
  const filterSelect = createElement(
    "select",
    { "aria-label": "Filter by error", hidden: groups.length < 2, onchange: () => showPage(0) },
    renderOptions([["", "All findings"]]),
    groups.map((group) =>
      createElement(
        "option",
        {},
        `${getTargetLabel(group)}: ${formatFindingCode(group.code)} (${formatNumber(group.count)})`,
      ),
    ),
  );
  const body = createElement("div", { class: "table-rows" });

  /** @param {TableRow} row */
  function matchesFilter({ errors = [], warnings = [] }) {
    const group = groups[filterSelect.selectedIndex - 1];
    return !group || [...errors, ...warnings].some((finding) => isInGroup(finding, group));
  }

  /** @param {TableRow} row */
  function renderCells(row) {
    const { file, line, key, root_cause: cause } = row;
    const causeButton =
      cause &&
      renderButton("Go to the root cause", () => onFollowCause(cause, { table: name, file, row: row.row }), {
        class: "small",
      });
    const keyText = Object.entries(key ?? {}).map(([column, value]) => `${column} ${value}`);
    return [
      [`${file}, line ${formatNumber(line ?? row.row)}`, createElement("p", { class: "note" }, keyText.join(", "))],
      renderFindings(row),
      ...(hasCauses ? [causeButton] : []),
    ];
  }

  /** @param {number} start */
  function showPage(start) {
    const rows = allRows.filter(matchesFilter);
    const pageRows = rows.slice(start, start + ROWS_PER_PAGE);
    const tableElement = renderDataTable(
      "Rows with findings",
      ["Row", "Findings", ...(hasCauses ? ["Cause"] : [])],
      pageRows.map(renderCells),
    );
    const highlightedElement =
      highlightedRow && tableElement.querySelectorAll("tbody tr")[pageRows.indexOf(highlightedRow)];
    highlightedElement?.setAttribute("aria-current", "true");
    highlightedElement?.setAttribute("tabindex", "-1");
    /** @type {(label: string, pageStart: number) => Node} */
    const renderPageButton = (label, pageStart) =>
      renderButton(label, () => showPage(pageStart), {
        class: "small",
        id: `rows-${label}`,
        "aria-disabled": String(pageStart < 0 || pageStart >= rows.length),
      });
    const range = `${formatNumber(Math.min(start + 1, rows.length))} to ${formatNumber(start + pageRows.length)} of ${formatNumber(rows.length)}`;
    const truncationNote =
      truncated &&
      `. Only the first ${formatCount(allRows.length, "row")} with findings are listed; the download has every rejected row.`;
    replaceContent(body, tableElement);
    replaceContent(
      footer,
      createElement("span", { class: "muted", role: "status" }, range, truncationNote),
      rows.length > ROWS_PER_PAGE &&
        createElement(
          "nav",
          { class: "actions", "aria-label": "Pages of rows" },
          renderPageButton("Previous", start - ROWS_PER_PAGE),
          renderPageButton("Next", start + ROWS_PER_PAGE),
        ),
    );
  }

  const footer = createElement("footer", { hidden: allRows.length === 0 });
  const highlightedIndex = highlightedRow ? allRows.indexOf(highlightedRow) : 0;
  if (allRows.length > 0) showPage(highlightedIndex - (highlightedIndex % ROWS_PER_PAGE));
  else body.append(createElement("p", { class: "muted padded" }, "No row has a finding."));
  const notes = [
    ...files.flatMap((file) => file.input.notices.map((notice) => `${JSON.stringify(file.name)}: ${notice}`)),
    ...groups.flatMap((group) => (group.hint ? `${JSON.stringify(getTargetLabel(group))}: ${group.hint}` : [])),
  ];
  return renderCard(`Findings in ${name}`, filterSelect, renderNotes(notes), highlight?.notice, body, footer);
}
