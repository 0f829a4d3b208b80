// Sorting, labels and membership for the summary's finding groups.

/**
 * Returns errors before warnings. Within each, groups are clustered by column or rule, in descending order of count.
 * @param {Api.Summary} summary
 * @returns {FindingGroup[]}
 */
export function getSortedGroups(summary) {
  return /** @type {const} */ (["errors", "warnings"]).flatMap((severity) => {
    const groups = summary[severity].map((group) => ({ ...group, severity })).sort((a, b) => b.count - a.count);
    /** @param {FindingGroup[]} targetGroups */
    const sumCounts = (targetGroups) => targetGroups.reduce((sum, { count }) => sum + count, 0);
    return [...Map.groupBy(groups, getTargetLabel).values()].sort((a, b) => sumCounts(b) - sumCounts(a)).flat();
  });
}

/**
 * Names the nested value, column or rule of a finding or a group.
 * @param {Omit<GroupKey, "code">} groupKey
 */
export function getTargetLabel({ path, column, rule }) {
  return path ?? column ?? rule ?? "Whole row";
}

/** @param {Api.Code} code */
export function formatFindingCode(code) {
  return code.replaceAll("_", " ");
}

/** @param {FindingGroup} group */
export function getCodeLabel({ code, severity }) {
  return `${formatFindingCode(code)}${severity === "warnings" ? " (warning)" : ""}`;
}

/**
 * @param {GroupKey} finding
 * @param {GroupKey} group
 */
export function isInGroup(finding, { code, column, rule, path }) {
  // After 100 unknown column names, the summary counts the rest in one group without a `column`.
  const isAnyColumn = code === "unknown_column" && column === undefined;
  const isSameTarget = finding.column === column && matchesPathPattern(finding.path, path);
  return finding.code === code && finding.rule === rule && (isSameTarget || isAnyColumn);
}

/**
 * Whether the JSON Pointer `path` matches `pattern`, in which a `*` segment matches any list index or map key.
 * An absent `pattern` matches only an absent `path`.
 * @param {GroupKey["path"]} path
 * @param {GroupKey["path"]} pattern
 */
function matchesPathPattern(path, pattern) {
  if (!path || !pattern) return !path && !pattern;
  const [segments, patternSegments] = [path.split("/"), pattern.split("/")];
  return (
    segments.length === patternSegments.length &&
    patternSegments.every((segment, index) => segment === "*" || segment === segments[index])
  );
}
