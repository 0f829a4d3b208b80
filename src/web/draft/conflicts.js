// The dialog that resolves the conflicts between the draft and a version that was saved in the meantime.

import { showDialog } from "../ui/dialog.js";
import { createElement } from "../ui/dom.js";

/**
 * @param {Api.NamedVersion} latest
 * @param {import("../yaml/merge.js").Conflict[]} conflicts
 * @returns {Promise<Set<string> | undefined>} The paths that take the stored value, or `undefined` if cancelled.
 */
export async function showConflictDialog({ name, version }, conflicts) {
  /** @type {Set<string>} */
  const theirPaths = new Set();
  const fieldsets = conflicts.map(({ path, ours, theirs }, index) => {
    /** @type {(label: string, value: string | undefined, onchange: () => unknown) => Node} */
    const renderChoice = (label, value, onchange) =>
      createElement(
        "label",
        { class: "checkbox-field" },
        createElement("input", { type: "radio", name: `conflict-${index}`, required: true, onchange }),
        `${label}: `,
        value === undefined ? createElement("i", {}, "removed") : createElement("code", {}, value),
      );
    return createElement(
      "fieldset",
      { class: "choices" },
      createElement("legend", { class: "path" }, path),
      renderChoice("Your draft", ours, () => theirPaths.delete(path)),
      renderChoice(`Version ${version}`, theirs, () => theirPaths.add(path)),
    );
  });
  const explanation = createElement(
    "p",
    { class: "notice warning" },
    `Version ${version} was saved while you were editing, and it changes the same settings. Choose the value to keep for each. The other changes are merged.`,
  );
  const isResolved = await showDialog(`The draft conflicts with ${name}`, [explanation, fieldsets], { label: "Merge" });
  return isResolved ? theirPaths : undefined;
}
