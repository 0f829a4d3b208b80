// Places the tables of a dataset on a grid, each to the right of its parents.

/**
 * @typedef {import("../api/datasets.js").Table} Table
 * @typedef {{layer: number, row: number}} GridPosition
 */

/**
 * Returns the position of each table. A foreign key that closes a cycle does not affect it.
 * @param {Pick<Table, "name" | "foreign_keys">[]} tables
 * @returns {Map<string, GridPosition>}
 */
export function layOutTables(tables) {
  const parentNames = new Map(
    tables.map(({ name, foreign_keys = [] }) => [
      name,
      foreign_keys.flatMap(({ references }) => references.table ?? []),
    ]),
  );
  /** @type {Map<string, number>} A table has the layer -1 while its ancestors are being visited. */
  const layers = new Map();

  /**
   * @param {string} name
   * @returns {number}
   */
  function computeLayer(name) {
    if (!layers.has(name)) {
      layers.set(name, -1);
      layers.set(name, 1 + Math.max(-1, ...(parentNames.get(name) ?? []).map(computeLayer)));
    }
    return layers.get(name) ?? 0;
  }

  /** @type {Map<string, GridPosition>} */
  const positions = new Map();
  const namesByLayer = Map.groupBy(parentNames.keys(), computeLayer);
  /** @param {string} name */
  const getParentPositions = (name) => (parentNames.get(name) ?? []).flatMap((parent) => positions.get(parent) ?? []);
  /** @param {string} name Tables without children come last in the first layer. Others follow their parents. */
  const getSortKey = (name) =>
    Math.min(
      ...getParentPositions(name).map(({ row }) => row),
      referencedNames.has(name) ? tables.length : tables.length + 1,
    );
  const referencedNames = new Set([...parentNames.values()].flat());
  for (let layer = 0; layer < namesByLayer.size; layer++) {
    const names = (namesByLayer.get(layer) ?? []).toSorted((a, b) => getSortKey(a) - getSortKey(b));
    for (const [row, name] of names.entries()) positions.set(name, { layer, row });
  }
  return positions;
}
