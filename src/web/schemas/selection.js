// The schema selected for the next file: `INFER`, `DRAFT`, or a stored schema as `name` or `name@version`.

export const INFER = ":infer";
export const DRAFT = ":draft";

export let selectedSchema = INFER;

/** @param {string} selection */
export function selectSchema(selection) {
  selectedSchema = selection;
}

/**
 * @param {string} name
 * @param {number} [version] Defaults to the latest version at the time of validation.
 */
export function formatSchemaReference(name, version) {
  return version ? `${name}@${version}` : name;
}

/** @param {string} reference */
export function parseSchemaReference(reference) {
  const [name, version] = reference.split("@");
  return { name, version: version ? Number(version) : undefined };
}
