// The paginated grid of rows with findings.

import { getCodeLabel, getTargetLabel } from "../findings/groups.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderCard, renderOptions, replaceContent } from "../ui/dom.js";
import { isAbortError, renderError, renderLoading } from "../ui/feedback.js";
import { formatNumber } from "../ui/format.js";
import { ROWS_PER_PAGE } from "./row-store.js";
import { renderRowTable } from "./row-table.js";

/**
 * @param {object} props
 * @param {string} props.title
 * @param {Api.Schema} props.schema
 * @param {import("./row-store.js").RowStore} props.rows
 * @param {FindingGroup[]} props.groups
 * @param {(group?: FindingGroup) => void} props.onFilter
 */
export function createRowGrid({ title, schema, rows, groups, onFilter }) {
  /** @type {FindingGroup | undefined} */
  let group;
  /** @type {import("./row-store.js").GridRow[]} */
  let visibleRows = [];
  let [startIndex, latestRequestId] = [0, 0];
  const filterSelect = createElement(
    "select",
    { "aria-label": "Filter by error" },
    renderOptions([["", `All (${formatNumber(rows.countRows())})`]]),
    groups.map((entry) =>
      createElement(
        "option",
        {},
        `${getTargetLabel(entry)}: ${getCodeLabel(entry)} (${formatNumber(rows.countRows(entry))})`,
      ),
    ),
  );
  filterSelect.addEventListener("change", () => onFilter(groups[filterSelect.selectedIndex - 1]));
  const [body, statusContainer] = [
    createElement("div", { class: "grid" }),
    createElement("div", { class: "grid-status" }),
  ];
  const rangeLabel = createElement("span", { class: "muted", role: "status" });
  const getLastPageStart = () => Math.max(0, Math.ceil(rows.countRows(group) / ROWS_PER_PAGE) - 1) * ROWS_PER_PAGE;
  /** @type {[string, () => number][]} */
  const pageTargets = [
    ["First", () => 0],
    ["Previous", () => Math.max(0, startIndex - ROWS_PER_PAGE)],
    ["Next", () => Math.min(getLastPageStart(), startIndex + ROWS_PER_PAGE)],
    ["Last", getLastPageStart],
  ];
  const pageButtons = pageTargets.map(([label, getStartIndex]) =>
    renderButton(label, () => void showPage(getStartIndex()), { class: "small" }),
  );
  const pager = createElement("nav", { class: "actions", "aria-label": "Pages of rows" }, pageButtons);

  const findingsOnlyCheckbox = createElement("input", { type: "checkbox", onchange: redrawTable });
  const findingsOnlyField = createElement(
    "label",
    { class: "checkbox-field muted" },
    findingsOnlyCheckbox,
    "Only columns with findings",
  );

  function redrawTable() {
    const scrollLeft = body.firstElementChild?.scrollLeft ?? 0;
    replaceContent(body, renderRowTable(schema, visibleRows, { group, isFindingsOnly: findingsOnlyCheckbox.checked }));
    body.firstElementChild?.scrollTo({ left: scrollLeft });
  }

  /** Scrolls only the grid, horizontally. `scrollIntoView` would also scroll the page. */
  function scrollToFirstFinding() {
    const [scrollContainer, cell] = [
      body.firstElementChild,
      body.querySelector(group ? "td.selected" : "td.error, td.warning"),
    ];
    if (!scrollContainer || !(cell instanceof HTMLElement)) return;
    scrollContainer.scrollTo({ left: cell.offsetLeft + cell.offsetWidth - scrollContainer.clientWidth });
  }

  /** @param {number} pageStart */
  async function showPage(pageStart) {
    startIndex = pageStart;
    const requestId = ++latestRequestId;
    const rowCount = rows.countRows(group);
    rangeLabel.textContent = `${formatNumber(Math.min(rowCount, startIndex + 1))} to ${formatNumber(Math.min(rowCount, startIndex + ROWS_PER_PAGE))} of ${formatNumber(rowCount)}`;
    pager.hidden = rowCount <= ROWS_PER_PAGE;
    for (const [index, pageButton] of pageButtons.entries())
      pageButton.ariaDisabled = String(pageTargets[index][1]() === startIndex);
    try {
      for await (const page of rows.loadPage(group, startIndex)) {
        if (requestId !== latestRequestId) return;
        replaceContent(statusContainer, !page.isComplete && renderLoading("Reading the other cells"));
        visibleRows = page.rows;
        redrawTable();
        if (startIndex === 0) scrollToFirstFinding();
      }
    } catch (error) {
      if (requestId !== latestRequestId || isAbortError(error)) return;
      const retryButton = renderButton("Try again", () => {
        rows.discardRejectFile();
        return showPage(startIndex);
      });
      replaceContent(statusContainer, renderError("Only the bad cells can be shown", error, retryButton));
    }
  }

  showPage(0);
  return {
    element: renderCard(
      title,
      [statusContainer, createElement("div", { class: "grid-controls" }, findingsOnlyField, filterSelect)],
      body,
      rows.omittedCount > 0 &&
        createElement(
          "p",
          { class: "notice warning" },
          `The last ${formatNumber(rows.omittedCount)} rows with findings are not listed. Download the rejected rows to see them.`,
        ),
      createElement("footer", {}, rangeLabel, pager),
    ),
    /** @param {FindingGroup} [selectedGroup] */
    setFilter(selectedGroup) {
      group = selectedGroup;
      filterSelect.selectedIndex = selectedGroup ? groups.indexOf(selectedGroup) + 1 : 0;
      showPage(0);
    },
  };
}
