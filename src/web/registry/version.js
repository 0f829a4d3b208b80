// The view of one stored schema version, with the version history.

import { compareSchemas, fetchSchema, listVersions, restoreSchema, retireSchema } from "../api/schemas.js";
import { ApiError } from "../api/transport.js";
import { createDraftFromVersion } from "../draft/state.js";
import { openDraft } from "../editor/create.js";
import { renderHistoryLink } from "../history/links.js";
import { renderChangeList } from "../schemas/changes.js";
import { renderColumnTable, renderSchemaSettings } from "../schemas/columns.js";
import { renderConstraints } from "../schemas/constraints.js";
import { showExportDialog } from "../schemas/export.js";
import { formatSchemaReference } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderBadge, renderCard, renderOptions, renderPageHeader, replaceContent } from "../ui/dom.js";
import { renderError, renderLoading, showToast } from "../ui/feedback.js";
import { renderTimestamp } from "../ui/format.js";
import { buildSchemaLink, navigateTo } from "../ui/navigation.js";
import { renderValidateButton } from "../validate/view.js";

/**
 * @param {string} name
 * @param {number} [version] Defaults to the latest version.
 */
export async function renderVersionView(name, version) {
  const [versions, isRetired] = await Promise.all([listVersions(name), isSchemaRetired(name)]);
  const versionNumbers = versions.map(({ version }) => version).reverse();
  const latest = { name, version: versionNumbers[0] };
  const storedSchema = await fetchSchema(name, version ?? latest.version);
  const isLatest = storedSchema.version === latest.version;

  const history = versions.toReversed().map(({ version, created_at }) => {
    const attributes = {
      href: buildSchemaLink(name, version),
      "aria-current": version === storedSchema.version && "page",
    };
    return createElement(
      "li",
      {},
      createElement("a", attributes, createElement("b", {}, `Version ${version}`), " ", renderTimestamp(created_at)),
    );
  });
  const statusBadge = isRetired
    ? renderBadge("Retired", "warning")
    : !isLatest && renderBadge("Not the latest", "warning");
  return [
    renderPageHeader(
      [name, " ", renderBadge(`Version ${storedSchema.version}`), " ", statusBadge],
      storedSchema.schema.description,
      renderHistoryLink({ collection: "schemas", name }),
      !isRetired && renderButton("Retire", () => showRetireDialog(latest)),
      renderButton("Export", () => showExportDialog(name, storedSchema)),
      renderButton("Clone", () => cloneSchema(storedSchema)),
      isRetired
        ? renderButton("Restore", () => restoreSchema(name).then(() => navigateTo(buildSchemaLink(name))), {
            class: "primary",
          })
        : [
            renderButton("Edit", async () => openDraft(await createDraftFromVersion(storedSchema, latest.version))),
            renderValidateButton(formatSchemaReference(name, isLatest ? undefined : storedSchema.version)),
          ],
    ),
    createElement(
      "div",
      { class: "split narrow-sidebar" },
      createElement(
        "div",
        { class: "stack" },
        !isRetired && renderChangesCard(storedSchema, versionNumbers),
        renderCard("Columns", null, renderColumnTable(storedSchema.schema), renderSchemaSettings(storedSchema.schema)),
        renderCard("Keys, rules and gates", null, renderConstraints(storedSchema.schema)),
      ),
      renderCard("Versions", null, createElement("ol", { class: "history" }, history)),
    ),
  ];
}

/** @param {string} name */
async function isSchemaRetired(name) {
  try {
    await fetchSchema(name);
    return false;
  } catch (error) {
    if (error instanceof ApiError && error.code === "schema_retired") return true;
    throw error;
  }
}

/**
 * @param {Api.StoredSchema} storedSchema
 * @param {number[]} versionNumbers All version numbers, in descending order.
 */
function renderChangesCard({ name, version, schema }, versionNumbers) {
  const olderVersions = versionNumbers.filter((number) => number < version);
  if (olderVersions.length === 0) return null;
  const optionElements = renderOptions(olderVersions.map((number) => [String(number), `Since version ${number}`]));
  const baseSelect = createElement(
    "select",
    { "aria-label": "Compare with", onchange: refreshChanges },
    optionElements,
  );
  const list = createElement("div", {}, renderLoading("Comparing"));

  async function refreshChanges() {
    const baseVersion = baseSelect.value;
    const changes = await compareSchemas(name, JSON.stringify(schema), Number(baseVersion)).then(
      renderChangeList,
      (error) => renderError("The versions can't be compared", error),
    );
    if (baseVersion === baseSelect.value) replaceContent(list, changes);
  }

  refreshChanges();
  return renderCard("Changes", baseSelect, list);
}

/** @param {Api.StoredSchema} storedSchema */
async function cloneSchema(storedSchema) {
  const { text } = await createDraftFromVersion(storedSchema);
  await openDraft({
    text,
    name: `${storedSchema.name}-copy`,
    origin: `Cloned from ${storedSchema.name}, version ${storedSchema.version}`,
  });
}

/** @param {Api.NamedVersion} latest */
async function showRetireDialog(latest) {
  const warning = createElement("p", {}, "Requests that use it will fail until it is restored. Its versions are kept.");
  const action = { label: "Retire it", isDestructive: true, run: () => retireSchema(latest) };
  if (!(await showDialog(`Retire ${latest.name}?`, warning, action))) return;
  showToast(`Retired ${latest.name}.`);
  navigateTo(buildSchemaLink(latest.name));
}
