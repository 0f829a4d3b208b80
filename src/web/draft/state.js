// The draft schema. It is kept in session storage, so it survives a reload.

import { fetchSchemaText } from "../api/schemas.js";
import { showDialog } from "../ui/dialog.js";
import { createElement } from "../ui/dom.js";

/**
 * @typedef {object} Draft
 * @property {string} text The document as YAML or JSON. It may be invalid.
 * @property {string} name The default name in the save dialog.
 * @property {string} origin A description of the draft's source, for display.
 * @property {Api.NamedVersion} [base] The stored version that the draft is based on.
 * @property {{version: number, text: string}} [ancestor] The latest version when the draft was opened or last merged.
 *   A save merges the changes that were stored after it.
 * @property {Query} [readOptions] The read options of the draft's last validation.
 * @property {string[]} [notes]
 * @property {Api.Profile} [profile]
 * @property {boolean} [hasUnsavedWork] Whether it was edited or imported.
 */

const STORAGE_KEY = `rowgate-draft ${location.pathname}`;

/** @type {Draft | null} */
export let draft = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
/** @type {string[]} The text before each `changeDraft` call. */
let undoStack = [];
/** @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/** @param {Draft | null} newDraft */
function storeDraft(newDraft) {
  draft = newDraft;
  sessionStorage.removeItem(STORAGE_KEY);
  try {
    // The profile contains row values, so it is not persisted.
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(newDraft && { ...newDraft, profile: undefined }));
  } catch {
    // The draft exceeds the storage quota. It remains usable until the next reload.
  }
}

/**
 * Replaces the draft, after a confirmation if it has unsaved work.
 * @param {Draft | null} newDraft
 * @returns {Promise<boolean>} Whether the draft was replaced.
 */
export async function replaceDraft(newDraft) {
  if (draft?.hasUnsavedWork) {
    const warning = createElement("p", {}, "The draft ", createElement("b", {}, draft.name), " is not saved.");
    if (!(await showDialog("Discard the draft?", warning, { label: "Discard it", isDestructive: true }))) return false;
  }
  undoStack = [];
  storeDraft(newDraft);
  return true;
}

export function clearSavedDraft() {
  storeDraft(null);
}

/**
 * @param {Api.NamedVersion} source
 * @param {number} [latestVersion] If it is later than `source`, a save reverts the changes between them.
 * @returns {Promise<Draft>}
 */
export async function createDraftFromVersion({ name, version }, latestVersion = version) {
  const text = await fetchSchemaText({ name, version });
  const latestText = latestVersion === version ? text : await fetchSchemaText({ name, version: latestVersion });
  const origin = `Based on ${name}, version ${version}`;
  return { text, name, origin, base: { name, version }, ancestor: { version: latestVersion, text: latestText } };
}

/** @param {Partial<Draft>} fields */
export function updateDraft(fields) {
  if (draft) storeDraft({ ...draft, ...fields });
}

/** @param {string} text */
function setText(text) {
  updateDraft({ text, hasUnsavedWork: true });
}

/**
 * Sets the text from the editor and clears the undo stack, because an undo would discard the typed text.
 * @param {string} text
 */
export function setTypedText(text) {
  undoStack = [];
  setText(text);
}

/**
 * Applies `rewrite` to the draft. Calls run in sequence, so that none overwrites another.
 * @param {(text: string) => string | Promise<string>} rewrite Returns the new text.
 */
export function changeDraft(rewrite) {
  const change = lastChange.then(async () => {
    const previousText = draft?.text ?? "";
    const text = await rewrite(previousText);
    if (draft?.text !== previousText)
      throw new Error("the draft was edited in the meantime, so this change was not applied");
    undoStack.push(previousText);
    setText(text);
  });
  lastChange = change.catch(() => {});
  return change;
}

/** Resolves when all pending changes have been applied. */
export function waitForChanges() {
  return lastChange;
}

export function canUndo() {
  return undoStack.length > 0;
}

export function undoChange() {
  const text = undoStack.pop();
  if (text !== undefined) setText(text);
}
