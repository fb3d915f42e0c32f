// The ER diagram: tables in columns, each to the right of those it refers to.
import { html, section, svg } from "./dom.js";
import { groupBy, rowsOf } from "./model.js";

/**
 * @typedef {import("./model.js").Report} Report
 * @typedef {import("./model.js").Row} Row
 * @typedef {{ name: string, lines: string[], links: Row[], level: number, x: number, y: number, width: number }} Box
 */

const CHARACTER = 7.3;
const LINE = 17;
const PADDING = 8;
const GAP_X = 64;
const GAP_Y = 20;

/** A wide script takes two cells. @param {string} text */
const widthOf = (text) => [...text].reduce((cells, c) => cells + (c >= "\u2e80" ? 2 : 1), 0) * CHARACTER;
const heightOf = (/** @type {Box} */ box) => box.lines.length * LINE + PADDING;

/** @param {Report} report */
function boxesOf(report) {
  const links = groupBy(rowsOf(report, "relationships"), (link) => link.from_table);
  /** @type {Map<string | null, Box>} */
  const boxes = new Map();
  const add = (/** @type {string | null} */ name, /** @type {string | null} */ key) => {
    if (!name || boxes.has(name)) return;
    const own = links.get(name) ?? [];
    const lines = [name, ...(key ? [`PK ${key}`] : []), ...own.map((link) => `FK ${link.from_columns}`)];
    boxes.set(name, { name, lines, links: own, level: -1, x: 0, y: 0, width: 0 });
  };
  for (const row of rowsOf(report, "tables")) add(row.table, row.primary_key);
  for (const link of [...links.values()].flat()) [link.from_table, link.to_table].forEach((name) => add(name, null));
  return boxes;
}

/** @param {Box} box @param {Map<string | null, Box>} boxes @returns {number} */
function levelOf(box, boxes) {
  if (box.level >= 0) return box.level;
  box.level = 0; // ends a cycle
  const parents = box.links.flatMap((link) => (link.to_table === box.name ? [] : (boxes.get(link.to_table) ?? [])));
  return (box.level = Math.max(0, ...parents.map((parent) => levelOf(parent, boxes) + 1)));
}

/** Each column is ordered by the height of its parents, which keeps most lines from crossing.
 * @param {Map<string | null, Box>} boxes */
function layOut(boxes) {
  const columns = [...groupBy([...boxes.values()], (box) => levelOf(box, boxes))].sort(([a], [b]) => a - b);
  const wanted = (/** @type {Box} */ box) =>
    box.links.reduce((sum, link) => sum + (boxes.get(link.to_table)?.y ?? 0), 0) / (box.links.length || 1);
  let x = 1;
  let height = 0;
  for (const [, column] of columns) {
    const width = Math.max(...column.flatMap((box) => box.lines.map(widthOf))) + 2 * PADDING;
    let y = 1;
    for (const box of column.sort((a, b) => wanted(a) - wanted(b))) {
      Object.assign(box, { x, y, width });
      y += heightOf(box) + GAP_Y;
    }
    x += width + GAP_X;
    height = Math.max(height, y);
  }
  return { width: x - GAP_X / 2, height };
}

/** From the foreign key's line to the name of the table it refers to. @param {Box} from @param {number} i @param {Box} to */
function connector(from, i, to) {
  const y1 = from.y + (from.lines.length - from.links.length + i + 0.7) * LINE;
  const y2 = to.y + 0.7 * LINE;
  const leavesLeft = to.x < from.x;
  const entersLeft = to.x > from.x;
  const x1 = leavesLeft ? from.x : from.x + from.width;
  const x2 = entersLeft ? to.x : to.x + to.width;
  const bend = GAP_X / 2;
  const link = from.links[i];
  return svg(
    "path",
    {
      d: `M${x1} ${y1} C${x1 + (leavesLeft ? -bend : bend)} ${y1} ${x2 + (entersLeft ? -bend : bend)} ${y2} ${x2} ${y2}`,
      class: link.declared === "false" ? "inferred" : "",
      "marker-end": "url(#arrow)",
    },
    svg("title", {}, `${from.name} (${link.from_columns}) → ${to.name} (${link.to_columns})`),
  );
}

/** @param {Box} box */
function drawBox(box) {
  return svg(
    "g",
    {},
    svg("rect", { x: box.x, y: box.y, width: box.width, height: heightOf(box), rx: 4 }),
    box.lines.map((line, i) =>
      svg("text", { x: box.x + PADDING, y: box.y + (i + 1) * LINE - 1, class: i ? "key" : "name" }, line),
    ),
  );
}

/** @param {Report} report */
export function diagram(report) {
  const boxes = report.tool === "erd" ? boxesOf(report) : new Map();
  if (boxes.size === 0) return null;
  const { width, height } = layOut(boxes);
  const all = [...boxes.values()];
  const arrow = svg(
    "marker",
    { id: "arrow", markerWidth: 7, markerHeight: 6, refX: 7, refY: 3, orient: "auto" },
    svg("path", { d: "M0 0 L7 3 L0 6 Z" }),
  );
  const connectors = all.flatMap((/** @type {Box} */ box) =>
    box.links.map((link, i) => connector(box, i, boxes.get(link.to_table))),
  );
  // It shrinks to fit, as far as its text stays legible; past that it scrolls.
  const style = `width: 100%; max-width: ${width}px; min-width: ${width * 0.7}px`;
  return section(
    "Relationships (dashed: inferred)",
    html(
      "div",
      { class: "scroll" },
      svg("svg", { viewBox: `0 0 ${width} ${height}`, style, role: "img" }, arrow, connectors, all.map(drawBox)),
    ),
  );
}
