// The views of all reference lists, and of one list's values.

import { deleteList, fetchList, listLists } from "../api/lists.js";
import { renderButton } from "../ui/button.js";
import { showDialog } from "../ui/dialog.js";
import {
  createElement,
  renderBadge,
  renderCard,
  renderColumnHeader,
  renderPageHeader,
  renderTable,
  replaceContent,
} from "../ui/dom.js";
import { renderEmptyState, showToast } from "../ui/feedback.js";
import { saveFile } from "../ui/files.js";
import { formatCount, formatNumber, renderMessage, renderTimestamp } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import { showListDialog } from "./dialog.js";

const MAX_VISIBLE_VALUES = 500;
const SUBTITLE = "A column with `references: NAME` accepts only the values of that list.";

/**
 * Shows the list dialog, and then the saved list.
 * @param {Partial<Api.StoredList>} list
 * @param {File} [file]
 */
export async function editList(list, file) {
  const name = await showListDialog(list, file);
  if (name) navigateTo(`#/lists/${name}`);
}

export async function renderListIndexView() {
  const lists = await listLists();
  const newButton = renderButton("New list", () => void editList({}), { class: "primary" });
  if (lists.length === 0) {
    const text = "A list holds the allowed values of a column, such as country codes. Enter them, or drop a file.";
    return [renderPageHeader("Lists", renderMessage(SUBTITLE)), renderEmptyState("No lists yet", text, newButton)];
  }
  const rows = lists.map(({ name, version, count, updated_at }) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row", class: "wide" }, createElement("a", { href: `#/lists/${name}` }, name)),
      createElement("td", {}, formatNumber(count)),
      createElement("td", {}, String(version)),
      createElement("td", { class: "muted" }, renderTimestamp(updated_at)),
    ),
  );
  const table = renderTable("Lists", ["Name", "Values", "Version", "Saved"].map(renderColumnHeader), rows);
  return [
    renderPageHeader("Lists", renderMessage(SUBTITLE), newButton),
    renderCard(formatCount(lists.length, "list"), null, table),
  ];
}

/** @param {string} name */
export async function renderListView(name) {
  const list = await fetchList(name);
  const searchInput = createElement("input", {
    type: "search",
    "aria-label": "Find a value",
    placeholder: "Find a value",
    oninput: showMatches,
  });
  const valueList = createElement("ul", { class: "chips padded", "aria-label": "Values" });
  const countLabel = createElement("span", { class: "muted", role: "status" });

  function showMatches() {
    const searchText = searchInput.value.toLowerCase();
    const matches = list.values.filter((value) => value.toLowerCase().includes(searchText));
    const items = matches.slice(0, MAX_VISIBLE_VALUES).map((value) => createElement("li", {}, value));
    replaceContent(valueList, items);
    countLabel.textContent = `Showing ${formatNumber(items.length)} of ${formatCount(matches.length, "value")}`;
  }

  showMatches();
  return [
    renderPageHeader(
      [name, " ", renderBadge(`Version ${list.version}`)],
      [renderMessage(`Use it with \`references: ${name}\` on a column. Saved `), renderTimestamp(list.updated_at), "."],
      renderButton("Delete", () => showDeleteDialog(list)),
      renderButton("Download", () => saveFile(JSON.stringify(list.values, null, 1), `${name}.json`)),
      renderButton("Edit", () => void editList(list), { class: "primary" }),
    ),
    renderCard(
      formatCount(list.values.length, "value"),
      searchInput,
      valueList,
      createElement("footer", {}, countLabel),
    ),
  ];
}

/** @param {Api.StoredList} list */
async function showDeleteDialog(list) {
  const warning = createElement("p", {}, "Its values can't be restored.");
  const action = { label: "Delete it", isDestructive: true, run: () => deleteList(list) };
  if (!(await showDialog(`Delete ${list.name}?`, warning, action))) return;
  showToast(`Deleted ${list.name}.`);
  navigateTo("#/lists");
}
