// Gets the report: from the page itself when it was saved as a file, or from the host when it runs as an MCP App.
import { html } from "./dom.js";
import { drawReport } from "./report.js";

const INITIALIZE_ID = 1;

const show = (/** @type {HTMLElement} */ main) => document.querySelector("main")?.replaceWith(main);
const post = (/** @type {object} */ message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {{ theme?: string } | undefined} context */
function applyTheme(context) {
  if (context?.theme) document.documentElement.dataset.theme = context.theme;
}

/** A failed call has text only.
 * @param {{ _meta?: Record<string, import("./model.js").Report>, content?: { text?: string }[] }} result */
function showResult(result) {
  const report = result._meta?.["pgsounder/view"];
  show(report ? drawReport(report) : html("main", {}, html("pre", {}, result.content?.[0]?.text)));
}

/** @param {MessageEvent} event */
function onHostMessage({ source, data: message }) {
  if (source !== parent || message?.jsonrpc !== "2.0") return;
  if (!message.method) {
    if (message.id !== INITIALIZE_ID || !message.result) return;
    applyTheme(message.result.hostContext);
    post({ method: "ui/notifications/initialized" });
    const reportHeight = () =>
      post({ method: "ui/notifications/size-changed", params: { height: document.body.scrollHeight } });
    new ResizeObserver(reportHeight).observe(document.body);
  } else if (message.method === "ui/notifications/tool-result") {
    showResult(message.params);
  } else if (message.method === "ui/notifications/host-context-changed") {
    applyTheme(message.params);
  } else if (message.id !== undefined) {
    post({ id: message.id, result: {} }); // ping, or the notice of teardown
  }
}

const saved = document.getElementById("report")?.textContent;
if (saved) {
  show(drawReport(JSON.parse(saved)));
} else {
  addEventListener("message", onHostMessage);
  const appInfo = { name: "pgsounder", version: "1" };
  post({
    id: INITIALIZE_ID,
    method: "ui/initialize",
    params: { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} },
  });
}
