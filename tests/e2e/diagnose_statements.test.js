// The application logs in as app; pgsounder as a role that may monitor and read.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { countersOf } from "./support/faults.js";
import { connect, findings, records } from "./support/pgsounder.js";
import { hasExtension, hasJit, major, Server } from "./support/postgres.js";

let server, database, tools;
const asApp = (sql) => database.psql(sql, { user: "app" });
const rows = (count, columns) => `SELECT ${columns} FROM generate_series(1, ${count}) g`;
const items = (count) => rows(count, "g AS id, g % 1000 AS owner, md5(g::text) AS note");
const diagnose = (seconds = 0) => tools.json("diagnose", { focus: "workload", seconds });
const codes = (report) => findings(report).map(({ code }) => code);
const top = async () => records(await tools.json("top_slow_queries"), "statements");

/** Makes these the only recorded statements, and waits until the tables' counters have them too. */
async function record(sql, times = 1) {
  database.psql("SELECT pg_stat_statements_reset()");
  asApp(`${sql};\n`.repeat(times));
  await countersOf(server, "app");
}

/** diagnose, while the application repeats the statement. */
async function diagnoseUnder(sql) {
  const session = await database.session("app");
  let report;
  const watching = diagnose(0.5).then((answer) => (report = answer));
  while (!report) await Promise.race([session.query(sql), watching]);
  await session.end();
  return report;
}

before(async () => {
  server = await Server.start({ settings: { autovacuum: "off", max_parallel_workers_per_gather: 0 } });
  database = server.database(
    "app",
    `CREATE EXTENSION pg_stat_statements; ${hasExtension("hypopg") ? "CREATE EXTENSION hypopg;" : ""}
     CREATE ROLE app LOGIN; CREATE ROLE sounder LOGIN IN ROLE pg_monitor;
     GRANT CREATE ON DATABASE app TO app; GRANT CREATE ON SCHEMA public TO app;
     ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT SELECT ON TABLES TO sounder;
     ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT USAGE ON SCHEMAS TO sounder;`,
  );
  asApp(`CREATE TABLE items AS ${items(40000)}; CREATE SCHEMA shop; CREATE TABLE shop.items AS ${items(30000)}; ANALYZE`);
  tools = await connect(database.url("sounder"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("a statement is planned with its role's path and settings", async (t) => {
  t.after(() => database.psql("ALTER ROLE app IN DATABASE app RESET ALL; GRANT USAGE ON SCHEMA shop TO sounder"));
  database.psql(`ALTER ROLE app IN DATABASE app SET search_path = shop, public;
    ALTER ROLE app IN DATABASE app SET enable_hashagg = off`);
  await record("SELECT * FROM items WHERE note = 'x'", 10);
  assert.match(findings(await diagnose(), "MISSING_INDEX")[0].fix, /ON shop\.items .*\(note\)/);

  const sql = "SELECT owner FROM items GROUP BY owner";
  assert.match(await tools.text("explain_query", { sql }), /public\.items[^]*HashAggregate/);
  const asTheRole = await tools.text("explain_query", { sql, role: "app", analyze: true });
  assert.match(asTheRole, /settings of app: enable_hashagg = off[^]*Seq Scan on shop\.items/);
  assert.doesNotMatch(asTheRole, /HashAggregate/);
  assert.match(await tools.text("explain_query", { sql, search_path: `'nowhere', SHOP` }), /on shop\.items/);
  assert.match(await tools.text("explain_query", { sql }), /public\.items[^]*HashAggregate/);
  assert.match(await tools.error("explain_query", { sql, role: "nobody" }), /no role nobody/);

  database.psql("REVOKE USAGE ON SCHEMA shop FROM sounder");
  assert.match(await tools.error("explain_query", { sql, role: "app" }), /GRANT USAGE ON SCHEMA shop TO sounder/);
  assert.deepEqual(findings(await diagnose(), "MISSING_INDEX"), []);
});

test("tenants' copies are one statement, advised for the tenant that needs it most", async () => {
  const tenants = ["t1", "t2", "t3", "t4"];
  asApp(`CREATE TABLE public.invoices AS ${items(0)};
    ${tenants.map((t) => `CREATE SCHEMA ${t}; CREATE TABLE ${t}.invoices AS ${items(t === "t3" ? 30000 : 500)};`).join("")} ANALYZE`);
  for (const statement of [
    (t) => `SET search_path = ${t}; SELECT * FROM invoices WHERE owner = 7`,
    (t) => `SELECT * FROM ${t}.invoices WHERE owner = 7`,
  ]) {
    database.psql("SELECT pg_stat_reset()");
    await record(tenants.map(statement).join(";"), 10);
    assert.equal((await top())[0].calls, 40);
    const [{ fix, message }] = findings(await diagnose(), "MISSING_INDEX");
    assert.match(fix, /ON t3\.invoices .*\(owner\)/);
    assert.match(message, /same index in t\d, t\d, t\d,/);
  }
});

test("of two tables with one name, the one that was read gets the index", async () => {
  asApp(`CREATE TABLE t1.carts AS ${items(300)}; CREATE TABLE t2.carts AS ${items(30000)}; ANALYZE t1.carts, t2.carts`);
  await record(`SELECT * FROM t1.carts WHERE owner = 1; ${"SELECT * FROM t2.carts WHERE owner = 1;".repeat(20)}`);
  assert.match(findings(await diagnose(), "MISSING_INDEX")[0].fix, /ON t2\.carts/);
});

test("lists of any length are one statement, with the tags of its comment", async () => {
  const lists = Array.from({ length: 20 }, (_, n) => Array.from({ length: n + 2 }, (_, i) => i).join());
  const tag = "/*controller='items',action='index',user='ada%40x.com'*/";
  await record(lists.map((list) => `SELECT * FROM items WHERE id IN (${list}) ${tag}`).join(";"));
  const [statement] = await top();
  assert.deepEqual([statement.calls, statement.tags], [20, "controller=items action=index"]);
  assert.match(findings(await diagnose())[0].message, /20 calls.*Tags: controller=items action=index\./);
});

test("what runs now leads, and what was cured is no longer reported", async () => {
  await record("SELECT count(DISTINCT note || id) FROM items", 4);
  const lookup = "SELECT * FROM items WHERE owner = 5";
  const [now, past] = findings(await diagnoseUnder(lookup));
  assert.deepEqual([now.code, now.severity], ["MISSING_INDEX", "high"]);
  assert.match(now.message, /of database time now/);
  assert.match(past.message, /since the reset \(none now\).*count\(DISTINCT/);
  assert.notEqual(past.severity, "high");

  database.psql(now.fix);
  const aboutLookup = (report) =>
    findings(report).filter(({ message, severity }) => severity !== "low" && message.includes("owner ="));
  assert.deepEqual(aboutLookup(await diagnoseUnder(lookup)), []);
  asApp("DROP INDEX items_owner_idx");
});

test("row security that keeps a condition from its index is named", async () => {
  asApp(`CREATE TABLE accounts AS ${rows(30000, "g % 2 AS tenant, 'U' || g AS email, g AS code")};
    CREATE INDEX by_email ON accounts (lower(email)); ANALYZE accounts;
    ALTER TABLE accounts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own ON accounts TO app USING (tenant = 1)`);
  await record("SELECT * FROM accounts WHERE lower(email) = 'u77'", 10);
  const report = await diagnose();
  assert.deepEqual(codes(report), ["POLICY_BLOCKS_INDEX"]);
  assert.match(findings(report)[0].message, /public\.by_email: lower\(\) is not leakproof/);
  const { queryid } = (await top())[0];
  assert.match(await tools.text("explain_query", { queryid }), /Row security on public\.accounts treats app otherwise/);
  const typed = { sql: "SELECT * FROM accounts WHERE lower(email) = 'x'", role: "app" };
  for (const args of [{ queryid }, typed])
    assert.equal(codes(await tools.json("explain_query", args))[0], "POLICY_BLOCKS_INDEX");

  await record("SELECT lower(email) FROM accounts WHERE code = 77", 10);
  const other = await diagnose();
  assert.ok(!codes(other).includes("POLICY_BLOCKS_INDEX"));
  assert.doesNotMatch(JSON.stringify(other), /checked with hypopg/);

  asApp("ALTER TABLE accounts ADD lowered text GENERATED ALWAYS AS (lower(email)) STORED; CREATE INDEX ON accounts (lowered); ANALYZE accounts");
  await record("SELECT * FROM accounts WHERE lowered = 'u77'", 9);
  assert.deepEqual(codes(await diagnose()), []);
});

test("TOAST is blamed only where the wide column is used", async () => {
  const body = "(SELECT string_agg(md5(g::text || i), '') FROM generate_series(1, 400) i) AS body";
  asApp(`CREATE TABLE docs AS ${rows(200, `g AS id, 't' || g AS title, ${body}`)}; ANALYZE docs`);
  await record("SELECT id FROM docs WHERE body LIKE '%zz%'", 12);
  assert.match(findings(await diagnose(), "TOAST_HEAVY")[0].message, /public\.docs\.body takes 1\d kB a row/);
  assert.deepEqual(codes(await tools.json("explain_query", { queryid: (await top())[0].queryid })), ["TOAST_HEAVY"]);
  const measured = async (sql) => codes(await tools.json("explain_query", { sql, analyze: true }));
  assert.deepEqual(await measured("SELECT * FROM docs"), ["TOAST_HEAVY"]);
  assert.deepEqual(await measured("SELECT id, length(body) FROM docs"), []);
  await record("SELECT d.title FROM docs d JOIN items i ON i.id % 200 = d.id ORDER BY i.note LIMIT 1", 10);
  assert.ok(!codes(await diagnose()).includes("TOAST_HEAVY"));
});

test("a prepared statement whose plan suits most values and not all is unstable", async () => {
  asApp(`CREATE TABLE events AS ${rows(100000, "g AS id, CASE WHEN g <= 5 THEN 99 ELSE g % 4 END AS tenant, md5(g::text)")};
    ALTER TABLE events ADD PRIMARY KEY (id); CREATE INDEX ON events (tenant); ANALYZE events`);
  const calls = (mode) => `SET plan_cache_mode = ${mode};
    PREPARE newest(int) AS SELECT * FROM events WHERE tenant = $1 ORDER BY id DESC LIMIT 10;
    ${`${"EXECUTE newest(1);".repeat(9)} EXECUTE newest(99);`.repeat(5)}`;
  await record(calls("force_generic_plan"));
  const [first] = findings(await diagnose());
  assert.match(`${first.code} ${first.fix ?? first.message}`, /UNSTABLE_PLAN .*walks events_pkey|MISSING_INDEX .*tenant, id/);
  await record(calls("force_custom_plan"));
  assert.ok(!codes(await diagnose()).includes("UNSTABLE_PLAN"));
});

test("JIT that takes the time is named, and its fix ends it", { skip: major < 15 || !hasJit }, async (t) => {
  t.after(() => database.psql("ALTER ROLE app IN DATABASE app RESET ALL"));
  const sql = `SET jit_above_cost = 0; SET jit_optimize_above_cost = 0; SET jit_inline_above_cost = 0;
    SELECT sum(id), max(title) FROM docs WHERE id % 7 = 1`;
  await record(sql, 2);
  const [finding] = findings(await diagnose());
  assert.equal(finding.code, "JIT_OVERHEAD");
  assert.ok((await top())[0].jit_ms > 0);
  database.psql(finding.fix);
  await record(sql, 2);
  assert.ok(!codes(await diagnose()).includes("JIT_OVERHEAD"));
});

test("planning is timed where the server does not count it, unless values would prune", async () => {
  asApp(`CREATE TABLE readings (id int, at date) PARTITION BY LIST (id); CREATE INDEX ON readings (at);
    SELECT format('CREATE TABLE readings_%s PARTITION OF readings FOR VALUES IN (%s)', n, n) FROM generate_series(1, 200) n \\gexec`);
  await record("SELECT * FROM readings WHERE at = '2020-01-01' AND (SELECT false)", 20);
  assert.match(findings(await diagnose(), "PLANNING_DOMINATES")[0].message, /Unless it is prepared/);
  await record("SELECT * FROM readings WHERE id = 1", 20);
  assert.ok(!codes(await diagnose()).includes("PLANNING_DOMINATES"));
});

test("a write's time is followed into its triggers and its foreign keys", async () => {
  asApp(`CREATE TABLE owners AS ${rows(1100, "g - 1 AS id, '' AS name")}; ALTER TABLE owners ADD PRIMARY KEY (id);
    CREATE TABLE pets AS ${items(30000)}; ALTER TABLE pets ADD FOREIGN KEY (owner) REFERENCES owners; ANALYZE owners, pets;
    CREATE FUNCTION recount() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.name := (SELECT count(*) FROM pets WHERE note = NEW.name); RETURN NEW; END';
    CREATE TRIGGER recount BEFORE UPDATE ON owners FOR EACH ROW EXECUTE FUNCTION recount()`);
  await record("UPDATE owners SET name = 'x' WHERE id = 1", 10);
  assert.match(findings(await diagnose())[0].message, /trigger function public\.recount|inside public\.recount/);
  await record("BEGIN; DELETE FROM owners WHERE id = 1050; ROLLBACK", 10);
  const [{ message, fix }] = findings(await diagnose());
  assert.match(message, /Its time goes to the check of a foreign key in public\.pets/);
  assert.match(fix, /ON public\.pets .*\(owner\)/);
});

test("diagnose leaves no error in the server's log", async () => {
  asApp(`CREATE FUNCTION owned(wanted int) RETURNS bigint LANGUAGE plpgsql STABLE
    AS 'BEGIN RETURN (SELECT count(*) FROM items WHERE owner = wanted); END'; CREATE SEQUENCE numbers`);
  await record(
    `SELECT owned(3); SELECT nextval('numbers'); CREATE TEMP TABLE gone AS SELECT 1 AS a; SELECT * FROM gone; DROP TABLE gone;
     SELECT owner % 3, sum(CASE WHEN id > 1 THEN 1 ELSE 0 END) FROM items WHERE id = ANY (ARRAY[1, 2]) GROUP BY owner % 3`,
    5,
  );
  const logged = fs.statSync(server.log).size;
  assert.match(JSON.stringify(findings(await diagnose(), "MISSING_INDEX")), /inside public\.owned/);
  assert.doesNotMatch(fs.readFileSync(server.log).subarray(logged).toString(), /ERROR/);
});

test("a text in another encoding costs the texts, not the figures", async () => {
  await record("SELECT count(*) FROM items", 3);
  const raw = server.database("raw", "", "ENCODING SQL_ASCII TEMPLATE template0");
  raw.psql(Buffer.from('SET client_encoding = SQL_ASCII;\nSELECT now() AS "caf\xe9";', "latin1"));
  const report = await tools.json("top_slow_queries", { orderBy: "io", limit: 50 });
  assert.ok(records(report, "statements").some(({ calls, rows }) => calls === 3 && rows === 3));
  const [, oid] = /raw \(SQL_ASCII, oid (\d+)\)/.exec(report.notes.join());
  assert.match(records(await diagnose(), "checks")[0].reason, /cannot be converted/);
  database.psql(`SELECT pg_stat_statements_reset(0, ${oid}, 0)`);
  assert.match(await tools.text("top_slow_queries", { limit: 50 }), /SELECT count\(\*\) FROM items/);
});

test("a full pg_stat_statements is reported, and one that is nearly full is not made to evict", { skip: major < 14 }, async () => {
  server.admin.psql("ALTER SYSTEM SET pg_stat_statements.max = 300");
  await server.restart();
  const distinct = (count) => Array.from({ length: count }, (_, n) => `SELECT count(*) FROM items WHERE id = 1${" + owner".repeat(n % 12)}${" - id".repeat(n / 12)} AND false`);
  await record(distinct(190).join(";"));
  assert.ok(!codes(await diagnose()).includes("STATEMENTS_EVICTED"));
  assert.equal(database.psql("SELECT dealloc FROM pg_stat_statements_info"), "0");
  await record(distinct(360).join(";"));
  assert.match(findings(await diagnose(), "STATEMENTS_EVICTED")[0].message, /\(300 entries\) has run full/);
});
