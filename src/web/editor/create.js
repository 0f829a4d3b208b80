// Creates a draft from a template, an import or inference.

import { replaceDraft } from "../draft/state.js";
import { INFER } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { runWithErrorDialog } from "../ui/dialog.js";
import { chooseFile } from "../ui/files.js";
import { navigateTo } from "../ui/navigation.js";
import { createFixedWidthDraft, startValidation } from "../validate/view.js";
import { showImportDialog } from "./import.js";

const NEW_SCHEMA_TEMPLATE = `columns:
  - {name: id, type: int64, required: true}
  - {name: name, type: string, max_length: 100}
`;

export function renderNewDraftButtons() {
  return [
    renderButton("Write one", () => openDraft({ text: NEW_SCHEMA_TEMPLATE, name: "untitled", origin: "Written here" })),
    renderButton("Import", () => void importDraft()),
    renderButton("From a fixed-width file", () =>
      chooseFile((file) => runWithErrorDialog(() => createFixedWidthDraft(file))),
    ),
    renderButton("Infer from a file", () => chooseFile((file) => startValidation(file, INFER)), { class: "primary" }),
  ];
}

/** @param {import("../draft/state.js").Draft} draft */
export async function openDraft(draft) {
  if (await replaceDraft(draft)) navigateTo("#/draft");
}

/** @param {File} [file] */
export async function importDraft(file) {
  const imported = await showImportDialog(file);
  if (imported) await openDraft(imported);
}
