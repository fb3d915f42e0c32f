// Bars and columns. They are plain boxes, so their labels keep their size on a narrow screen.
import { html, section } from "./dom.js";
import { amount, groupBy, rounded, rowsOf } from "./model.js";

/** @typedef {import("./model.js").Report} Report @typedef {import("./model.js").Row} Row */

const MAX_BARS = 12;

/** @param {string} label @param {string} figure @param {number} share from 0 to 1 */
function bar(label, figure, share) {
  return html(
    "div",
    { class: "bar", title: label },
    html("code", {}, label),
    html("span", { class: "number" }, figure),
    html("div", { class: "track" }, html("div", { style: `width: ${Math.min(share, 1) * 100}%` })),
  );
}

/** Bars for the first table that has shares of time. @param {Report} report */
export function timeShare(report) {
  if (report.tool === "query" || report.tool === "sample" || report.tool === "compare") return null;
  const name = Object.keys(report.tables ?? {}).find((key) => report.tables?.[key].columns.includes("share_pct"));
  const rows = name ? rowsOf(report, name).slice(0, MAX_BARS) : [];
  const label = (/** @type {Row} */ row) => [row.wait_event, row.query ?? row.function].filter(Boolean).join(": ");
  return (
    rows.length > 0 &&
    section(
      "Share of time",
      rows.map((row) => bar(label(row), `${row.share_pct ?? "?"}%`, amount(row.share_pct) / 100)),
    )
  );
}

/** @param {Report} report */
export function histograms(report) {
  const charts = [...groupBy(rowsOf(report, "histograms"), (row) => row.column)].map(([column, bins]) => {
    const largest = Math.max(1, ...bins.map((bin) => amount(bin.count)));
    return html(
      "div",
      {},
      html("h3", {}, column),
      bins.map((bin) => bar(bin.label ?? "NULL", rounded(amount(bin.count)), amount(bin.count) / largest)),
    );
  });
  return charts.length > 0 && section("Distributions", html("div", { class: "charts" }, charts));
}

/** @param {Row[]} periods @param {string} measure */
function periodColumns(periods, measure) {
  const values = periods.map((period) => amount(period[measure]));
  const top = Math.max(0, ...values);
  const bottom = Math.min(0, ...values);
  const percent = (/** @type {number} */ span) => `${(span / (top - bottom || 1)) * 100}%`;
  const columns = periods.map((period, i) =>
    html(
      "div",
      { class: period.partial === "true" ? "partial" : "", title: `${period.period}: ${period[measure] ?? 0}` },
      html("div", {
        style: `bottom: ${percent(Math.min(values[i], 0) - bottom)}; height: ${percent(Math.abs(values[i]))}`,
      }),
    ),
  );
  const hasPartial = periods.some((period) => period.partial === "true");
  return section(
    `${measure} by period`,
    html(
      "div",
      { class: "axis" },
      html("span", {}, `${rounded(bottom)} to ${rounded(top)}`),
      hasPartial && html("span", {}, "pale: partial"),
    ),
    html("div", { class: "columns", role: "img", "aria-label": `${measure} for each period` }, columns),
    html(
      "div",
      { class: "axis" },
      html("span", {}, periods[0].period),
      html("span", {}, periods[periods.length - 1].period),
    ),
  );
}

/** @param {Report} report */
export function trend(report) {
  const periods = report.tool === "trend" ? rowsOf(report, "periods") : [];
  return ["sum", "count"]
    .filter((measure) => periods.some((period) => amount(period[measure]) !== 0))
    .map((measure) => periodColumns(periods, measure));
}
