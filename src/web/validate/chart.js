// The bar chart of finding groups. Each bar is a button that filters the grid.

import { getCodeLabel, getTargetLabel } from "../findings/groups.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderCard } from "../ui/dom.js";
import { formatNumber } from "../ui/format.js";

const MAX_BARS = 200;

/**
 * @param {FindingGroup[]} groups
 * @param {(group?: FindingGroup) => void} onFilter
 */
export function createErrorChart(groups, onFilter) {
  const maxCount = groups.reduce((maxCount, { count }) => Math.max(maxCount, count), 0);
  const bars = groups.slice(0, MAX_BARS).map((group) => {
    const barFill = createElement("span", { class: `bar ${group.severity}` });
    barFill.style.width = `${(100 * group.count) / maxCount}%`;
    const label = [
      createElement(
        "span",
        { class: "truncated" },
        createElement("b", {}, getTargetLabel(group)),
        " ",
        createElement("span", { class: "muted" }, getCodeLabel(group)),
      ),
      createElement("span", { class: "track" }, barFill),
      " ",
      createElement("span", { class: "count" }, formatNumber(group.count)),
    ];
    /** @type {HTMLButtonElement} */
    const bar = renderButton(label, () => onFilter(bar.ariaPressed === "true" ? undefined : group), {
      "aria-pressed": "false",
      title: `${getTargetLabel(group)}: ${getCodeLabel(group)}`,
    });
    return bar;
  });
  const title = groups[0].severity === "errors" ? "Errors by column" : "Warnings by column";
  const omittedCount = groups.length - bars.length;
  const chart = createElement(
    "div",
    { class: "chart" },
    bars,
    omittedCount > 0 && createElement("p", { class: "muted" }, `and ${formatNumber(omittedCount)} more`),
  );
  return {
    element: renderCard(title, createElement("span", { class: "muted" }, "Choose one to see its rows"), chart),
    /** @param {FindingGroup} [selectedGroup] */
    setSelectedGroup(selectedGroup) {
      for (const [index, bar] of bars.entries()) bar.ariaPressed = String(groups[index] === selectedGroup);
    },
  };
}
