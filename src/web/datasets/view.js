// The list of stored datasets, and the view of one.

import { fetchDataset, listDatasets } from "../api/datasets.js";
import { renderHistoryLink } from "../history/links.js";
import { parseSchemaReference } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderBadge, renderCard, renderPageHeader } from "../ui/dom.js";
import { renderEmptyState } from "../ui/feedback.js";
import { chooseFiles } from "../ui/files.js";
import { formatCount, renderTimestamp } from "../ui/format.js";
import { buildSchemaLink } from "../ui/navigation.js";
import { renderDataTable } from "../ui/table.js";
import { showCreateDatasetDialog } from "./create.js";
import { createDiagram } from "./diagram.js";
import { formatDatasetSelection, startLoad } from "./load.js";

const SUBTITLE = "A dataset validates the files of several tables as one load, with their foreign keys.";

export async function renderDatasetListView() {
  const datasets = await listDatasets();
  const addButton = renderButton("Add a dataset", () => void showCreateDatasetDialog(), { class: "primary" });
  if (datasets.length === 0) {
    const text = "Import a SQL dump or a data contract, or combine stored schemas.";
    return [renderPageHeader("Datasets", SUBTITLE), renderEmptyState("No datasets yet", text, addButton)];
  }
  const rows = datasets.map(({ name, version, updated_at }) => [
    createElement("a", { href: `#/datasets/${name}` }, name),
    String(version),
    renderTimestamp(updated_at),
  ]);
  return [
    renderPageHeader("Datasets", SUBTITLE, addButton),
    renderCard(
      formatCount(datasets.length, "dataset"),
      null,
      renderDataTable("Datasets", ["Name", "Version", "Saved"], rows),
    ),
  ];
}

/** @param {import("../api/datasets.js").Table} table */
function buildTableRow({ name, schema, files, record_pattern, required }) {
  const reference = typeof schema === "string" && parseSchemaReference(schema);
  let source = files ? [files].flat().join(", ") : `Named after it, such as ${name}.csv`;
  if (record_pattern) source = `Lines that start with ${record_pattern}`;
  return [
    name,
    reference
      ? createElement("a", { href: buildSchemaLink(reference.name, reference.version) }, String(schema))
      : "Inline",
    source,
    required === false ? "No" : "Yes",
  ];
}

/** @param {string} name */
export async function renderDatasetView(name) {
  const { version, dataset } = await fetchDataset(name);
  const chooseLoad = () => chooseFiles((files) => startLoad(files, formatDatasetSelection(name)));
  return [
    renderPageHeader(
      [name, " ", renderBadge(`Version ${version}`)],
      dataset.description?.toString() ?? "Drop its files, a zip or a workbook here.",
      renderHistoryLink({ collection: "datasets", name }),
      renderButton("Validate files", chooseLoad, { class: "primary" }),
    ),
    renderCard("Tables", null, createDiagram(dataset.tables).element),
    renderCard(
      "Files",
      null,
      renderDataTable("Files", ["Table", "Schema", "Files", "Required"], dataset.tables.map(buildTableRow)),
    ),
  ];
}
