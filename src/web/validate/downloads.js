// Exports a result as accepted and rejected files, or as a curl command.

import { validateFile } from "../api/batches.js";
import { buildCurlCommand } from "../api/curl.js";
import { getToken } from "../api/token.js";
import { getFailedDeclaredGates } from "../findings/gates.js";
import { renderButton, renderMenu } from "../ui/button.js";
import { showDialog } from "../ui/dialog.js";
import { createElement } from "../ui/dom.js";
import { showProgress, showToast } from "../ui/feedback.js";
import { renderCopyableText, saveFile } from "../ui/files.js";
import { getFileStem, renderMessage } from "../ui/format.js";

/** @typedef {import("../api/batches.js").Job} Job */

/** @type {Record<"accepted" | "rejected", [label: string, query: Query][]>} */
const DOWNLOAD_FORMATS = {
  accepted: [
    ["CSV", { as: "csv" }],
    ["Excel workbook", { as: "xlsx" }],
    ["JSON", { as: "json" }],
    ["NDJSON", { as: "ndjson" }],
    ["Parquet", { as: "parquet" }],
    ["Arrow", { as: "arrow" }],
  ],
  rejected: [
    ["Excel workbook", { as: "xlsx" }],
    ["CSV", { as: "csv" }],
    ["JSON", { as: "json" }],
    ["CSV with Talend's codes", { as: "csv", errors: "talend" }],
  ],
};

/** Shows the progress of active downloads, which continue when another validation starts. */
export const progressContainer = createElement("div", { class: "stack" });

/**
 * @param {Job} job
 * @param {Api.Summary} summary
 */
export function renderDownloadButtons(job, summary) {
  /**
   * @param {"accepted" | "rejected"} output
   * @param {Query} formatQuery
   */
  async function downloadRows(output, formatQuery) {
    const name = `${getFileStem(job.file)}-${output}.${formatQuery.as}`;
    const [container, abortController] = [progressContainer.appendChild(createElement("div")), new AbortController()];
    const onProgress = showProgress(container, `Preparing ${name}`, () => abortController.abort());
    try {
      const response = await validateFile(job, {
        query: { output, ...formatQuery },
        signal: abortController.signal,
        onProgress,
      });
      saveFile(await response.blob(), name);
      showToast(`Downloaded ${name}.`);
    } finally {
      container.remove();
    }
  }

  /** @type {(label: string, output: "accepted" | "rejected") => import("../ui/dom.js").Child} */
  const renderFormatMenu = (label, output) =>
    summary[output] > 0 &&
    renderMenu(
      label,
      DOWNLOAD_FORMATS[output].map(([name, formatQuery]) => [name, () => downloadRows(output, formatQuery)]),
    );
  return [
    getFailedDeclaredGates(summary, job.schema).length === 0 && renderFormatMenu("Download accepted", "accepted"),
    renderFormatMenu("Download rejected", "rejected"),
    renderButton("Copy as curl", () => showCurlDialog(job)),
  ];
}

/** @param {Job} job */
function showCurlDialog(job) {
  const instructions = `Run it in the file's directory${getToken() ? ", with your token in `ROWGATE_TOKEN`" : ""}.`;
  showDialog("The same call with curl", [
    createElement("p", {}, renderMessage(instructions)),
    renderCopyableText("Command", buildCurlCommand(job)),
  ]);
}
