import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { schemas, withoutKeys } from "../cases/schemas.js";
import { awkward } from "./support/fixtures.js";
import { cli, configFile, connect, records } from "./support/pgsounder.js";
import { root, Server } from "./support/postgres.js";

const browserPath = process.env.PGSOUNDER_TEST_CHROMIUM ?? "/usr/bin/chromium";
const tables = `
  CREATE TABLE stores (id int PRIMARY KEY);
  CREATE TABLE customers (id int PRIMARY KEY, store_id int NOT NULL REFERENCES stores, referrer int REFERENCES customers);
  CREATE TABLE categories (id int PRIMARY KEY, parent_id int);
  CREATE TABLE products (id int PRIMARY KEY, store_id int REFERENCES stores, "categoryId" bigint);
  CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES customers, payer int REFERENCES customers) PARTITION BY HASH (id);
  CREATE TABLE orders_0 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE orders_1 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  CREATE TABLE lines (order_id int REFERENCES orders, product_id int REFERENCES products, PRIMARY KEY (order_id, product_id));
  CREATE TABLE archive.customers (id int PRIMARY KEY REFERENCES public.customers);
  CREATE TABLE "50% <b>a\\b</b> #1; %%{x}%%" (pk int, "1 st" numeric(4, 1), "direction TB" int REFERENCES stores, PRIMARY KEY (pk, "1 st"));
  CREATE TABLE "two
lines" ("it's" int PRIMARY KEY REFERENCES stores);`;

let server, database, tools;
before(async () => {
  server = await Server.start();
  database = awkward(server);
  database.psql(tables);
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const edges = async (args, client = tools) =>
  records(await client.json("erd", args), "relationships").map(
    (key) => `${key.from_table}(${key.from_columns}) ${key.declared ? ">" : "?"} ${key.to_table}(${key.to_columns})`,
  );

test(
  "Mermaid draws every table and relationship, whatever their names",
  { skip: !fs.existsSync(browserPath) && "no Chromium" },
  async (t) => {
    const [diagram, report] = [await tools.text("erd"), await tools.json("erd")];
    const browser = await chromium.launch({ executablePath: browserPath });
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.addScriptTag({ path: `${root}/node_modules/mermaid/dist/mermaid.min.js` });
    const { svg } = await page.evaluate((text) => globalThis.mermaid.render("erd", text), diagram);
    await page.setContent(svg);
    assert.equal(await page.locator("g.node").count(), records(report, "tables").length);
    const text = await page.locator("svg").textContent();
    for (const shown of [
      "50% <b>a\\b</b> #1; %%{x}%%",
      "direction TB",
      "注文",
      "public.orders [partitioned]",
      "r, c = region, code",
      "(inferred)",
    ])
      assert.ok(text.includes(shown), shown);
  },
);

test("a neighbourhood grows with depth, and guesses are marked", async () => {
  const near = [
    "public.categories(parent_id) ? public.categories(id)",
    'public.products("categoryId") ? public.categories(id)',
  ];
  assert.deepEqual(await edges({ table: "categories" }), near);
  assert.equal((await edges({ table: "categories", depth: 2 })).length, 4);
  assert.match(
    await tools.text("erd", { table: "categories" }),
    /\}o\.\.o\| "public.categories" : "parent_id = id \(inferred\)"/,
  );
  assert.match(await tools.text("erd", { table: "no_rows" }), /No foreign key/);
});

test("a partition stands for its tree, and a key to the tree shows once", async () => {
  assert.deepEqual(await edges({ table: "orders_1" }), [
    "public.lines(order_id) > public.orders(id)",
    "public.orders(buyer) > public.customers(id)",
    "public.orders(payer) > public.customers(id)",
  ]);
});

test("a key keeps its columns where others were dropped, and where its target is out of scope", async (t) => {
  const gaps = server.database(
    "gaps",
    `CREATE SCHEMA far; CREATE TABLE far.plans (gone int, code text PRIMARY KEY); ALTER TABLE far.plans DROP gone;
    CREATE TABLE seats (gone int, "row" int, place int, PRIMARY KEY (place, "row"), CHECK (seats IS NOT NULL));
    CREATE TABLE tickets (gone int, plan text REFERENCES far.plans, b int, a int, FOREIGN KEY (a, b) REFERENCES seats);
    ALTER TABLE seats DROP gone; ALTER TABLE tickets DROP gone;`,
  );
  const config = configFile(`[databases.gaps]\nurl = "${gaps.url()}"\nschema = "public"\n`);
  const client = await connect(["--config", config]);
  t.after(client.close);
  assert.deepEqual(await edges({}, client), [
    'public.tickets(a, b) > public.seats(place, "row")',
    "public.tickets(plan) > far.plans(code)",
  ]);
  assert.match(await client.text("erd"), /"public.seats" \{ integer place PK integer row PK \}/);
  assert.match(await client.text("describe", { table: "seats" }), /seats_check/);
});

test("a diagram that is cut at the budget says so, and one that fits does not", async (t) => {
  const whole = await tools.text("erd");
  assert.doesNotMatch(whole, /is cut/);
  const client = await connect(database.url(), { env: { PGSOUNDER_MAX_RESPONSE_BYTES: "1024" } });
  t.after(client.close);
  const [note, ...lines] = (await client.text("erd")).split("\n").filter((line) => !whole.startsWith(line) || !line.startsWith("note:"));
  assert.match(note, /The diagram is cut at max_response_bytes/);
  assert.ok(lines.length > 3 && whole.includes(`${lines.join("\n")}\n`));
});

test("the join path runs, and avoids a table that both ends only refer to", async () => {
  const join = async (table, to) => {
    const report = await tools.json("erd", { table, to });
    database.psql(`SELECT count(*) ${report.facts.join}`);
    return [report.facts.join, ...(report.notes ?? [])].join("\n");
  };
  const sold = await join("public.customers", "products");
  assert.match(
    sold,
    /^FROM public.customers JOIN public.orders ON orders.buyer = customers.id JOIN public.lines .* JOIN public.products/,
  );
  assert.match(sold, /Other keys between the same tables: orders.payer = customers.id/);
  assert.match(
    await join("注文", 'v1.0 "final"'),
    /ON "注文".r = "v1.0 ""final""".region AND "注文".c = "v1.0 ""final""".code$/,
  );
  assert.match(await join("archive.customers", "stores"), /JOIN public.customers AS t2 ON customers.id = t2.id/);
  assert.match(await join("public.customers", "public.customers"), /ON customers.referrer = t2.id$/);
  assert.match(await join("two\nlines", "products"), /both sides of public.stores/);
  assert.match(await join("lines", "categories"), /only inferred/);
  assert.match(await tools.text("erd", { table: "stores", to: "no_rows" }), /No declared or inferred key links/);
  assert.match(await tools.error("erd", { to: "stores" }), /to needs table/);
});

for (const [name, schema] of Object.entries(schemas)) {
  test(`the keys of the ${name} schema are inferred from names alone`, (t) => {
    const { ddl, keys } = withoutKeys(schema);
    const { stdout } = cli(["erd", "--format", "json", "--url", server.database(name, ddl).url()]);
    const found = records(JSON.parse(stdout), "relationships").map((key) =>
      `${key.from_table}.${key.from_columns}>${key.to_table}`.replace(/public\.|"/g, ""),
    );
    const wrong = found.filter((key) => !keys.includes(key));
    const missed = keys.filter((key) => !found.includes(key));
    t.diagnostic(`${keys.length - missed.length} of ${keys.length} keys found, and ${wrong.length} wrong`);
    assert.deepEqual(wrong, []);
    assert.ok(missed.length <= 0.25 * keys.length, `missed: ${missed.join(" ")}`);
  });
}
