// Status, progress and error messages.

import { ApiError } from "../api/transport.js";
import { createElement, replaceContent } from "./dom.js";
import { renderMessage, renderSentence } from "./format.js";
import { rewordMessage } from "./wording.js";

const TOAST_MILLISECONDS = 7000;
const toastContainer = createElement("div", { class: "toasts", role: "status" });
const liveRegion = createElement("div", { class: "visually-hidden", role: "status" });
document.body.append(toastContainer, liveRegion);

/** @param {string} text */
export function showToast(text) {
  const message = createElement("p", {}, renderMessage(text));
  replaceContent(toastContainer, message);
  setTimeout(() => message.remove(), TOAST_MILLISECONDS);
}

/**
 * Announces `text` to screen readers.
 * @param {string} text
 */
export function announceStatus(text) {
  replaceContent(liveRegion, text);
}

/** @param {unknown} error */
export function isAbortError(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/**
 * @param {string} title
 * @param {unknown} error
 * @param {import("./dom.js").Child[]} actions
 */
export function renderError(title, error, ...actions) {
  const schemaErrors = error instanceof ApiError ? error.schemaErrors : [];
  const message = error instanceof Error ? error.message : String(error);
  const isMessageListed = schemaErrors.some((schemaError) => message.includes(schemaError.message));
  return createElement(
    "div",
    { class: "notice error", role: "alert" },
    title && createElement("strong", {}, title),
    !isMessageListed && createElement("p", {}, renderSentence(message)),
    schemaErrors.length > 0 &&
      createElement(
        "ul",
        {},
        schemaErrors.map(({ path, message }) =>
          createElement(
            "li",
            {},
            path && [createElement("code", {}, path), " "],
            renderMessage(rewordMessage(message)),
          ),
        ),
      ),
    createElement("div", { class: "actions" }, actions),
  );
}

/**
 * Renders a warning with the buttons that act on it.
 * @param {string} text
 * @param {import("./dom.js").Child[]} actions
 */
export function renderAdvice(text, ...actions) {
  const buttons = createElement("div", { class: "actions" }, actions);
  return createElement("div", { class: "notice warning advice" }, createElement("p", {}, text), buttons);
}

/** @param {string[]} texts */
export function renderNotes(texts) {
  const items = texts.map((text) => createElement("li", {}, renderSentence(text)));
  return items.length > 0 && createElement("ul", { class: "notes" }, items);
}

/** @param {string} text */
export function renderLoading(text) {
  return createElement("p", { class: "loading", role: "status" }, text);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {import("./dom.js").Child[]} actions
 */
export function renderEmptyState(title, text, ...actions) {
  const content = [createElement("h2", {}, title), createElement("p", { class: "muted" }, text)];
  return createElement(
    "div",
    { class: "card empty-state" },
    content,
    createElement("div", { class: "actions" }, actions),
  );
}

/**
 * Shows an upload progress bar in `container`, and returns the function that updates it.
 * @param {Element} container
 * @param {string} text
 * @param {() => void} onCancel
 */
export function showProgress(container, text, onCancel) {
  const bar = createElement("progress", { "aria-label": text });
  const percentLabel = createElement("span", { class: "muted" });
  const cancelButton = createElement("button", { type: "button", onclick: onCancel }, "Cancel");
  replaceContent(
    container,
    createElement(
      "div",
      { class: "card progress" },
      createElement("p", {}, text, " ", percentLabel),
      bar,
      cancelButton,
    ),
  );
  announceStatus(text);
  return (/** @type {number} */ fraction) => {
    if (fraction < 1) bar.value = fraction;
    else bar.removeAttribute("value");
    percentLabel.textContent = fraction < 1 ? `${Math.floor(fraction * 100)}% sent` : "Sent. Waiting for the response.";
  };
}
