// Places boxes in columns, each to the right of its parents. A link that skips a column gets a lane in it, so that
// it passes behind no box.

/**
 * A box, or with no height a lane.
 * @typedef {{column: number, y: number, height: number, left: Slot[], right: Slot[]}} Slot
 */

const SLOT_GAP = 12;

/** @param {Slot} slot */
const middleOf = slot => slot.y + slot.height / 2;

/**
 * @param {string[]} names
 * @param {(name: string) => string[]} parents those among the names, less itself
 * @returns {Map<string, number>} the column of each
 */
function depthsOf(names, parents) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  /** @type {(name: string) => number} */
  const depthOf = name => {
    if (!depths.has(name)) {
      depths.set(name, -1); // ends a cycle
      depths.set(name, Math.max(-1, ...parents(name).map(depthOf)) + 1);
    }
    return depths.get(name) ?? 0;
  };
  const children = (/** @type {string} */ name) => names.filter(child => parents(child).includes(name));
  for (const name of names) if (parents(name).length) depthOf(name);
  for (const name of names)
    if (!parents(name).length && children(name).length) depths.set(name, Math.min(...children(name).map(depthOf)) - 1);
  // Those with no link fill the shortest columns.
  const sizes = Array(Math.min(5, Math.floor(Math.sqrt(names.length)))).fill(0);
  for (const depth of depths.values()) sizes[depth] = (sizes[depth] ?? 0) + 1;
  for (const name of names.filter(each => !depths.has(each))) {
    const shortest = sizes.indexOf(Math.min(...sizes));
    depths.set(name, shortest);
    sizes[shortest]++;
  }
  return depths;
}

/** @type {(column: Slot[], wantedMiddle: (slot: Slot) => number) => void} */
function stack(column, wantedMiddle) {
  let bottom = 0;
  for (const slot of column) {
    slot.y = Math.max(bottom + SLOT_GAP, wantedMiddle(slot) - slot.height / 2);
    bottom = slot.y + slot.height;
  }
}

/**
 * Orders each column by its neighbours on the left, and then lowers each slot to its first on the right.
 * @param {Slot[]} slots
 */
function arrange(slots) {
  const inColumn = index(slots, slot => slot.column);
  const columns = distinct(slots.map(slot => slot.column)).sort((a, b) => a - b).map(inColumn);
  /** @type {(slot: Slot) => number} */
  const rank = slot => slot.left.length ? slot.left.reduce((sum, left) => sum + middleOf(left), 0) / slot.left.length
    : Number.MAX_SAFE_INTEGER / (slot.right.length ? 2 : 1);
  for (const column of columns) stack(column.sort((a, b) => rank(a) - rank(b)), () => 0);
  for (const column of columns.reverse())
    stack(column, slot => slot.right.length ? Math.min(...slot.right.map(middleOf)) : 0);
}

/**
 * @param {Map<string, number>} heights of the boxes, by name
 * @param {(name: string) => string[]} allParents
 * @returns {{slots: Slot[], boxes: Map<string, Slot>, links: {child: string, parent: string, route: Slot[]}[]}} a route
 *     runs from left to right, which in a cycle may be from the child
 */
function layOut(heights, allParents) {
  const names = [...heights.keys()];
  const parents = (/** @type {string} */ name) => allParents(name).filter(to => to !== name && heights.has(to));
  /** @type {Slot[]} */
  const slots = [];
  /** @type {(column: number, height: number) => Slot} */
  const add = (column, height) => slots[slots.length] = {column, y: 0, height, left: [], right: []};
  /** @type {(left: Slot, right: Slot) => Slot} */
  const join = (left, right) => {
    left.right.push(right);
    right.left.push(left);
    return right;
  };
  const boxes = new Map([...depthsOf(names, parents)].map(([name, depth]) => [name, add(depth, heights.get(name) ?? 0)]));
  const links = names.flatMap(child => parents(child).map(parent => {
    const [first, last] = [child, parent].flatMap(name => boxes.get(name) ?? []).sort((a, b) => a.column - b.column);
    const route = [first];
    for (let at = first; at.column + 1 < last.column; route.push(at))
      at = at.right.find(next => !next.height) ?? join(at, add(at.column + 1, 0));
    return {child, parent, route: [...route, join(route[route.length - 1], last)]};
  }));
  arrange(slots);
  return {slots, boxes, links};
}
