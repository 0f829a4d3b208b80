// File selection, drag and drop, downloads and the clipboard.

import { createElement } from "./dom.js";

/**
 * Opens the browser's file chooser.
 * @param {(file: File) => unknown} onFile
 */
export function chooseFile(onFile) {
  chooseFiles(([file]) => onFile(file), false);
}

/**
 * Like `chooseFile`, for one or more files.
 * @param {(files: File[]) => unknown} onFiles
 * @param {boolean} [multiple]
 */
export function chooseFiles(onFiles, multiple = true) {
  const input = createElement("input", { type: "file", multiple });
  input.addEventListener("change", () => input.files?.length && onFiles([...input.files]));
  input.click();
}

/**
 * Calls `onFiles` for the files that are dropped anywhere in the window.
 * @param {(files: File[]) => unknown} onFiles
 */
export function registerDropHandler(onFiles) {
  /** @param {boolean} isOver */
  const setDragOver = (isOver) => document.body.classList.toggle("drag-over", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDragOver(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || setDragOver(false));
  addEventListener("drop", (event) => {
    setDragOver(false);
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    onFiles(files);
  });
}

/**
 * @param {BlobPart} content
 * @param {string} name
 */
export function saveFile(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Renders `text` with a Copy button.
 * @param {string} label
 * @param {string} text
 */
export function renderCopyableText(label, text) {
  const textBlock = createElement("pre", { tabindex: 0, role: "group", "aria-label": label }, text);
  const copyButton = createElement("button", { type: "button", "aria-live": "polite" }, "Copy");
  copyButton.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copyButton.textContent = "Copied";
    } catch {
      // The clipboard API requires a secure context, which a remote page over HTTP is not.
      getSelection()?.selectAllChildren(textBlock);
      copyButton.textContent = "Selected: press Ctrl+C";
    }
  });
  return createElement("div", { class: "copyable" }, copyButton, textBlock);
}
