// Modal dialogs.

import { hasErrorCode } from "../api/transport.js";
import { createElement, replaceContent } from "./dom.js";
import { isAbortError, renderError } from "./feedback.js";

/**
 * @typedef {object} DialogAction
 * @property {string} label
 * @property {(signal: AbortSignal) => unknown} [run] If it throws, the dialog shows the error. If it returns `false`,
 *   the dialog stays open. `signal` aborts when the dialog closes.
 * @property {(error: unknown, retry: () => void) => import("./dom.js").Child} [renderRemedy] Renders the controls that
 *   resolve an error of `run`.
 * @property {boolean} [isDestructive]
 */

/**
 * @param {string} title
 * @param {import("./dom.js").Child} content
 * @param {DialogAction} [action] If omitted, the dialog has only a Close button.
 * @returns {Promise<boolean>} Whether the action completed.
 */
export function showDialog(title, content, action) {
  const errorContainer = createElement("div");
  const cancelButton = createElement("button", { type: "button" }, action ? "Cancel" : "Close");
  const submitButton =
    action && createElement("button", { class: action.isDestructive ? "danger" : "primary" }, action.label);
  const form = createElement(
    "form",
    {},
    createElement("h2", {}, title),
    content,
    errorContainer,
    createElement("footer", {}, cancelButton, submitButton),
  );
  const dialog = createElement("dialog", { "aria-label": title }, form);
  const abortController = new AbortController();
  let isDone = false;

  function retry() {
    form.requestSubmit();
  }

  /** @param {unknown} error */
  function renderRemedy(error) {
    if (action?.renderRemedy) return action.renderRemedy(error, retry);
    return hasErrorCode(error, "version_mismatch") && renderReloadButton();
  }

  // `close` is dispatched in a later task, before which a response could arrive.
  dialog.addEventListener("cancel", () => abortController.abort());
  cancelButton.addEventListener("click", () => {
    abortController.abort();
    dialog.close();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    replaceContent(errorContainer);
    try {
      isDone = (await action?.run?.(abortController.signal)) !== false;
      if (isDone) dialog.close();
    } catch (error) {
      replaceContent(errorContainer, renderError("That didn't work", error, renderRemedy(error)));
      errorContainer.scrollIntoView({ block: "nearest" });
    }
    form.ariaBusy = null;
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(isDone);
    });
  });
}

/**
 * Runs `action`, and shows a dialog for any error other than an abort.
 * @param {() => unknown} action
 */
export async function runWithErrorDialog(action) {
  try {
    await action();
  } catch (error) {
    if (!isAbortError(error)) showDialog("That didn't work", renderError("", error));
  }
}

function renderReloadButton() {
  return createElement("button", { type: "button", onclick: () => location.reload() }, "Reload");
}
