// The list of stored schemas.

import { listSchemas } from "../api/schemas.js";
import { renderNewDraftButtons } from "../editor/create.js";
import {
  createElement,
  renderBadge,
  renderCard,
  renderColumnHeader,
  renderPageHeader,
  renderTable,
  replaceContent,
} from "../ui/dom.js";
import { announceStatus, renderEmptyState } from "../ui/feedback.js";
import { formatCount, renderTimestamp } from "../ui/format.js";
import { buildSchemaLink } from "../ui/navigation.js";

const SUBTITLE = "Each save adds a version. Versions never change.";

/** @param {Api.SchemaEntry} entry */
function renderSchemaRow({ name, version, updated_at, retired_at }) {
  const link = createElement("a", { href: buildSchemaLink(name) }, name);
  return createElement(
    "tr",
    {},
    createElement("th", { scope: "row", class: "wide" }, link, retired_at && [" ", renderBadge("Retired")]),
    createElement("td", {}, String(version)),
    createElement("td", { class: "muted" }, renderTimestamp(updated_at)),
  );
}

export async function renderSchemaListView() {
  const schemas = await listSchemas();
  if (schemas.length === 0) {
    const text = "A schema lists a file's columns and what each may hold. The quickest start is a file of rows.";
    return [renderPageHeader("Schemas", SUBTITLE), renderEmptyState("No schemas yet", text, renderNewDraftButtons())];
  }
  const searchInput = createElement("input", {
    type: "search",
    "aria-label": "Find a schema",
    placeholder: "Find a schema",
  });
  const list = createElement("div");
  const sortedSchemas = schemas.toSorted((a, b) => Number(Boolean(a.retired_at)) - Number(Boolean(b.retired_at)));

  function showMatches() {
    const matches = sortedSchemas.filter(({ name }) =>
      name.toLowerCase().includes(searchInput.value.trim().toLowerCase()),
    );
    const noMatchMessage = createElement("p", { class: "muted padded" }, "No name matches.");
    replaceContent(
      list,
      matches.length
        ? renderTable("Schemas", ["Name", "Version", "Saved"].map(renderColumnHeader), matches.map(renderSchemaRow))
        : noMatchMessage,
    );
    return matches.length;
  }

  searchInput.addEventListener("input", () => announceStatus(formatCount(showMatches(), "schema")));
  showMatches();
  return [
    renderPageHeader("Schemas", SUBTITLE, renderNewDraftButtons()),
    renderCard(formatCount(schemas.length, "schema"), searchInput, list),
  ];
}
