// The YAML editor: CodeMirror, with completion and help from a JSON Schema.

import * as library from "../vendor/libraries.js";
import { findSuggestions } from "../yaml/completion.js";
import { locateFault } from "../yaml/document.js";
import { createElement } from "./dom.js";
import { renderMessage } from "./format.js";
import { rewordMessage } from "./wording.js";

const { EditorView, tags } = library;

const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "0.8125rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "0.6rem 0", caretColor: "var(--text)" },
  ".cm-gutters, .cm-panels": { border: "0", background: "var(--surface-muted)", color: "var(--text-muted)" },
  // The content security policy blocks the `data:` images of the default theme.
  ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--error)" },
  ".cm-lint-marker-error": { content: "normal", borderRadius: "50%", background: "var(--error)", scale: "0.6" },
  ".cm-tooltip": {
    border: "1px solid var(--border-strong)",
    borderRadius: "0.4rem",
    background: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "0.15rem 0.6rem", fontFamily: "var(--font-mono)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--surface)" },
  ".cm-tooltip.cm-completionInfo, .help, .cm-diagnostic": { maxWidth: "22rem", padding: "0.4rem 0.6rem" },
});

const HIGHLIGHT_STYLE = library.HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--warning)" },
  { tag: tags.comment, color: "var(--text-muted)", fontStyle: "italic" },
  { tag: tags.punctuation, color: "var(--text-muted)" },
]);

/**
 * Handles typing over a selection. Chrome would create inline styles for it, which the content security policy blocks.
 * @param {InputEvent} event
 * @param {library.EditorView} view
 */
function replaceSelection(event, view) {
  // Only Chrome has `getSelection` on a shadow root. The editor's selection may lag behind it.
  const selection = /** @type {Document} */ (view.root).getSelection?.();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  if (event.inputType !== "insertText" || !event.data || !range || range.collapsed) return false;
  const anchor = view.posAtDOM(range.startContainer, range.startOffset);
  const head = view.posAtDOM(range.endContainer, range.endOffset);
  if (view.state.selection.main.empty) view.dispatch({ selection: { anchor, head } });
  view.dispatch(view.state.replaceSelection(event.data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

/**
 * @param {object} props
 * @param {string} props.label
 * @param {string} props.text
 * @param {string} props.metaSchemaUrl The JSON Schema of the document, relative to the page.
 * @param {(text: string) => void} props.onChange Called for the user's edits, but not for `setText`.
 */
export function createEditor({ label, text, metaSchemaUrl, onChange }) {
  const metaSchema = fetch(metaSchemaUrl)
    .then((response) => response.json())
    .catch(() => ({}));
  let isSettingText = false;

  const completion = library.autocompletion({
    icons: false,
    override: [
      async (context) => {
        const from = context.matchBefore(/\w*/)?.from ?? context.pos;
        if (from === context.pos && !context.explicit) return null;
        const options = findSuggestions(await metaSchema, context.state.doc.toString(), from, context.pos);
        return { from, options, validFor: /^\w*$/ };
      },
    ],
  });
  const keyHelp = library.hoverTooltip(async ({ state }, position) => {
    const word = state.wordAt(position);
    if (!word) return null;
    const key = state.sliceDoc(word.from, word.to);
    const suggestions = findSuggestions(await metaSchema, state.doc.toString(), word.from, word.to);
    const info = suggestions.find((suggestion) => suggestion.label === key)?.info;
    if (!info) return null;
    const dom = createElement("div", { class: "help" }, renderMessage(info));
    return { pos: word.from, end: word.to, create: () => ({ dom }) };
  });

  // In a shadow root, CodeMirror uses a constructed style sheet. The content security policy blocks its `<style>`.
  const element = createElement("div", { class: "code-editor" });
  const root = element.attachShadow({ mode: "open" });
  const view = new EditorView({
    doc: text,
    parent: root,
    root,
    extensions: [
      library.lineNumbers(),
      library.lintGutter(),
      library.history(),
      library.bracketMatching(),
      library.closeBrackets(),
      library.highlightSelectionMatches(),
      library.keymap.of([...library.defaultKeymap, ...library.historyKeymap, ...library.searchKeymap]),
      library.yaml(),
      library.syntaxHighlighting(HIGHLIGHT_STYLE),
      completion,
      keyHelp,
      THEME,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.domEventHandlers({
        // A dropped file is for the page, which validates or imports it.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
        beforeinput: replaceSelection,
      }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged && !isSettingText) onChange(state.doc.toString());
      }),
    ],
  });
  const getText = () => view.state.doc.toString();

  return {
    element,
    getText,
    /** @param {string} newText Only the range that differs is replaced, which keeps the scroll position. */
    setText(newText) {
      const oldText = getText();
      const maxLength = Math.min(oldText.length, newText.length);
      let [from, suffixLength] = [0, 0];
      while (from < maxLength && oldText[from] === newText[from]) from++;
      while (from + suffixLength < maxLength && oldText.at(-1 - suffixLength) === newText.at(-1 - suffixLength))
        suffixLength++;
      const insert = newText.slice(from, newText.length - suffixLength);
      isSettingText = true;
      view.dispatch({ changes: { from, to: oldText.length - suffixLength, insert } });
      isSettingText = false;
    },
    /** @param {Api.SchemaFault[]} faults Each is underlined, and marked beside its line number. */
    showFaults(faults) {
      const diagnostics = faults.slice(0, 20).map((fault) => ({
        ...locateFault(getText(), fault),
        severity: /** @type {const} */ ("error"),
        message: rewordMessage(fault.message),
      }));
      view.dispatch(library.setDiagnostics(view.state, diagnostics));
    },
  };
}
