// Entry point: renders the view for the URL fragment, and routes dropped files.

import { resolveRoute } from "./routes.js";
import { renderButton } from "./ui/button.js";
import { runWithErrorDialog } from "./ui/dialog.js";
import { renderPageHeader, replaceContent } from "./ui/dom.js";
import { renderError, renderLoading } from "./ui/feedback.js";
import { registerDropHandler } from "./ui/files.js";
import { setUpTokenPrompt } from "./ui/token-prompt.js";

const mainElement = /** @type {HTMLElement} */ (document.querySelector("main"));
let latestRenderId = 0;

async function renderCurrentRoute() {
  const renderId = ++latestRenderId;
  const { tab, title, renderView } = resolveRoute(location.hash);
  document.title = `${title} · Rowgate`;
  for (const link of document.querySelectorAll(".site-header nav a")) {
    link.ariaCurrent = link.getAttribute("href") === tab ? "page" : null;
  }
  let content = renderView();
  if (content instanceof Promise) {
    replaceContent(mainElement, renderLoading("Loading"));
    content = await content.catch((error) => [
      renderPageHeader(title, null),
      renderError("This can't be shown", error, renderButton("Try again", renderCurrentRoute)),
    ]);
  }
  if (renderId !== latestRenderId) return;
  replaceContent(mainElement, content);
  scrollTo(0, 0);
  if (renderId > 1) mainElement.querySelector("h1")?.focus();
}

/** @param {File[]} files */
function handleDroppedFiles(files) {
  if (!document.querySelector("dialog[open]")) runWithErrorDialog(() => resolveRoute(location.hash).onDrop(files));
}

if ("rawJSON" in /** @type {object} */ (JSON)) {
  setUpTokenPrompt(/** @type {HTMLElement} */ (document.getElementById("forget-token")));
  addEventListener("hashchange", renderCurrentRoute);
  registerDropHandler(handleDroppedFiles);
  renderCurrentRoute();
} else {
  const message = "It would round long numbers. Use Chrome 123, Firefox 135, Safari 18.4 or a later version.";
  replaceContent(mainElement, renderError("This browser is too old", message));
}
