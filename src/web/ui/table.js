// Tables whose first column holds the row headers.

import { createElement, renderColumnHeader, renderTable } from "./dom.js";

/**
 * @param {string} label
 * @param {string[]} columnLabels
 * @param {import("./dom.js").Child[][]} rows The content of each cell.
 */
export function renderDataTable(label, columnLabels, rows) {
  const rowElements = rows.map(([header, ...cells]) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, header),
      cells.map((cell) => createElement("td", {}, cell)),
    ),
  );
  const element = renderTable(label, columnLabels.map(renderColumnHeader), rowElements);
  element.classList.add("data-table");
  return element;
}
