// Saves the draft. For an existing schema, later versions are merged in, and the user reviews the changes.

import { compareSchemas, fetchSchemaText, putSchema } from "../api/schemas.js";
import { hasErrorCode } from "../api/transport.js";
import { renderChangeList } from "../schemas/changes.js";
import { renderSchemaRemedies } from "../schemas/remedies.js";
import { DRAFT, selectedSchema, selectSchema } from "../schemas/selection.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderField, renderNameInput } from "../ui/dom.js";
import { renderError, showToast } from "../ui/feedback.js";
import { buildSchemaLink, navigateTo } from "../ui/navigation.js";
import { describeReadOption } from "../ui/wording.js";
import { mergeYaml } from "../yaml/merge.js";
import { showConflictDialog } from "./conflicts.js";
import { addReadOptions, getStorableOptions } from "./read-options.js";
import { clearSavedDraft, draft, updateDraft, waitForChanges } from "./state.js";

/** @typedef {import("./state.js").Draft} Draft */

export async function showSaveDialog() {
  await waitForChanges();
  if (!draft) return;
  const { readOptions = {} } = draft;
  const candidate = { ...draft };
  const draftText = draft.text;
  const nameInput = renderNameInput(draft.name);
  const optionsCheckbox = createElement("input", { type: "checkbox", checked: true });
  const optionLabels = getStorableOptions(readOptions).map((option) => describeReadOption(...option));
  const content = [
    renderField("Name", nameInput),
    createElement("p", { class: "muted" }, "Letters, digits, _, - and dots. A name in use gets a new version."),
    optionLabels.length > 0 &&
      createElement(
        "label",
        { class: "checkbox-field" },
        optionsCheckbox,
        `Save the reading options too (${optionLabels.join("; ")})`,
      ),
  ];

  let isSaved = false;
  /** @param {AbortSignal} signal */
  async function saveIfNew(signal) {
    candidate.name = nameInput.value;
    candidate.text = optionsCheckbox.checked ? addReadOptions(draftText, readOptions) : draftText;
    const isNew = await compareSchemas(candidate.name, candidate.text, undefined, signal).then(
      () => false,
      (error) => hasErrorCode(error, "not_found") || Promise.reject(error),
    );
    signal.throwIfAborted();
    if (isNew) isSaved = await saveVersion(candidate.name, candidate.text, undefined, signal);
  }

  const isSubmitted = await showDialog("Save the schema", content, {
    label: "Save",
    run: saveIfNew,
    renderRemedy: (error, retry) => renderSchemaRemedies(error, nameInput.value, retry),
  });
  if (isSubmitted && !isSaved) await saveOverLatest(candidate);
}

/**
 * Merges and reviews until the user cancels, or the save is not preceded by another.
 * @param {Draft} candidate
 */
async function saveOverLatest({ name, text, base, ancestor }) {
  const isDerived = base?.name === name;
  /** @type {string | undefined} */
  let warning;
  if (!isDerived)
    warning = `A schema named ${name} already exists, and this draft is not based on it. Saving replaces it.`;
  else if (base.version !== ancestor?.version)
    warning = `The draft began as version ${base.version}, so saving reverts later changes.`;

  for (let isMerged = false; ;) {
    let comparison = await compareSchemas(name, text);
    const { version } = comparison;
    const latestText = await fetchSchemaText(comparison);
    if (isDerived && ancestor && ancestor.text !== latestText) {
      const texts = { base: ancestor.text, ours: text, theirs: latestText };
      const { conflicts } = mergeYaml(texts);
      const theirPaths = conflicts.length > 0 ? await showConflictDialog(comparison, conflicts) : new Set();
      if (!theirPaths) return;
      text = mergeYaml(texts, theirPaths).text;
      ancestor = { version, text: latestText };
      isMerged = true;
      try {
        comparison = await compareSchemas(name, text, version);
      } catch (error) {
        if (!hasErrorCode(error, "invalid_schema")) throw error;
        return await offerInvalidMerge(error, { text, ancestor, base: { name, version } });
      }
    }
    if (!(await showReviewDialog(comparison, text, warning, isMerged))) return;
  }
}

/**
 * Handles edits that do not overlap but are invalid together, such as a rule on a column that the other side removed.
 * @param {Error} error
 * @param {Partial<Draft>} mergedFields
 */
async function offerInvalidMerge(error, mergedFields) {
  const content = renderError(
    "A version was saved while you were editing. Merged with it, the draft is invalid.",
    error,
  );
  if (!(await showDialog("The draft conflicts with a later version", content, { label: "Edit the merged draft" })))
    return;
  updateDraft(mergedFields);
  navigateTo("#/draft");
}

/**
 * @param {Api.Comparison} comparison
 * @param {string} text
 * @param {string | undefined} warning
 * @param {boolean} isMerged
 * @returns {Promise<boolean>} Whether the user confirmed, but another version had been saved in the meantime.
 */
async function showReviewDialog(comparison, text, warning, isMerged) {
  const { name, version, breaking } = comparison;
  const mergeNote = `Version ${version} was saved while you were editing. Its changes are merged with yours.`;
  const content = [
    warning && createElement("p", { class: "notice warning" }, warning),
    isMerged && createElement("p", { class: "notice success" }, mergeNote),
    createElement("p", {}, `This is how the draft differs from version ${version}, the latest.`),
    createElement("div", { class: "card" }, renderChangeList(comparison)),
    breaking && createElement("p", {}, "After a breaking change, rows that pass today may be rejected."),
  ];
  let isOutdated = false;
  await showDialog(`Save a new version of ${name}?`, content, {
    label: breaking ? "Save with breaking changes" : "Save the new version",
    isDestructive: breaking || Boolean(warning),
    async run(signal) {
      isOutdated = !(await saveVersion(name, text, comparison, signal));
    },
    renderRemedy: (error, retry) => renderSchemaRemedies(error, name, retry),
  });
  return isOutdated;
}

/**
 * @param {string} name
 * @param {string} text
 * @param {Api.Comparison | undefined} confirmedComparison
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} False if another version had been saved in the meantime.
 */
async function saveVersion(name, text, confirmedComparison, signal) {
  try {
    const { version } = await putSchema(name, text, confirmedComparison, signal);
    signal.throwIfAborted();
    const isUnchanged = version === confirmedComparison?.version;
    showToast(isUnchanged ? `It equals version ${version}.` : `Saved ${name} as version ${version}.`);
  } catch (error) {
    if (signal.aborted) showToast("Cancelled, and the draft is kept. The server may have stored it already.");
    if (hasErrorCode(error, "version_mismatch")) return false;
    throw error;
  }
  clearSavedDraft();
  if (selectedSchema === DRAFT) selectSchema(name);
  navigateTo(buildSchemaLink(name));
  return true;
}
