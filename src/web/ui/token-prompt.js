// Prompts for a token after a 401 or 403 response.

import { getToken, setToken, tokenEvents } from "../api/token.js";
import { setTokenPrompt } from "../api/transport.js";
import { showDialog } from "./dialog.js";
import { createElement, renderField } from "./dom.js";

/** @param {HTMLElement} forgetButton Clears the token. It is visible only while a token is stored. */
export function setUpTokenPrompt(forgetButton) {
  /** @type {Promise<string | undefined> | undefined} Concurrent failed requests share one prompt. */
  let pendingPrompt;
  function updateForgetButton() {
    forgetButton.hidden = !getToken();
  }
  updateForgetButton();
  tokenEvents.addEventListener("change", updateForgetButton);
  forgetButton.addEventListener("click", () => {
    setToken(null);
    location.reload();
  });
  setTokenPrompt((error, hasToken) => {
    pendingPrompt ??= promptForToken(error.status, hasToken).finally(() => {
      pendingPrompt = undefined;
    });
    return pendingPrompt;
  });
}

/**
 * @param {number} status
 * @param {boolean} hasToken Whether the failed request had a token.
 */
async function promptForToken(status, hasToken) {
  const input = createElement("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: " *[!-~]+ *",
  });
  let reason = hasToken ? "The server did not accept that token." : "This server needs a token.";
  if (status === 403) reason = "Your token can validate and read. Changing a schema needs the admin token.";
  const storageNote = createElement("p", { class: "muted" }, "It stays in this tab until you close it.");
  const content = [createElement("p", {}, reason), renderField("Token", input), storageNote];
  return (await showDialog("Enter a token", content, { label: "Continue" })) ? input.value.trim() : undefined;
}
