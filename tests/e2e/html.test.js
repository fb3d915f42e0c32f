// PGSOUNDER_TEST_SCREENSHOTS names a folder to save a picture of each page in.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { launchBrowser, needsBrowser } from "./support/browser.js";
import { cli, connect, eras } from "./support/pgsounder.js";
import { scratchFolder, Server } from "./support/postgres.js";
import { runWorkload, shop, shopSettings } from "./support/shop.js";

const markup = `</script><!--<img src=x onerror="document.title='ran'">`;
const folder = scratchFolder();

let server, database, browser;
before(async () => {
  server = await Server.start({ settings: shopSettings });
  database = shop(server);
  database.psql(`CREATE TABLE shop."<b onclick=x>" (id int PRIMARY KEY, "<i>" int REFERENCES shop.products)`);
  runWorkload(database);
  if (!needsBrowser.skip) browser = await launchBrowser();
});
after(async () => {
  await browser?.close();
  await server.stop();
});

/** Opens a tool's page, and checks what must hold of every page. */
async function open(t, args, { width = 1000, colorScheme = "light" } = {}) {
  const { status, stdout, stderr } = cli([...args, "--format", "html", "--url", database.url()]);
  assert.equal(status, 0, stderr);
  fs.writeFileSync(`${folder}/page.html`, stdout);
  const page = await browser.newPage({
    viewport: { width, height: 700 },
    colorScheme,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  t.after(() => page.close());
  const trouble = [];
  page.on("request", (request) => request.url().endsWith("/page.html") || trouble.push(request.url()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  await page.goto(`file://${folder}/page.html`);
  assert.deepEqual(trouble, []);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways");
  const pictures = process.env.PGSOUNDER_TEST_SCREENSHOTS;
  if (pictures) await page.screenshot({ path: `${pictures}/${args[0]}-${width}-${colorScheme}.png`, fullPage: true });
  return page;
}

test("diagnose: shares as bars, and fixes that copy", needsBrowser, async (t) => {
  const page = await open(t, ["diagnose"]);
  assert.ok((await page.locator(".bar").count()) >= 3);
  const fix = page.locator(".sql", { hasText: "CREATE INDEX" }).first();
  await fix.getByRole("button").click();
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), await fix.locator("pre").textContent());
});

test("dark and light differ, and both fit a phone", needsBrowser, async (t) => {
  const backgrounds = [];
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(t, ["diagnose"], { width: 360, colorScheme });
    backgrounds.push(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
  }
  assert.deepEqual(backgrounds, ["rgb(255, 255, 255)", "rgb(21, 24, 29)"]);
});

test("a plan is a tree, shaded by self time", needsBrowser, async (t) => {
  const sql =
    "SELECT p.category, sum(quantity) FROM shop.order_items JOIN shop.products p ON p.id = product_id GROUP BY 1";
  const page = await open(t, ["explain-query", sql, "--analyze"], { width: 600 });
  const nodes = await page
    .locator(".node")
    .evaluateAll((all) => all.map((node) => [node.offsetLeft, node.style.cssText]));
  assert.ok(nodes.length >= 4);
  assert.ok(nodes[1][0] > nodes[0][0]);
  assert.ok(new Set(nodes.map(([, style]) => style.split("background")[1])).size > 1);
});

test("trends and histograms are charts", needsBrowser, async (t) => {
  const trend = await open(t, ["trend", "orders", "--date-column", "created_at", "--value-column", "total"]);
  assert.equal(await trend.locator(".columns > div").count(), 2 * (await trend.locator("tbody tr").count()));
  const profile = await open(t, ["analyze", "orders"], { colorScheme: "dark" });
  assert.ok((await profile.locator(".charts h3").allTextContents()).includes("total"));
});

test("the ER diagram is drawn, with names as text", needsBrowser, async (t) => {
  const page = await open(t, ["erd"]);
  assert.equal(await page.locator("svg rect").count(), 6);
  assert.equal(await page.locator("svg > path").count(), 6);
  assert.ok((await page.locator("svg .name").allTextContents()).includes('shop."<b onclick=x>"'));
});

test("values stay text and keep their digits", needsBrowser, async (t) => {
  const page = await open(t, ["query", `SELECT $$${markup}$$ AS "<u>", 9007199254740993, NULL`], { width: 360 });
  assert.deepEqual(await page.locator("td").allTextContents(), [markup, "9007199254740993", "NULL"]);
  assert.equal(await page.locator("img, u").count(), 0);
});

for (const era of eras) {
  test(`${era}: a capable client gets the page as an app, and the model the same text`, needsBrowser, async (t) => {
    const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
    const [capable, plain] = await Promise.all([
      connect(database.url(), { era, capabilities }),
      connect(database.url(), { era }),
    ]);
    t.after(() => Promise.all([capable.close(), plain.close()]));
    const withApps = async ({ client }) => (await client.listTools()).tools.filter((tool) => tool._meta?.ui);
    const tools = await withApps(capable);
    assert.deepEqual(tools.map(({ name }) => name).sort(), ["diagnose", "erd", "explain_query", "trend"]);
    assert.deepEqual(await withApps(plain), []);

    const [result, plainResult] = await Promise.all([capable.call("erd"), plain.call("erd")]);
    assert.deepEqual(result.content, plainResult.content);
    assert.equal(plainResult._meta?.["pgsounder/view"], undefined);
    const [resource] = (await capable.client.readResource({ uri: tools[0]._meta.ui.resourceUri })).contents;
    assert.equal(resource.mimeType, "text/html;profile=mcp-app");

    const host = await browser.newPage();
    t.after(() => host.close());
    await host.setContent(`<iframe sandbox="allow-scripts"></iframe><script>
      const frame = document.querySelector("iframe");
      const send = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
      onmessage = ({ data }) => {
        if (data.method === "ui/initialize") send({ id: data.id, result: { hostContext: { theme: "dark" } } });
        if (data.method === "ui/notifications/initialized") send({ method: "ui/notifications/tool-result", params: result });
        if (data.method === "ui/notifications/size-changed") window.height = data.params.height;
      };</script>`);
    await host.evaluate(`window.result = ${JSON.stringify(result)}; frame.srcdoc = ${JSON.stringify(resource.text)}`);
    await host.frameLocator("iframe").locator("html[data-theme=dark] svg rect").first().waitFor();
    await host.waitForFunction("window.height > 200");
  });
}
