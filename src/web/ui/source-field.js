// A dialog's field for content that is chosen as a file, dropped or typed.

import { renderButton } from "./button.js";
import { createElement, renderField, replaceContent } from "./dom.js";
import { chooseFile } from "./files.js";

/**
 * @param {object} props
 * @param {string} props.label The label of the text area.
 * @param {File} [props.file]
 * @param {string} [props.text]
 * @param {(content: File | string) => unknown} props.onChange Also called for the initial `file`.
 */
export function createSourceField({ label, file, text, onChange }) {
  const textInput = createElement("textarea", { rows: 9, spellcheck: "false", wrap: "off", required: true }, text);
  textInput.addEventListener("input", () => onChange(textInput.value));
  const element = createElement("div", { class: "stack" });

  /** @param {File} [selectedFile] */
  function setFile(selectedFile) {
    file = selectedFile;
    const fileButton = renderButton(file ? "Choose another" : "Choose a file", () => chooseFile(setFile), {
      id: "source-file",
    });
    replaceContent(
      element,
      createElement("div", { class: "actions" }, file && createElement("b", {}, file.name), fileButton),
      !file && renderField(label, textInput),
    );
    if (file) onChange(file);
  }

  /** @param {DragEvent} event */
  function handleDrop({ dataTransfer }) {
    if (!element.isConnected) removeEventListener("drop", handleDrop);
    else if (dataTransfer?.files[0]) setFile(dataTransfer.files[0]);
  }

  addEventListener("drop", handleDrop);
  setFile(file);
  return {
    element,
    getFile: () => file,
    /** A file is sent as bytes without a media type, because the server decodes it. */
    getBody: () => file?.slice() ?? textInput.value,
  };
}
