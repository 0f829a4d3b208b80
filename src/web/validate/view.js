// The validation view. Its elements persist across navigation, so the result is still there on return.

import { getFileContent, inferSchema, UnreadableFileError, validateFile } from "../api/batches.js";
import { listDatasets } from "../api/datasets.js";
import { generateRunId } from "../api/runs.js";
import { fetchSchema, parseSchema, serializeSchema } from "../api/schemas.js";
import { hasErrorCode } from "../api/transport.js";
import { isArchive, startLoad } from "../datasets/load.js";
import { applyFix, editDraft } from "../draft/changes.js";
import {
  createDraftFromVersion,
  draft,
  replaceDraft,
  undoChange,
  updateDraft,
  waitForChanges,
} from "../draft/state.js";
import { showMappingDialog } from "../mapping/dialog.js";
import { createLayout, renderLayoutCard } from "../ruler/layout.js";
import { MAX_RECORDS } from "../ruler/records.js";
import { renderSchemaRemedies } from "../schemas/remedies.js";
import { DRAFT, INFER, parseSchemaReference, selectedSchema, selectSchema } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderPageHeader, replaceContent } from "../ui/dom.js";
import { renderAdvice, renderError, showProgress, showToast } from "../ui/feedback.js";
import { chooseFile, chooseFiles } from "../ui/files.js";
import { getFileStem } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import { describeReadOption, findSuggestedOptions } from "../ui/wording.js";
import { progressContainer } from "./downloads.js";
import { isMisreadUtf8 } from "./encoding.js";
import { EXAMPLE_DRAFT, EXAMPLE_FILE } from "./example.js";
import { createValidationForm } from "./form.js";
import { renderResult } from "./result.js";
import { fetchReport } from "./row-store.js";

/** @typedef {import("../api/batches.js").Job} Job */

/** @type {File | undefined} */
let file;
/** @type {File | undefined} The file that the draft was made for. */
let draftFile;
/** @type {Query} The read options of the last request for `file`. */
let usedOptions = {};
/** @type {{selection: string, source: Job["source"]} | undefined} The schema of the visible result. */
let resultSchema;
/** @type {WeakMap<File, string>} */
const runIds = new WeakMap();
let abortController = new AbortController();
const resultContainer = createElement("div", { class: "stack" });
const form = createValidationForm({
  onFiles: (files) => validateFiles(files, selectedSchema),
  onRun: runJob,
  onSchemaChange: cancelJob,
  onExample: runExample,
});

export function renderValidationView() {
  const source = resultSchema?.source;
  const isDraftChanged = typeof source === "string" && source !== draft?.text;
  if (resultSchema && (isDraftChanged || resultSchema.selection !== selectedSchema)) cancelJob();
  form.setFile(file);
  form.loadSchemaNames().then((schemas) => {
    if (typeof source !== "object" || source !== resultSchema?.source || selectedSchema !== source.name) return;
    if (schemas.some(({ name, version }) => name === source.name && version > source.version)) cancelJob();
  });
  const header = renderPageHeader("Validate a file", "Every row gets a status, and every bad cell a reason.");
  return [header, form.element, progressContainer, resultContainer];
}

/**
 * @param {File} selectedFile
 * @param {string} selection
 */
export function startValidation(selectedFile, selection) {
  if (selectedFile !== file) clearUsedOptions();
  file = selectedFile;
  selectSchema(selection);
  cancelJob();
  navigateTo("#/");
  runJob();
}

/**
 * Validates several files as one load, and one file in this view. An archive without a selected schema is a load too,
 * if there is a dataset to validate it against.
 * @param {File[]} files
 * @param {string} selection
 */
export async function validateFiles(files, selection) {
  const isLoad =
    files.length > 1 ||
    (isArchive(files[0]) && selection === INFER && (await listDatasets().catch(() => [])).length > 0);
  if (isLoad) startLoad(files, selection);
  else startValidation(files[0], selection);
}

/**
 * Renders a button for other views. It validates the current file, or opens the file chooser if there is none.
 * @param {string} selection
 */
export function renderValidateButton(selection) {
  const onClick = () =>
    file ? startValidation(file, selection) : chooseFiles((files) => validateFiles(files, selection));
  return renderButton(createElement("span", { class: "truncated" }, `Validate ${file?.name ?? "a file"}`), onClick, {
    class: "primary",
  });
}

/** Clears the read options that belong to the previous file. Those entered since its last request stay. */
function clearUsedOptions() {
  for (const [name, value] of Object.entries(form.readOptions.getOptions())) {
    if (usedOptions[name] === value) form.readOptions.setOption(name, "");
  }
  usedOptions = {};
}

/**
 * Returns the same ID for each validation of one chosen file, so that the last one replaces the earlier runs.
 * @param {File} runFile
 */
function getRunId(runFile) {
  const runId = runIds.get(runFile) ?? generateRunId();
  runIds.set(runFile, runId);
  return runId;
}

function cancelJob() {
  abortController.abort();
  resultSchema = undefined;
  replaceContent(resultContainer);
}

async function runJob() {
  if (!file) return;
  cancelJob();
  abortController = new AbortController();
  const { signal } = abortController;
  usedOptions = form.readOptions.getOptions();
  const upload = { file, options: usedOptions, runId: getRunId(file), signal };
  const isInferring = selectedSchema === INFER;
  form.setFile(file);
  const onProgress = showProgress(resultContainer, `${isInferring ? "Reading" : "Checking"} ${file.name}`, cancelJob);
  /** @type {Job | undefined} */
  let job;
  try {
    job = isInferring ? undefined : { ...upload, ...(await loadSelectedSchema()) };
    if (job && (await hasSeveralFiles(job, onProgress))) {
      cancelJob();
      startLoad([job.file], selectedSchema);
    } else if (job) await validateAndRender(job, onProgress);
    else await inferDraft(upload, onProgress);
  } catch (error) {
    if (signal.aborted) return;
    const title = isInferring ? "No schema could be inferred" : "The file could not be checked";
    const jobButton = job ? hasErrorCode(error, "header_mismatch") && renderMappingButton(job) : renderRulerButton();
    replaceContent(resultContainer, renderError(title, error, jobButton, renderErrorRemedies(error, upload.file)));
  }
}

/**
 * Whether the job's file is an archive of several inputs, which only the server can tell.
 * @param {Job} job
 * @param {(fraction: number) => void} onProgress
 */
async function hasSeveralFiles(job, onProgress) {
  if (!isArchive(job.file)) return false;
  /** @type {Api.Report} */
  const { files } = await (await validateFile(job, { query: { results: "none" }, onProgress })).json();
  job.signal.throwIfAborted();
  return files !== undefined;
}

/** @param {Job} job */
function renderMappingButton(job) {
  async function matchColumns() {
    const fixes = await showMappingDialog(job);
    if (fixes?.length) await applyFixesAndRun(job, fixes);
  }
  return renderButton("Match the columns", matchColumns, { class: "primary" });
}

/** Renders a button that starts a draft from the columns that the user marks in the current file. */
export function renderRulerButton() {
  const currentFile = file;
  return currentFile && renderButton("Mark fixed-width columns", () => createFixedWidthDraft(currentFile, usedOptions));
}

/**
 * @param {File} sampleFile
 * @param {Query} [options]
 */
export async function createFixedWidthDraft(sampleFile, options = {}) {
  const text = await createLayout(sampleFile, options.encoding?.toString());
  const origin = `Marked in ${sampleFile.name}`;
  if (!text || !(await replaceDraft({ text, name: getFileStem(sampleFile), origin, hasUnsavedWork: true }))) return;
  draftFile = sampleFile;
  startValidation(sampleFile, DRAFT);
}

/**
 * @param {unknown} error
 * @param {File} failedFile
 */
function renderErrorRemedies(error, failedFile) {
  if (error instanceof UnreadableFileError) {
    /** @param {File} selectedFile */
    const onFile = (selectedFile) => {
      if (selectedFile.name === failedFile.name) usedOptions = {};
      startValidation(selectedFile, selectedSchema);
    };
    return renderButton("Choose the file again", () => chooseFile(onFile));
  }
  const isMismatch = selectedSchema === DRAFT || (selectedSchema !== INFER && hasErrorCode(error, "header_mismatch"));
  return [
    renderReadOptionButtons([Object(error).message ?? ""], selectedSchema),
    renderSchemaRemedies(error, parseSchemaReference(selectedSchema).name, runJob),
    isMismatch && renderInferButton(failedFile),
    renderButton("Try again", runJob),
  ];
}

/** @param {File} inputFile */
function renderInferButton(inputFile) {
  return renderButton("Infer a schema from this file", () => startValidation(inputFile, INFER));
}

/**
 * Renders a button for each read option that `messages` suggest. It sets the option and reads the file again.
 * @param {string[]} messages
 * @param {string} selection
 */
export function renderReadOptionButtons(messages, selection) {
  const currentFile = file;
  if (!currentFile) return [];
  const options = findSuggestedOptions(messages).filter(([name, value]) => usedOptions[name] !== value);
  return options.map(([name, value]) =>
    renderButton(`${value ? "Read with" : "Set"} “${describeReadOption(name, value)}”`, () => {
      if (value) {
        form.readOptions.setOption(name, value);
        startValidation(currentFile, selection);
      } else {
        selectSchema(selection);
        navigateTo("#/");
        form.readOptions.focusOption(name);
      }
    }),
  );
}

/** Whether the draft was made for the current file. */
export function isDraftForCurrentFile() {
  return file !== undefined && file === draftFile;
}

/** @returns {Promise<Pick<Job, "schema" | "source">>} */
async function loadSelectedSchema() {
  if (selectedSchema === DRAFT) {
    await waitForChanges();
    const source = draft?.text ?? "";
    return { schema: (await parseSchema(source)).schema, source };
  }
  const reference = parseSchemaReference(selectedSchema);
  const { name, version, schema } = await fetchSchema(reference.name, reference.version);
  return { schema, source: { name, version } };
}

/**
 * @param {Job} job
 * @param {(fraction: number) => void} onProgress
 */
async function validateAndRender(job, onProgress) {
  const { source, schema, options } = job;
  const isMisread = await isMisreadUtf8(await getFileContent(job.file), options.encoding ?? schema.csv?.encoding);
  const overridesEncoding = isMisread && !options.encoding;
  if (overridesEncoding) {
    form.readOptions.setOption("encoding", "utf-8");
    usedOptions = { ...options, encoding: "utf-8" };
    job = { ...job, options: usedOptions };
  }
  const { report, rows } = await fetchReport(job, onProgress);
  const layoutCard =
    report.input.format === "fixed" &&
    renderLayoutCard(job, await rows.readFirstResults(MAX_RECORDS), (edit) =>
      editDraftAndRun(job, () => editDraft(edit), "the layout"),
    );
  job.signal.throwIfAborted();
  resultSchema = { selection: selectedSchema, source };
  if (typeof source === "string") updateDraft({ readOptions: options });

  const messages = [...report.input.notices, ...rows.sampleMessages, ...rows.groups.map(({ hint }) => hint ?? "")];
  const optionButtons = renderReadOptionButtons(messages, selectedSchema);
  const isOtherFile = typeof source === "string" && !draft?.base && !isDraftForCurrentFile();
  const advice = [
    overridesEncoding &&
      renderAdvice(`The schema expects ${schema.csv?.encoding}, but this file is UTF-8, and was read as UTF-8.`),
    isMisread &&
      !overridesEncoding &&
      renderAdvice(
        `This file is valid UTF-8. Read as ${options.encoding}, its accented letters are garbled.`,
        renderReadOptionButtons(["`encoding=utf-8`"], selectedSchema),
      ),
    isOtherFile &&
      renderAdvice(`This file was checked against an existing draft, “${draft?.name}”.`, renderInferButton(job.file)),
    optionButtons.length > 0 && renderAdvice("The file may need other reading options.", optionButtons),
    layoutCard,
  ];
  const undoAndRun = () => {
    undoChange();
    return runJob();
  };
  replaceContent(
    resultContainer,
    renderResult(job, report, rows, { onFix: (fix) => applyFixesAndRun(job, [fix]), onUndo: undoAndRun }, advice),
  );
  resultContainer.querySelector("h2")?.focus({ preventScroll: true });
}

/**
 * @param {Pick<Job, "file" | "options" | "signal">} upload
 * @param {(fraction: number) => void} onProgress
 */
async function inferDraft({ file, options, signal }, onProgress) {
  const query = { ...options, ...form.getInferenceOptions() };
  const { schema, profile, input } = await inferSchema(file, { query, signal, onProgress });
  const text = await serializeSchema(schema);
  signal.throwIfAborted();
  replaceContent(resultContainer);
  const notes = [...input.notices, ...profile.notes];
  if (!(await replaceDraft({ text, name: getFileStem(file), origin: `Inferred from ${file.name}`, profile, notes })))
    return;
  draftFile = file;
  selectSchema(DRAFT);
  navigateTo("#/draft");
}

/**
 * @param {Job} job
 * @param {Api.Fix[]} fixes
 */
function applyFixesAndRun(job, fixes) {
  const description = fixes.map(({ column }) => column ?? "a setting").join(", ");
  return editDraftAndRun(job, () => Promise.all(fixes.map(applyFix)), description);
}

/**
 * Edits the draft, and validates again. A stored schema is first copied into a new draft.
 * @param {Job} job
 * @param {() => Promise<unknown>} edit
 * @param {string} description Names what `edit` changes.
 */
async function editDraftAndRun({ source }, edit, description) {
  if (typeof source !== "string" && !(await replaceDraft(await createDraftFromVersion(source)))) return;
  await edit();
  selectSchema(DRAFT);
  draftFile = file;
  showToast(`Changed ${description} in the draft.`);
  await runJob();
}

async function runExample() {
  if (!(await replaceDraft(EXAMPLE_DRAFT))) return;
  draftFile = EXAMPLE_FILE;
  startValidation(EXAMPLE_FILE, DRAFT);
}
