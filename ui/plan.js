// A plan as an indented tree, each node shaded by its own share of the time, or of the cost if it was not run.
import { html, section } from "./dom.js";
import { amount, rounded, rowsOf } from "./model.js";

/** @typedef {import("./model.js").Report} Report @typedef {import("./model.js").Row} Row */

// Deeper nodes stop moving right, so that they stay readable on a phone.
const MAX_INDENT = 12;

/** @param {Row} node */
function rowCounts(node) {
  const planned = `${rounded(amount(node.rows_planned))} planned`;
  if (node.rows_actual === null) return `rows: ${planned}`;
  const loops = amount(node.loops) === 1 ? "" : ` × ${rounded(amount(node.loops))} loops`;
  return `rows: ${rounded(amount(node.rows_actual))}${loops} (${planned})`;
}

/** @param {Report} report */
export function planTree(report) {
  const nodes = report.tables?.tree?.view_only ? rowsOf(report, "tree") : [];
  const isTimed = nodes.some((node) => node.self_ms !== null);
  const weight = (/** @type {Row} */ node) => amount(isTimed ? node.self_ms : node.self_cost);
  const total = nodes.reduce((sum, node) => sum + weight(node), 0) || 1;

  /** @type {Map<string | null, number>} */
  const depths = new Map();
  const boxes = nodes.map((node) => {
    const depth = (depths.get(node.parent) ?? -1) + 1;
    depths.set(node.id, depth);
    const share = weight(node) / total;
    const own = isTimed ? `${rounded(weight(node))} ms` : `cost ${rounded(weight(node))}`;
    const style = `margin-left: ${Math.min(depth, MAX_INDENT) * 2}%;
      background: color-mix(in srgb, var(--high) ${Math.round(share * 40)}%, var(--card))`;
    return html(
      "div",
      { class: "node", style },
      html("header", {}, html("strong", {}, node.node), html("span", {}, `${own} · ${Math.round(share * 100)}%`)),
      html("div", { class: "soft" }, rowCounts(node)),
      node.detail && html("code", {}, node.detail),
    );
  });
  return boxes.length > 0 && section(`Plan, shaded by self ${isTimed ? "time" : "cost"}`, boxes);
}
