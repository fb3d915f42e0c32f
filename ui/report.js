// Lays out a whole report.
import { histograms, timeShare, trend } from "./charts.js";
import { diagram } from "./diagram.js";
import { html, section } from "./dom.js";
import { planTree } from "./plan.js";

/** @typedef {import("./model.js").Report} Report */

const LONG_TEXT = 40;
const isNumber = (/** @type {string | null} */ value) => value === null || /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(value);

/** A sandboxed frame may have no clipboard; the text is then left selected.
 * @param {HTMLElement} text @param {HTMLElement} button */
async function copy(text, button) {
  getSelection()?.selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

/** @param {string} label @param {string} sql */
function copyable(label, sql) {
  const text = html("pre", {}, sql);
  const button = html("button", { type: "button" }, `Copy ${label}`);
  button.addEventListener("click", () => copy(text, button));
  return html("div", { class: "sql" }, text, button);
}

/** @param {import("./model.js").Finding} finding */
function drawFinding({ severity, code, object, message, count, sql, fix }) {
  return html(
    "article",
    { class: `finding ${severity}` },
    html(
      "header",
      {},
      html("span", { class: "severity" }, severity),
      html("strong", {}, code),
      object && html("code", {}, object),
      count !== undefined && html("span", { class: "soft" }, `count ${count}`),
    ),
    html("p", {}, object && message.startsWith(`${object}: `) ? message.slice(object.length + 2) : message),
    sql && copyable("query", sql),
    fix && copyable("fix", fix),
  );
}

/** @param {Record<string, string>} facts */
function drawFacts(facts) {
  return html(
    "dl",
    {},
    Object.entries(facts).map(([name, value]) => {
      const isLong = value.length > LONG_TEXT || value.includes("\n");
      return html(
        "div",
        { class: isLong ? "wide" : "" },
        html("dt", {}, name),
        html("dd", {}, isLong ? html("pre", {}, value) : value),
      );
    }),
  );
}

/** @param {string} name @param {import("./model.js").Table} table */
function drawTable(name, { columns, rows }) {
  const kinds = columns.map((_, i) => {
    if (rows.length > 0 && rows.every((row) => isNumber(row[i]))) return "number";
    return rows.some((row) => (row[i]?.length ?? 0) > LONG_TEXT) ? "long" : "short";
  });
  const cell = (/** @type {string | null} */ value, /** @type {number} */ i) =>
    html("td", { class: `${kinds[i]} ${value === null ? "null" : ""}` }, value ?? "NULL");
  return section(
    name,
    html(
      "div",
      { class: "scroll" },
      html(
        "table",
        {},
        html(
          "thead",
          {},
          html(
            "tr",
            {},
            columns.map((column, i) => html("th", { class: kinds[i] }, column)),
          ),
        ),
        html(
          "tbody",
          {},
          rows.map((row) => html("tr", {}, row.map(cell))),
        ),
      ),
    ),
  );
}

/** @param {Report} report */
export function drawReport(report) {
  document.title = ["pgsounder", report.tool, report.database].filter(Boolean).join(" · ");
  const tables = Object.entries(report.tables ?? {}).filter(
    ([, table], i) => !table.view_only && (i === 0 || table.rows.length),
  );
  return html(
    "main",
    {},
    html("h1", {}, report.tool.replaceAll("_", " "), report.database && html("small", {}, report.database)),
    report.notes?.map((note) => html("p", { class: "note" }, note)),
    report.facts && drawFacts(report.facts),
    timeShare(report),
    report.findings && section("Findings", report.findings.map(drawFinding)),
    planTree(report),
    trend(report),
    histograms(report),
    diagram(report),
    tables.map(([name, table]) => drawTable(name, table)),
  );
}
