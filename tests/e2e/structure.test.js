// schema, describe, find, summary and sample.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { awkward, needs, pagila } from "./support/fixtures.js";
import { connect, findings, records } from "./support/pgsounder.js";
import { Server, until } from "./support/postgres.js";

const extras = `
  CREATE SCHEMA sales;
  CREATE DOMAIN sales.positive AS int CHECK (VALUE > 0);
  CREATE TABLE sales.customers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, joined timestamptz(0),
    api_key text DEFAULT 'hunter2', moods mood[], visits sales.positive);
  CREATE TABLE sales.orders (
    id int PRIMARY KEY, customer_id bigint REFERENCES sales.customers ON DELETE CASCADE, payer_id bigint,
    total numeric DEFAULT 0 CONSTRAINT not_negative CHECK (total >= 0), note text);
  ALTER TABLE sales.orders ADD CONSTRAINT payer FOREIGN KEY (payer_id) REFERENCES sales.customers NOT VALID;
  CREATE INDEX by_payer ON sales.orders (payer_id) WHERE payer_id IS NOT NULL;
  CREATE INDEX by_note ON sales.orders (lower(note), total DESC) INCLUDE (id);
  CREATE VIEW sales.totals AS SELECT sum(total) FROM sales.orders;
  CREATE TRIGGER lazy BEFORE UPDATE ON sales.orders FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
  ALTER TABLE sales.orders ENABLE ROW LEVEL SECURITY;
  CREATE POLICY small ON sales.orders FOR SELECT USING (total < 100);
  INSERT INTO sales.customers (email) VALUES ('a@example.com');
  CREATE INDEX by_kind ON events (kind);
  CREATE TABLE events_2030 PARTITION OF events FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');
  CREATE SCHEMA closed;
  CREATE TABLE closed.vault (id int);
  CREATE EXTENSION pg_stat_statements;
  CREATE ROLE reader LOGIN;
  GRANT USAGE ON SCHEMA sales, archive, "Back Office" TO reader;
  GRANT SELECT ON ALL TABLES IN SCHEMA public, sales, archive, "Back Office" TO reader;
  REVOKE SELECT ON sales.customers FROM reader;
  GRANT SELECT (id, email) ON sales.customers TO reader;`;

let server, database, tools;
before(async () => {
  server = await Server.start({ settings: { autovacuum: "off" } });
  database = awkward(server);
  database.psql(extras);
  tools = await connect(database.url("reader"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

const keyed = (report, name, key) => Object.fromEntries(records(report, name).map((row) => [row[key], row]));
const listed = async (args, client = tools) => keyed(await client.json("schema", args), "tables", "table");
const describe = (table, client = tools) => client.json("describe", { table });

test("schema lists what the role may use, with a partition tree as one table", async () => {
  const tables = await listed();
  const names = Object.keys(tables);
  assert.equal(names.length, 18);
  assert.deepEqual(
    names.filter((name) => /events|vault|pg_stat/.test(name)),
    ["public.events"],
  );
  const size = database.psql("SELECT sum(pg_total_relation_size(relid)) FROM pg_partition_tree('events')");
  const { kind, rows, size_bytes } = tables["public.events"];
  assert.deepEqual([kind, rows, size_bytes], ["partitioned", 3000, Number(size)]);
  assert.equal(tables["public.fresh"].rows, null);
  assert.equal(tables["public.no_rows"].rows, 0);

  const text = await tools.text("schema");
  assert.match(text, /^public\.events\|\[partitioned\]\|3000\|/m);
  assert.match(text, /^public\.fresh\|table\|unknown\|/m);
  assert.match(text, /lacks SELECT on sales\.customers/);
  assert.match(text, /Row security may hide rows of public\.tenant_rows, sales\.orders/);
});

test("schema shows keys among the columns, composite ones in their own order", async () => {
  const tables = await listed();
  assert.match(
    tables["sales.customers"].columns,
    /^id bigint PK, email varchar\(80\) UNIQUE, joined timestamptz\(0\),/,
  );
  assert.match(tables["sales.orders"].columns, /customer_id bigint FK sales\.customers\(id\),/);
  assert.match(
    tables['"Back Office"."注文"'].columns,
    /; \(r, c\) FK "Back Office"\."v1\.0 ""final"""\(region, code\)$/,
  );
});

test("a pattern is a part of a name, or a whole one with *", async () => {
  const names = async (pattern) => Object.keys(await listed({ pattern }));
  for (const pattern of ["ORDER", "%order%", "sales.o", "*ders"])
    assert.deepEqual(await names(pattern), ["sales.orders"]);
  assert.equal((await names("sales.*")).length, 3);
  assert.deepEqual(await names("no_r"), ["public.no_rows"]);
  for (const pattern of ["%", "\\", "'", "o_ders"])
    assert.match(await tools.text("schema", { pattern }), /No table or view/);
});

test("every table of a large schema is on exactly one page, and the first says what there is", async (t) => {
  const many = server.database(
    "many",
    `CREATE SCHEMA a; CREATE SCHEMA b;
    SELECT format('CREATE TABLE %s.log_%s (%s)', CASE WHEN g % 3 = 0 THEN 'a' ELSE 'b' END, g,
                  (SELECT string_agg(format('%s%s int', repeat('c', 1 + g % 30), i), ', ') FROM generate_series(1, g % 9) i))
    FROM generate_series(1, 300) g \\gexec`,
  );
  const client = await connect(many.url(), { env: { PGSOUNDER_MAX_RESPONSE_BYTES: "6000" } });
  t.after(client.close);
  const seen = [];
  for (let offset = 0; offset !== undefined;) {
    const page = await client.json("schema", { offset });
    if (offset === 0) assert.match(page.notes.join(" "), /300 tables.*b \(200\), a \(100\).*log_\* \(300\).*pattern/);
    seen.push(...records(page, "tables").map((row) => row.table));
    offset = page.next_offset;
  }
  assert.equal(seen.length, 300);
  assert.equal(new Set(seen).size, 300);
  assert.match(await client.text("schema", { offset: 300 }), /past the end/);
  const last = await client.json("find", { pattern: "log_", offset: 299 });
  assert.deepEqual([records(last, "matches").length, last.next_offset], [1, undefined]);
});

test("paging through the schema survives tables that come and go", async (t) => {
  const busy = server.database(
    "busy",
    `SELECT format('CREATE TABLE t%s (id int)', g) FROM generate_series(1, 6) g \\gexec`,
  );
  const client = await connect(busy.url(), { env: { PGSOUNDER_ROW_LIMIT: "2" } });
  t.after(client.close);
  const page = async (args) => records(await client.json("schema", args), "tables").map((row) => row.table.slice(7));
  assert.deepEqual(await page({}), ["t1", "t2"]);
  busy.psql("CREATE TABLE t0 (id int); ALTER TABLE t3 ADD added text");
  assert.deepEqual(await page({ offset: 2 }), ["t3", "t4"]);
  assert.match(await client.text("schema", { offset: 2 }), /added text/);
  assert.deepEqual(await page({}), ["t0", "t1"]);
  busy.psql("DROP TABLE t2, t3");
  assert.deepEqual(await page({ offset: 2 }), ["t4", "t5"]);
  busy.psql("CREATE TABLE u1 (id int); CREATE TABLE u2 (id int)");
  assert.deepEqual(await page({ offset: 5 }), ["u1", "u2"]);
  assert.deepEqual(await page({ offset: 1, pattern: "u*" }), ["u2"]);
});

test("describe gives keys, indexes, checks, triggers and policies", async () => {
  const report = await describe("orders");
  assert.deepEqual(
    records(report, "columns").map((column) => column.key),
    ["PK", "FK", "FK", null, null],
  );
  assert.equal(keyed(report, "columns", "column").total.default, "0");
  assert.match(
    keyed(report, "indexes", "index")["sales.by_note"].definition,
    /\(lower\(note\), total DESC\) INCLUDE \(id\)/,
  );
  assert.deepEqual(
    records(report, "foreign_keys").map((key) => [key.columns, key.on_delete, key.indexed]),
    [
      ["customer_id", "cascade", false],
      ["payer_id", "no action", true],
    ],
  );
  assert.match(keyed(report, "constraints", "constraint").not_negative.definition, /^CHECK \(total >= 0/);
  assert.match(records(report, "triggers")[0].definition, /^BEFORE UPDATE ON sales\.orders/);
  assert.match(records(report, "policies")[0].definition, /^FOR SELECT TO PUBLIC USING \(total < 100/);
  assert.match(report.notes.join(" "), /Row security on sales\.orders may hide rows.*\(payer_id\) is NOT VALID/);
});

test("the fix for an unindexed foreign key runs, and ends the finding", async () => {
  const unindexed = async () => findings(await describe("注文"), "UNINDEXED_FOREIGN_KEY");
  const [finding] = await unindexed();
  database.psql(finding.fix);
  assert.deepEqual(await unindexed(), []);
});

test("describe gives enum labels, domains and who refers to the table, and no secret default", async () => {
  const report = await describe("sales.customers");
  const columns = keyed(report, "columns", "column");
  assert.equal(columns.id.default, "GENERATED ALWAYS AS IDENTITY");
  assert.equal(columns.email.key, "UNIQUE");
  assert.doesNotMatch(JSON.stringify(report), /hunter2/);
  assert.deepEqual(report.tables.types.rows, [
    ["public.mood", "ENUM ('sad', 'fine', 'happy')"],
    ["sales.positive", "integer CHECK (VALUE > 0)"],
  ]);
  assert.deepEqual(
    records(report, "referenced_by").map((key) => key.columns),
    ["customer_id", "payer_id"],
  );
  assert.match(report.notes.join(" "), /lacks SELECT on these columns: joined, api_key/);
  assert.match((await describe("totals")).facts.definition, /^SELECT sum/);
});

test("a table that was loaded after its ANALYZE is not called empty", async (t) => {
  database.psql("SET track_counts = off; INSERT INTO lo_import VALUES (1)");
  t.after(() => database.psql("TRUNCATE lo_import"));
  assert.match(await tools.text("describe", { table: "lo_import" }), /^rows: unknown$/m);
});

test("describe sums a partitioned index, and takes a partition", async () => {
  const report = await describe("events");
  const size = database.psql("SELECT sum(pg_relation_size(relid)) FROM pg_partition_tree('by_kind')");
  assert.equal(records(report, "indexes")[0].size_bytes, Number(size));
  assert.equal(report.facts.partition_key, "RANGE (at)");
  assert.deepEqual(
    records(report, "partitions").map((row) => row.rows),
    [1660, 1340, 0],
  );
  assert.match((await describe("events_2024_a")).facts.partition_of, /^public\.events_2024 FOR VALUES WITH/);
});

test("find searches names and comments, whole names first", async () => {
  const found = async (pattern) =>
    records(await tools.json("find", { pattern }), "matches").map((m) => [m.table, m.column]);
  assert.deepEqual(await found("EMAIL"), [
    ["sales.customers", "email"],
    ['public."User"', "emailAddress"],
  ]);
  assert.deepEqual(await found("e-mail"), [
    ['public."User"', "emailAddress"],
    ["sales.customers", "email"],
  ]);
  for (const pattern of ["email_address", "email address"])
    assert.deepEqual(await found(pattern), [['public."User"', "emailAddress"]]);
  assert.deepEqual(await found("customer e-mail"), [["sales.customers", "email"]]);
  assert.deepEqual(await found("tokenCount"), [['public."User"', "token_count"]]);
  assert.deepEqual(await found("this month"), [['public."User"', "token_count"]]);
  assert.deepEqual(await found("金額"), [['"Back Office"."注文"', "金額"]]);
  assert.deepEqual(await found("events"), [["public.events", null]]);
  assert.deepEqual(await found("orders.tot"), [["sales.orders", "total"]]);
  assert.deepEqual(await found("vault"), []);
});

test("summary counts a partition tree once, and says what it cannot count", async () => {
  const report = await tools.json("summary");
  const [totals] = records(report, "databases");
  assert.deepEqual([totals.tables, totals.views, totals.rows], [15, 3, 3342]);
  assert.equal(records(report, "largest")[0].table, "public.events");
  assert.match(report.notes.join(" "), /leaves out 2 tables whose row count is unknown/);
});

test("sample shows a few rows, and says why it shows fewer", async () => {
  const sample = (table, more) => tools.json("sample", { table, ...more });
  assert.equal((await sample("events")).tables.rows.rows.length, 5);
  assert.equal((await sample("events", { limit: 999 })).tables.rows.rows.length, 50);
  assert.equal(records(await sample("logins"), "rows")[0].p, "<redacted>");
  assert.deepEqual((await sample("customers")).tables.rows.rows, [[1, "a@example.com"]]);
  assert.match((await sample("tenant_rows")).notes[0], /Row security/);
  assert.match((await sample("not_refreshed")).notes[0], /REFRESH MATERIALIZED VIEW/);
});

async function tryEveryRelation(subject, client) {
  const names = subject
    .psql(
      `SET search_path = ''; SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm')
    AND relnamespace::regnamespace::text !~ '^pg_|^information|^closed' AND relname !~ '^pg_stat'`,
    )
    .split("\n");
  assert.ok(names.length > 20);
  for (const table of names) {
    assert.equal((await describe(table, client)).facts.table, table);
    for (const tool of ["sample", "erd"]) await client.text(tool, { table });
  }
}

test("every awkward relation can be described, sampled and drawn", () => tryEveryRelation(database, tools));

test("and so can every relation of pagila", needs("pagila"), async (t) => {
  const films = pagila(server);
  const client = await connect(films.url());
  t.after(client.close);
  await tryEveryRelation(films, client);
  const { facts } = await client.json("erd", { table: "customer", to: "film" });
  assert.equal(films.psql(`SELECT count(*) ${facts.join}`), films.psql("SELECT count(*) FROM rental"));
  assert.match(
    (await listed({ pattern: "payment" }, client))["public.payment"].columns,
    /rental_id integer FK public\.rental/,
  );
});

for (const state of ["held", "queued"]) {
  test(`none of them waits for ACCESS EXCLUSIVE that is ${state}`, async () => {
    const [holder, waiter] = [await database.session(), await database.session()];
    if (state === "queued") await holder.query("BEGIN; LOCK sales.orders IN ACCESS SHARE MODE");
    const locking = waiter.query("BEGIN; LOCK events_2024_a, sales.orders");
    await until(() =>
      database.psql(
        "SELECT 1 FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation = 'sales.orders'::regclass",
      ),
    );

    const leftOut = /for 2 locked tables: .*sales\.orders/;
    assert.match(await tools.text("schema"), leftOut);
    assert.match(await tools.text("summary"), leftOut);
    const report = await describe("orders");
    assert.match(report.notes.join(" "), /1 locked table: sales\.orders.*triggers and policies are left out/);
    assert.equal(records(report, "columns").length, 5);
    assert.equal(keyed(report, "indexes", "index")["sales.by_note"].definition, "btree (..., total DESC)");
    assert.equal((await describe("events")).facts.rows, 3000);
    assert.match((await describe("totals")).notes[0], /view definition.*left out/);
    for (const table of ["customers", "events_2024_a"]) await describe(table);
    await tools.text("erd");
    await tools.text("find", { pattern: "total" });
    await holder.end();
    await locking;
    await waiter.end();
    assert.doesNotMatch(fs.readFileSync(server.log, "utf8"), /lock timeout/);
  });
}
