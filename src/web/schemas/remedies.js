// Buttons that resolve an error of a request for a schema.

import { restoreSchema } from "../api/schemas.js";
import { hasErrorCode } from "../api/transport.js";
import { showListDialog } from "../lists/dialog.js";
import { renderButton } from "../ui/button.js";

/**
 * @param {unknown} error
 * @param {string} schemaName
 * @param {() => unknown} retry Repeats the request once the cause is resolved.
 */
export function renderSchemaRemedies(error, schemaName, retry) {
  if (hasErrorCode(error, "schema_retired"))
    return renderButton(`Restore ${schemaName}`, () => restoreSchema(schemaName).then(retry));
  if (!hasErrorCode(error, "invalid_schema")) return null;
  const listNames = error.schemaErrors.flatMap(
    ({ message }) => message.match(/^the list "(.+)" does not exist/)?.[1] ?? [],
  );
  return [...new Set(listNames)].map((name) =>
    renderButton(`Create the list ${name}`, async () => (await showListDialog({ name })) && retry()),
  );
}
