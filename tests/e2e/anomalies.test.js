import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { awkward, needs, pagila } from "./support/fixtures.js";
import { connect, findings } from "./support/pgsounder.js";
import { pgbin, root, Server } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  server = await Server.start();
  database = server.database("planted", fs.readFileSync(`${root}/tests/cases/dirty-data.sql`));
  tools = await connect(database.url(), {
    env: { PGSOUNDER_ROW_LIMIT: "5000", PGSOUNDER_MAX_RESPONSE_BYTES: "2000000" },
  });
});
after(async () => {
  await tools.close();
  await server.stop();
});

const listed = (report) =>
  findings(report)
    .map(({ code, object, count }) => `${code} ${object} ${count}`)
    .sort();

async function assertEvidence(report, client = tools) {
  for (const { sql, count } of findings(report))
    assert.equal((await client.json("query", { sql })).tables.rows.rows.length, count, sql);
}

async function anomaliesOf(url, args, env) {
  const client = await connect(url, { env });
  try {
    return await client.json("anomalies", args);
  } finally {
    await client.close();
  }
}

test("finds each planted fault and nothing else, and its sql returns its count", async () => {
  const report = await tools.json("anomalies");
  assert.deepEqual(listed(report), [
    "DATE_ORDER dirty.orders.trial_end 6",
    "FUTURE_DATES dirty.orders.paid_at 2",
    "HIGH_NULL_RATE dirty.customers.fax 900",
    "INCONSISTENT_SPELLING dirty.customers.place 40",
    "ORPHAN_ROWS dirty.notes.author 1",
    "ORPHAN_ROWS dirty.orders 1",
    "ORPHAN_ROWS dirty.orders.buyer 4",
    "ORPHAN_ROWS dirty.orders.customer_id 5",
    "OUTLIERS dirty.orders.total 3",
    'PLACEHOLDER_VALUES dirty.customers."birthDate" 25',
    "PLACEHOLDER_VALUES dirty.customers.company 28",
    "PLACEHOLDER_VALUES dirty.orders.paid_at 1",
    "POSSIBLE_DUPLICATES dirty.customers.email 6",
    "SINGLE_VALUE dirty.customers.channel 1000",
    "UNEXPECTED_NEGATIVE dirty.orders.fee 1",
    "UNEXPECTED_NEGATIVE dirty.orders.quantity 8",
  ]);
  await assertEvidence(report);
  assert.doesNotMatch(JSON.stringify(report), /hunter/i);
  assert.deepEqual(
    listed(await tools.json("anomalies", { table: "orders" })),
    listed(report).filter((line) => line.includes(".orders")),
  );
});

test("one table is checked against the parents that its names suggest, in any schema", async () => {
  database.psql(`CREATE SCHEMA far; CREATE SCHEMA near;
    CREATE TABLE far."ProductCategories" AS SELECT g AS id FROM generate_series(1, 9) g;
    CREATE TABLE far.people AS SELECT g AS person_id FROM generate_series(1, 9) g;
    CREATE TABLE near.goods AS SELECT g % 10 AS main_product_category_id, g % 11 AS "personId" FROM generate_series(1, 30) g`);
  assert.deepEqual(listed(await tools.json("anomalies", { table: "goods" })), [
    'ORPHAN_ROWS near.goods."personId" 4',
    "ORPHAN_ROWS near.goods.main_product_category_id 3",
  ]);
  database.psql("DROP SCHEMA far, near CASCADE");
});

test("says so when nothing is wrong", async () => {
  assert.match(await tools.text("anomalies", { table: "contracts" }), /No anomalies found/);
});

test("finds single faults among more values than it can keep", async () => {
  database.psql(`CREATE TABLE wide_range AS
    SELECT CASE g WHEN 140001 THEN 'sku-5' WHEN 140003 THEN 'n/a' ELSE 'sku-' || g END AS sku,
           CASE g WHEN 70001 THEN 1e7 ELSE random() * 100 END AS weight,
           CASE g WHEN 70003 THEN '1970-01-01' ELSE timestamp '2024-01-01' + g * interval '1 minute' END AS seen
    FROM generate_series(1, 150000) g; ANALYZE wide_range`);
  const report = await tools.json("anomalies", { table: "wide_range" });
  assert.deepEqual(listed(report), [
    "OUTLIERS public.wide_range.weight 1",
    "PLACEHOLDER_VALUES public.wide_range.seen 1",
    "PLACEHOLDER_VALUES public.wide_range.sku 1",
    "POSSIBLE_DUPLICATES public.wide_range.sku 2",
  ]);
  await assertEvidence(report);
});

test("sql can be copied from the text reply, whatever the values hold", async () => {
  database.psql(String.raw`CREATE TABLE pasted AS
    SELECT CASE WHEN g <= 3 THEN E'it''s a\\b\r\n' ELSE E'it''s a\\b' END AS v FROM generate_series(1, 20) g`);
  const [, sql] = /^ {2}sql: (.*)$/m.exec(await tools.text("anomalies", { table: "pasted" }));
  await assertEvidence({ findings: [{ sql, count: 3 }] });
});

test("in a sample, of a table or a view, sql still returns count", async () => {
  database.psql("CREATE VIEW people AS SELECT * FROM dirty.customers");
  for (const table of ["orders", "people"]) {
    const report = await anomaliesOf(database.url(), { table }, { PGSOUNDER_MAX_PROFILE_ROWS: "800" });
    assert.equal(report.facts.sampled, true);
    assert.ok(findings(report).length >= 3);
    await assertEvidence(report);
  }
});

test("hidden parents are no orphans, and one closed table does not lose the rest", async () => {
  database.psql(`CREATE ROLE reader LOGIN; GRANT USAGE ON SCHEMA dirty TO reader;
    GRANT SELECT ON dirty.customers TO reader; GRANT SELECT (id, buyer, quantity) ON dirty.orders TO reader;
    ALTER TABLE dirty.customers ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON dirty.customers USING (id < 3)`);
  const report = await anomaliesOf(database.url("reader"));
  assert.deepEqual(listed(report), ["UNEXPECTED_NEGATIVE dirty.orders.quantity 8"]);
  assert.match(report.findings[0].sql, /^SELECT id, buyer, quantity FROM/);
  assert.match(report.notes.join("\n"), /References to dirty.customers were not checked[^]*Not checked: .*dirty.notes/);
});

test("when time runs out it keeps its findings and names the tables left", async () => {
  const holder = await database.session();
  await holder.query("BEGIN; LOCK dirty.orders");
  const report = await anomaliesOf(database.url(), {}, { PGSOUNDER_QUERY_TIMEOUT: "2", PGSOUNDER_LOCK_TIMEOUT: "60" });
  await holder.end();
  assert.match(report.notes.join("\n"), /time ran out: ORPHAN|Time ran out before these tables.*dirty\.orders/);
  assert.ok(listed(report).includes("ORPHAN_ROWS dirty.notes.author 1"));
});

test("works on every awkward relation", async () => {
  const source = awkward(server);
  const client = await connect(source.url());
  const report = await client.json("anomalies");
  assert.equal(report.notes, undefined);
  assert.deepEqual(new Set(findings(report).map((finding) => finding.code)), new Set(["SINGLE_VALUE"]));
  await assertEvidence(report, client);
  for (const table of ["logins", "events_2024", "events_2024_a", "no_columns", "pg_catalog.pg_am"])
    assert.match(await client.text("anomalies", { table }), /No anomalies/);
  await client.close();
});

const serious = (report) =>
  listed({ findings: findings(report).filter(({ severity }) => ["high", "medium"].includes(severity)) });

test("is quiet on pagila, but for the one username that it has twice", needs("pagila"), async () => {
  assert.deepEqual(serious(await anomaliesOf(pagila(server).url())), ["POSSIBLE_DUPLICATES public.staff.username 2"]);
});

test("is quiet on pgbench", async () => {
  const url = server.database("bench").url();
  for (const flags of [["-i"], ["-t", "300", "--random-seed=1"]])
    execFileSync(`${pgbin}/pgbench`, [...flags, url], { stdio: "pipe" });
  assert.deepEqual(serious(await anomaliesOf(url)), []);
});

test("a role that may read nothing is not told that the data is clean", async () => {
  const closed = server.database(
    "closed",
    "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE ROLE outsider LOGIN",
  );
  const client = await connect(closed.url("outsider"));
  const report = await client.json("anomalies").finally(client.close);
  assert.deepEqual(report.notes, [
    "Not checked: public.a; public.b. This role lacks SELECT there; health gives the GRANT.",
  ]);
  assert.equal(report.facts.tables_checked, 0);
});
