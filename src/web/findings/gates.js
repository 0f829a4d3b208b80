// Interprets the gates that a batch failed.

/**
 * Returns the failed gates, without the `max_rejected: 0` that applies if the schema declares no limit.
 * @param {Pick<Api.Summary, "failed_gates">} summary
 * @param {Pick<Api.Schema, "gates">} schema
 */
export function getFailedDeclaredGates({ failed_gates }, { gates }) {
  return failed_gates.filter((gate) => gate !== "max_rejected" || gates?.max_rejected !== undefined);
}
