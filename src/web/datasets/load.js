// The view that validates several files or an archive. Its elements persist across navigation.

import { fetchDataset, listDatasets, validateLoad } from "../api/datasets.js";
import { generateRunId } from "../api/runs.js";
import { fetchSchema, listSchemas, parseSchema } from "../api/schemas.js";
import { draft, waitForChanges } from "../draft/state.js";
import { DRAFT, INFER, parseSchemaReference } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderField, renderOptions, renderPageHeader, replaceContent } from "../ui/dom.js";
import { renderError, showProgress } from "../ui/feedback.js";
import { chooseFiles } from "../ui/files.js";
import { formatByteSize } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import { createReadOptionFields } from "../ui/read-option-fields.js";
import { describeReadOption, findSuggestedOptions } from "../ui/wording.js";
import { canDownloadAccepted } from "./downloads.js";
import { normalizeReport } from "./report.js";
import { renderLoadResult } from "./result.js";

/** @typedef {import("../api/datasets.js").Load} Load */

/** Distinguishes a dataset from a schema of the same name. No schema name contains a colon. */
const DATASET_PREFIX = "dataset:";
/** The number of row results in a report, which its tables share. */
const RESULT_BUDGET = 30_000;

/** @type {File[]} */
let files = [];
/** A schema selection, or a dataset name after `DATASET_PREFIX`. It is empty until the user chooses one. */
let selection = "";
let abortController = new AbortController();
const resultContainer = createElement("div", { class: "stack" });
let readOptions = createReadOptionFields();
/** Each validation of the same load replaces the run of the previous one. */
let runId = generateRunId();

/** @param {File} file */
export function isArchive({ name }) {
  return /\.(zip|tgz|tar(\.\w+)?)$/i.test(name);
}

/** @param {string} name */
export function formatDatasetSelection(name) {
  return DATASET_PREFIX + name;
}

/**
 * Shows the view for `newFiles`, and validates them if a dataset or a schema is selected.
 * @param {File[]} newFiles
 * @param {string} [newSelection] Defaults to the current selection.
 */
export function startLoad(newFiles, newSelection = selection) {
  selection = newSelection === INFER ? "" : newSelection;
  readOptions = createReadOptionFields();
  runId = generateRunId();
  setFiles(newFiles);
}

/** @param {File[]} newFiles */
function setFiles(newFiles) {
  files = newFiles;
  navigateTo("#/load");
  runLoad();
}

/** @returns {Promise<Load["target"]>} */
async function fetchTarget() {
  if (selection.startsWith(DATASET_PREFIX)) {
    return { kind: "dataset", ...(await fetchDataset(selection.slice(DATASET_PREFIX.length))) };
  }
  if (selection === DRAFT) {
    await waitForChanges();
    const { name, text } = draft ?? { name: "", text: "" };
    return { kind: "draft", name, text, schema: (await parseSchema(text)).schema };
  }
  const { name, version } = parseSchemaReference(selection);
  return { kind: "schema", ...(await fetchSchema(name, version)) };
}

function cancelLoad() {
  abortController.abort();
  replaceContent(resultContainer);
}

async function runLoad() {
  cancelLoad();
  if (!selection || files.length === 0) return;
  abortController = new AbortController();
  const { signal } = abortController;
  const onProgress = showProgress(resultContainer, "Checking the files", cancelLoad);
  try {
    const load = { files, runId, options: readOptions.getOptions(), target: await fetchTarget() };
    const tableCount = load.target.kind === "dataset" ? load.target.dataset.tables.length : 1;
    const query = { results: "rejected", record: true, max_results: Math.floor(RESULT_BUDGET / tableCount) };
    const response = await validateLoad(load, { query, signal, onProgress });
    const report = normalizeReport(await response.json(), load.target.name, load.files[0].name);
    const hasAccepted = await canDownloadAccepted(load, report);
    signal.throwIfAborted();
    replaceContent(resultContainer, renderLoadResult(load, report, hasAccepted));
    resultContainer.querySelector("h2")?.focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    const addButton = renderButton("Add files", () => chooseFiles(addFiles));
    replaceContent(
      resultContainer,
      renderError(
        "The files could not be checked",
        error,
        renderOptionButtons(Object(error).message ?? ""),
        addButton,
        renderButton("Try again", runLoad),
      ),
    );
  }
}

/** @param {string} message Each read option that it suggests gets a button. */
function renderOptionButtons(message) {
  return findSuggestedOptions([message]).map(
    ([name, value]) =>
      value &&
      renderButton(`Read with “${describeReadOption(name, value)}”`, () => {
        readOptions.setOption(name, value);
        return runLoad();
      }),
  );
}

/** @param {File[]} addedFiles Each replaces a file of the same name. */
function addFiles(addedFiles) {
  setFiles([...new Map([...files, ...addedFiles].map((file) => [file.name, file])).values()]);
}

async function renderTargetSelect() {
  const [datasets, schemas] = await Promise.all([listDatasets(), listSchemas()]);
  const schemaReferences = new Set(schemas.filter(({ retired_at }) => !retired_at).map(({ name }) => name));
  if (selection.includes("@")) schemaReferences.add(selection);
  /** @type {(label: string, entries: [string, string][]) => Node | false} */
  const renderGroup = (label, entries) =>
    entries.length > 0 && createElement("optgroup", { label }, renderOptions(entries, selection));
  const select = createElement(
    "select",
    { required: true },
    renderOptions([["", "Choose a dataset or a schema"]]),
    renderGroup(
      "Datasets",
      datasets.map(({ name }) => [formatDatasetSelection(name), name]),
    ),
    renderGroup(
      "Schemas",
      [...schemaReferences].map((reference) => [reference, reference]),
    ),
    draft && renderOptions([[DRAFT, `Draft: ${draft.name}`]], selection),
  );
  select.addEventListener("change", () => {
    selection = select.value;
    cancelLoad();
  });
  return select;
}

export async function renderLoadView() {
  const fileItems = files.map((file) =>
    createElement(
      "li",
      {},
      createElement("bdi", {}, file.name),
      createElement("span", { class: "muted" }, formatByteSize(file.size)),
      renderButton("×", () => setFiles(files.filter((other) => other !== file)), {
        class: "link",
        "aria-label": `Remove ${file.name}`,
      }),
    ),
  );
  const form = createElement(
    "form",
    { class: "card validation-form has-file" },
    createElement(
      "div",
      { class: "file-section" },
      files.length > 0
        ? createElement("ul", { class: "file-list", "aria-label": "Files" }, fileItems)
        : createElement("p", { class: "muted" }, "Drop several files or a zip here."),
      renderButton("Add files", () => chooseFiles(addFiles)),
    ),
    createElement(
      "div",
      { class: "schema-fields" },
      renderField("Against", await renderTargetSelect()),
      files.length > 0 && createElement("button", { class: "primary" }, "Validate"),
    ),
    readOptions.element,
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runLoad();
  });
  return [
    renderPageHeader("Validate several files", "They are one load, and share its keys, gates and checks."),
    form,
    resultContainer,
  ];
}
