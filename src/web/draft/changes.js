// Edits to the draft from the page's controls and from hints. They keep the document's comments.

import { parseSchema } from "../api/schemas.js";
import { ApiError } from "../api/transport.js";
import { showToast } from "../ui/feedback.js";
import { editYaml, findColumn, getSection, parseYaml, setKeys } from "../yaml/document.js";
import { changeDraft } from "./state.js";

/** @type {{name: string, textBefore: string, textAfter: string} | undefined} The latest run of type changes. */
let typeChange;

/** @param {(document: import("../yaml/document.js").YamlDocument) => unknown} edit */
export function editDraft(edit) {
  return changeDraft((text) => editYaml(text, edit));
}

/** @param {Api.Fix} fix */
export function applyFix({ column, set }) {
  return editDraft((document) => {
    if (typeof column === "string") return setKeys(findColumn(document, column).column, set);
    const { csv, ...settings } = set;
    if (csv) setKeys(getSection(document, "csv"), Object(csv));
    setKeys(getSection(document), settings);
  });
}

/**
 * @param {string} name
 * @param {boolean} isRequired
 */
export function setRequired(name, isRequired) {
  return applyFix({ column: name, set: { required: isRequired || undefined } });
}

/**
 * Sets the column's type. Options that the server rejects for `type` are removed, and listed in a toast. Consecutive
 * calls for one column start from the same text, so stepping through the types loses no option.
 * @param {string} name
 * @param {string} type
 */
export function setType(name, type) {
  return changeDraft(async (currentText) => {
    const isConsecutive = typeChange?.name === name && typeChange.textAfter === currentText;
    const textBefore = isConsecutive && typeChange ? typeChange.textBefore : currentText;
    const { column, index } = findColumn(parseYaml(textBefore), name);
    const optionKeys = column.items.map(({ key }) => String(key)).filter((key) => key !== "type" && key !== "name");
    /** @type {Record<string, undefined>} */
    const removals = {};
    for (;;) {
      const textAfter = editYaml(textBefore, (document) => {
        setKeys(findColumn(document, name).column, { type, ...removals });
      });
      const faultPaths = await findFaultPaths(textAfter);
      const invalidKeys = optionKeys.filter((key) => !(key in removals) && faultPaths.has(`columns[${index}].${key}`));
      for (const key of invalidKeys) removals[key] = undefined;
      if (invalidKeys.length > 0) continue;

      const removedKeys = Object.keys(removals).map((key) => `\`${key}\``);
      showToast(
        removedKeys.length > 0
          ? `Removed ${removedKeys.join(", ")}, which did not fit ${type}.`
          : `Set the type ${type}.`,
      );
      typeChange = { name, textBefore, textAfter };
      return textAfter;
    }
  });
}

/**
 * Returns the paths of the schema errors in `text`, without a trailing index.
 * @param {string} text
 */
async function findFaultPaths(text) {
  try {
    await parseSchema(text);
    return new Set();
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "invalid_schema")) throw error;
    return new Set(error.schemaErrors.map(({ path }) => path.replace(/\[\d+\]$/, "")));
  }
}
