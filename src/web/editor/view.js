// The draft view: a column table beside the document editor.

import { COLUMN_TYPES } from "../api/column-types.js";
import { compareSchemas, parseSchema } from "../api/schemas.js";
import { ApiError } from "../api/transport.js";
import { setRequired, setType } from "../draft/changes.js";
import { showSaveDialog } from "../draft/save.js";
import { canUndo, draft, replaceDraft, setTypedText, undoChange, waitForChanges } from "../draft/state.js";
import { renderChangeList } from "../schemas/changes.js";
import { renderColumnTable, renderSchemaSettings } from "../schemas/columns.js";
import { renderConstraints } from "../schemas/constraints.js";
import { showExportDialog } from "../schemas/export.js";
import { renderSchemaRemedies } from "../schemas/remedies.js";
import { DRAFT, INFER } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { createEditor } from "../ui/code-editor.js";
import { runWithErrorDialog } from "../ui/dialog.js";
import { createElement, renderCard, renderOptions, renderPageHeader, replaceContent } from "../ui/dom.js";
import { renderAdvice, renderEmptyState, renderError, renderLoading, renderNotes } from "../ui/feedback.js";
import { formatCount } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import {
  isDraftForCurrentFile,
  renderReadOptionButtons,
  renderRulerButton,
  renderValidateButton,
} from "../validate/view.js";
import { showGatesDialog, showKeyDialog, showRuleDialog } from "./constraint-dialogs.js";
import { renderNewDraftButtons } from "./create.js";
import { renderColumnProfile } from "./profile.js";

const DEBOUNCE_MILLISECONDS = 350;

export function renderDraftView() {
  if (!draft) {
    const text = "Infer one from a file of rows, import one that you have, or write your own.";
    return [
      renderPageHeader("Draft", "A schema that is not saved yet."),
      renderEmptyState("No draft", text, renderNewDraftButtons()),
    ];
  }
  const { name, origin, base, profile } = draft;
  const editor = createEditor({
    label: "Schema document",
    text: draft.text,
    metaSchemaUrl: "schema.json",
    onChange: handleTyping,
  });
  const [columnsContainer, statusContainer] = [
    createElement("div", {}, renderLoading("Reading the draft")),
    createElement("div", { class: "editor-status" }),
  ];
  const [constraintsContainer, changesContainer] = [createElement("div"), createElement("div")];
  let [debounceTimer, pendingChangeCount] = [0, 0];
  const undoButton = renderButton("Undo", () => applyChange(async () => undoChange()), { class: "small" });

  /** @param {boolean} [keepsControls] Whether the column controls stay usable if the document is invalid. */
  async function refreshPreview(keepsControls = false) {
    const text = editor.getText();
    const isOutdated = () => text !== editor.getText() || pendingChangeCount > 0;
    undoButton.ariaDisabled = String(!canUndo());
    try {
      const { schema } = await parseSchema(text);
      if (isOutdated()) return;
      showSchema(schema);
    } catch (error) {
      if (!isOutdated()) showInvalidSchema(error, keepsControls);
      return;
    }
    if (!base) return;
    const changeListElement = await compareSchemas(base.name, text, base.version).then(renderChangeList, (error) =>
      renderError(
        "The changes can't be listed",
        error,
        renderSchemaRemedies(error, base.name, () => refreshPreview()),
      ),
    );
    if (!isOutdated())
      replaceContent(changesContainer, renderCard(`Changes since version ${base.version}`, null, changeListElement));
  }

  /** @param {Api.Schema} schema */
  function showSchema(schema) {
    /** @param {Api.Column} column */
    const renderProfile = (column) =>
      profile && renderColumnProfile(profile, column, () => applyChange(() => setType(column.name, "string")));
    replaceContent(
      columnsContainer,
      renderColumnTable(schema, renderControls, profile && renderProfile),
      renderSchemaSettings(schema),
    );
    /** @type {(label: string, showDialog: (schema: Api.Schema) => Promise<unknown>) => Node} */
    const renderDialogButton = (label, showDialog) =>
      renderButton(label, () => applyChange(() => showDialog(schema)), {
        class: "small",
        id: label.replaceAll(" ", "-"),
      });
    const buttons = createElement(
      "div",
      { class: "actions" },
      renderDialogButton("Add a key", showKeyDialog),
      renderDialogButton("Add a rule", showRuleDialog),
      renderDialogButton("Set the gates", showGatesDialog),
    );
    replaceContent(constraintsContainer, renderCard("Keys, rules and gates", buttons, renderConstraints(schema)));
    const status = `A valid schema of ${formatCount(schema.columns.length, "column")}`;
    replaceContent(statusContainer, createElement("p", { class: "valid" }, status));
    editor.showFaults([]);
    columnsContainer.inert = false;
    constraintsContainer.inert = false;
  }

  /**
   * @param {unknown} error
   * @param {boolean} keepsControls
   */
  function showInvalidSchema(error, keepsControls) {
    replaceContent(statusContainer, renderError("The draft can't be used yet", error));
    replaceContent(changesContainer);
    editor.showFaults(error instanceof ApiError ? error.schemaErrors : []);
    constraintsContainer.inert = true;
    const placeholder = createElement("p", { class: "muted padded" }, "The columns appear once the document is valid.");
    if (columnsContainer.querySelector("table")) columnsContainer.inert = !keepsControls;
    else replaceContent(columnsContainer, placeholder);
  }

  /** @param {() => Promise<unknown>} action */
  async function applyChange(action) {
    pendingChangeCount++;
    await runWithErrorDialog(action);
    editor.setText(draft?.text ?? "");
    if (--pendingChangeCount === 0) await refreshPreview(true);
  }

  /** @param {string} text */
  function handleTyping(text) {
    setTypedText(text);
    clearTimeout(debounceTimer);
    debounceTimer = window.setTimeout(() => refreshPreview(), DEBOUNCE_MILLISECONDS);
  }

  /** @type {import("../schemas/columns.js").RenderControls} */
  function renderControls(column, index, isKey) {
    const typeNames = COLUMN_TYPES.includes(column.type) ? COLUMN_TYPES : [column.type, ...COLUMN_TYPES];
    const optionElements = renderOptions(
      typeNames.map((name) => [name, name]),
      column.type,
    );
    const type = createElement(
      "select",
      { id: `type-${index}`, "aria-label": `Type of ${column.name}` },
      optionElements,
    );
    type.addEventListener("change", () => applyChange(() => setType(column.name, type.value)));
    const required = createElement("input", {
      id: `required-${index}`,
      type: "checkbox",
      "aria-label": `${column.name} is required`,
      checked: isKey || column.required,
      disabled: isKey,
    });
    required.addEventListener("change", () => applyChange(() => setRequired(column.name, required.checked)));
    return { type, required };
  }

  refreshPreview();

  const messages = [...(draft.notes ?? []), ...(profile?.columns.flatMap(({ notes }) => notes) ?? [])];
  const optionButtons = profile && isDraftForCurrentFile() ? renderReadOptionButtons(messages, INFER) : [];
  const editorHint = createElement("span", { class: "muted" }, "Ctrl+Space completes");
  const rowCountSuffix = profile ? `, ${formatCount(profile.rows, "row")}` : "";
  return [
    renderPageHeader(
      ["Draft: ", createElement("bdi", {}, name)],
      `${origin}${rowCountSuffix}. Not saved yet.`,
      renderButton("Discard", async () => (await replaceDraft(null)) && navigateTo("#/draft")),
      renderButton("Export", () => exportDraft(name)),
      renderButton("Save", showSaveDialog),
      renderValidateButton(DRAFT),
    ),
    renderNotes(draft.notes ?? []),
    profile?.columns.length === 1 &&
      isDraftForCurrentFile() &&
      renderAdvice("Only one column was found. The file may have fixed-width fields.", renderRulerButton()),
    optionButtons.length > 0 && renderAdvice("The file may need other reading options.", optionButtons),
    createElement(
      "div",
      { class: "split" },
      createElement(
        "div",
        { class: "stack" },
        renderCard("Columns", null, columnsContainer),
        constraintsContainer,
        changesContainer,
      ),
      createElement(
        "div",
        { class: "editor" },
        renderCard("Document", [editorHint, undoButton], editor.element, statusContainer),
      ),
    ),
  ];
}

/** @param {string} name */
async function exportDraft(name) {
  await waitForChanges();
  showExportDialog(name, draft?.text ?? "");
}
