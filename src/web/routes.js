// Maps the URL fragment to a view.

import { fetchList } from "./api/lists.js";
import { showCreateDatasetDialog } from "./datasets/create.js";
import { formatDatasetSelection, renderLoadView, startLoad } from "./datasets/load.js";
import { renderDatasetListView, renderDatasetView } from "./datasets/view.js";
import { draft } from "./draft/state.js";
import { importDraft } from "./editor/create.js";
import { renderDraftView } from "./editor/view.js";
import { renderHistoryView } from "./history/view.js";
import { editList, renderListIndexView, renderListView } from "./lists/view.js";
import { renderSchemaListView } from "./registry/list.js";
import { renderVersionView } from "./registry/version.js";
import { detectLanguage } from "./schemas/languages.js";
import { DRAFT, formatSchemaReference, INFER, selectedSchema } from "./schemas/selection.js";
import { renderValidationView, validateFiles } from "./validate/view.js";

/**
 * @typedef {import("./ui/dom.js").Child} Child
 * @typedef {object} Route
 * @property {string} tab The `href` of the navigation link to mark as current.
 * @property {string} title
 * @property {() => Child | Promise<Child>} renderView
 * @property {(files: File[]) => unknown} onDrop
 */

/**
 * Returns a drop handler that imports a schema file, and validates other files against `selection`.
 * @param {string} selection
 * @returns {Route["onDrop"]}
 */
function createDropHandler(selection) {
  return (files) =>
    files.length === 1 && detectLanguage(files[0]) ? importDraft(files[0]) : validateFiles(files, selection);
}

/** @type {[pattern: RegExp, createRoute: (...groups: string[]) => Route][]} */
const ROUTES = [
  [
    /^#\/schemas\/([\w-][\w.-]*)(?:\/(\d+))?$/,
    (name, versionDigits) => {
      const version = Number(versionDigits) || undefined;
      return {
        tab: "#/schemas",
        title: name,
        renderView: () => renderVersionView(name, version),
        onDrop: createDropHandler(formatSchemaReference(name, version)),
      };
    },
  ],
  [
    /^#\/schemas$/,
    () => ({ tab: "#/schemas", title: "Schemas", renderView: renderSchemaListView, onDrop: createDropHandler(INFER) }),
  ],
  [
    /^#\/lists\/([\w-][\w.-]*)$/,
    (name) => ({
      tab: "#/lists",
      title: name,
      renderView: () => renderListView(name),
      onDrop: async ([file]) => editList(await fetchList(name), file),
    }),
  ],
  [
    /^#\/lists$/,
    () => ({ tab: "#/lists", title: "Lists", renderView: renderListIndexView, onDrop: ([file]) => editList({}, file) }),
  ],
  [
    /^#\/(schemas|datasets)\/([\w-][\w.-]*)\/history(?:\/(\d{4}-\d\d-\d\d)(?:\/(.+))?)?$/,
    (segment, name, date, runId) => {
      const collection = segment === "datasets" ? segment : "schemas";
      return {
        tab: `#/${collection}`,
        title: `History of ${name}`,
        renderView: () => renderHistoryView({ collection, name }, date, runId),
        onDrop: resolveRoute(`#/${collection}/${name}`).onDrop,
      };
    },
  ],
  [
    /^#\/datasets\/([\w-][\w.-]*)$/,
    (name) => ({
      tab: "#/datasets",
      title: name,
      renderView: () => renderDatasetView(name),
      onDrop: (files) => startLoad(files, formatDatasetSelection(name)),
    }),
  ],
  [
    /^#\/datasets$/,
    () => ({
      tab: "#/datasets",
      title: "Datasets",
      renderView: renderDatasetListView,
      onDrop: (files) => (detectLanguage(files[0]) ? showCreateDatasetDialog(files[0]) : startLoad(files, INFER)),
    }),
  ],
  [/^#\/load$/, () => ({ tab: "#/", title: "Validate several files", renderView: renderLoadView, onDrop: startLoad })],
  [
    /^#\/draft$/,
    () => ({
      tab: "#/draft",
      title: "Draft",
      renderView: renderDraftView,
      onDrop: createDropHandler(draft ? DRAFT : INFER),
    }),
  ],
];

/**
 * @param {string} fragment
 * @returns {Route}
 */
export function resolveRoute(fragment) {
  for (const [pattern, createRoute] of ROUTES) {
    const match = fragment.match(pattern);
    if (match) return createRoute(...match.slice(1));
  }
  return { tab: "#/", title: "Validate", renderView: renderValidationView, onDrop: createDropHandler(selectedSchema) };
}
