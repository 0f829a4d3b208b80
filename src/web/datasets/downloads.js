// Downloads the accepted or rejected rows of a load.

import { validateLoad } from "../api/datasets.js";
import { fetchSchema } from "../api/schemas.js";
import { renderButton, renderMenu } from "../ui/button.js";
import { createElement } from "../ui/dom.js";
import { showProgress, showToast } from "../ui/feedback.js";
import { saveFile } from "../ui/files.js";
import { hasAcceptedOutput } from "./report.js";

/**
 * @typedef {import("../api/datasets.js").Load} Load
 * @typedef {import("./report.js").LoadReport} LoadReport
 */

const FORMAT_LABELS = { csv: "CSV", xlsx: "Excel workbook", ndjson: "NDJSON", parquet: "Parquet" };

/**
 * Whether the accepted rows can be downloaded. It fetches the stored schema of each table that failed a gate.
 * @param {Load} load
 * @param {LoadReport} report
 */
export async function canDownloadAccepted({ target }, report) {
  /** @param {Api.TableReport} table */
  async function fetchGates({ name, schema }) {
    if (target.kind !== "dataset") return target.schema.gates;
    if (schema) return (await fetchSchema(schema.name, schema.version)).schema.gates;
    const inlineSchema = target.dataset.tables.find((table) => table.name === name)?.schema;
    return typeof inlineSchema === "object" ? inlineSchema.gates : undefined;
  }
  const failedTables = report.tables.filter(({ summary }) => !summary.passed);
  const gates = await Promise.all(failedTables.map(fetchGates));
  return hasAcceptedOutput(report, new Map(failedTables.map(({ name }, index) => [name, gates[index]])));
}

/**
 * @param {Load} load
 * @param {LoadReport} report
 * @param {boolean} hasAccepted
 * @param {Element} progressContainer
 */
export function renderLoadDownloads(load, { summary }, hasAccepted, progressContainer) {
  const { kind, name } = load.target;

  /**
   * @param {"accepted" | "rejected"} output
   * @param {string} format
   */
  async function downloadRows(output, format) {
    const fileName = `${name}-${output}.${kind === "dataset" && format !== "xlsx" ? "zip" : format}`;
    const container = progressContainer.appendChild(createElement("div"));
    const abortController = new AbortController();
    const onProgress = showProgress(container, `Preparing ${fileName}`, () => abortController.abort());
    try {
      const query = { output, as: format };
      const response = await validateLoad(load, { query, signal: abortController.signal, onProgress });
      saveFile(await response.blob(), fileName);
      showToast(`Downloaded ${fileName}.`);
    } finally {
      container.remove();
    }
  }

  /** @type {(output: "accepted" | "rejected", formats: (keyof typeof FORMAT_LABELS)[]) => Node[]} */
  const renderFormatMenu = (output, formats) =>
    renderMenu(
      `Download ${output}`,
      formats.map((format) => [FORMAT_LABELS[format], () => downloadRows(output, format)]),
    );
  return [
    hasAccepted && renderFormatMenu("accepted", ["csv", "xlsx", "ndjson", "parquet"]),
    summary.rejected > 0 && [
      renderFormatMenu("rejected", ["csv", "ndjson"]),
      renderButton("Download the supplier's workbook", () => downloadRows("rejected", "xlsx"), {
        title: "The rejected rows with their errors. The corrected workbook can be validated as it is.",
      }),
    ],
  ];
}
