// What diagnose says of an expensive statement that no index cures, and of costs that no statement shows.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { countersOf, checkOf } from "./support/faults.js";
import { connect, findings } from "./support/pgsounder.js";
import { major, Server, until } from "./support/postgres.js";

let server, database, tools;
const diagnose = (focus) => tools.json("diagnose", { focus, seconds: 0 });
const settled = () => countersOf(server, "app");
const asApp = (sql) => (database.psql(sql, { user: "app" }), settled());

async function diagnoseAfter(sql, times = 10) {
  database.psql("SELECT pg_stat_statements_reset()");
  await asApp(`${sql};\n`.repeat(times));
  return diagnose();
}
const expensive = async (sql, times) => findings(await diagnoseAfter(sql, times), "EXPENSIVE_STATEMENT")[0];

before(async () => {
  server = await Server.start({ settings: { autovacuum: "off", max_parallel_workers_per_gather: 0 } });
  database = server.database(
    "app",
    `CREATE EXTENSION pg_stat_statements; CREATE ROLE app LOGIN; CREATE ROLE sounder LOGIN IN ROLE pg_monitor;
     GRANT CREATE ON SCHEMA public TO app; ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT SELECT ON TABLES TO sounder;`,
  );
  await asApp(`CREATE TABLE posts AS SELECT g AS id, g % 900 AS owner, ARRAY['t' || g % 3000] AS tags,
    now() - g * interval '10 min' AS at FROM generate_series(1, 40000) g; CREATE INDEX posts_tags ON posts USING gin (tags)`);
  await asApp("ANALYZE posts");
  tools = await connect(database.url("sounder"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("a form that reads the whole table is named, and the index that it misses is not called unused", async () => {
  const report = await diagnoseAfter("SELECT id FROM posts WHERE 't7' = ANY (tags)");
  assert.match(findings(report, "EXPENSIVE_STATEMENT")[0].message, /posts\.tags @> ARRAY/);
  assert.deepEqual(findings(report, "UNUSED_INDEX"), []);
  assert.match((await expensive("SELECT * FROM posts ORDER BY random() LIMIT 1")).message, /TABLESAMPLE/);
  assert.match((await expensive("SELECT count(*) FROM posts")).message, /reltuples/);
  assert.match((await expensive("SELECT * FROM posts WHERE 5 IS NULL OR owner = 5")).message, /optional filter/);
  assert.match((await expensive("SELECT id FROM posts WHERE to_char(at, 'YYYY') = '1999'")).message, /to_char\(\) keeps.*index on at/);
  assert.doesNotMatch((await expensive("SELECT count(*) FROM posts GROUP BY owner")).message, /reltuples/);
});

test("a value that the advisor assumes leaves no ERROR in the log", async () => {
  const logged = fs.statSync(server.log).size;
  const report = await diagnoseAfter(`SELECT count(*) FROM posts WHERE at > current_date - 3 AND owner = 7;
    SELECT max(id) FROM posts WHERE at > now() - 3 * interval '1 day' AND owner = 7`);
  assert.match(findings(report, "MISSING_INDEX")[0].fix, /owner/);
  assert.doesNotMatch(fs.readFileSync(server.log).subarray(logged).toString(), /ERROR/);
});

test("a write of many rows is not taken for a bad plan, and a single load is low", async () => {
  await asApp("CREATE TABLE flags AS SELECT g AS id, 0 AS n FROM generate_series(1, 3000) g; CREATE INDEX ON flags (id); ANALYZE flags");
  assert.match((await expensive("UPDATE flags SET n = n")).message, /writes 3,000 rows.*IS DISTINCT FROM/);
  const load = await expensive("INSERT INTO flags SELECT g, 0 FROM generate_series(1, 3000) g, pg_sleep(1)", 1);
  assert.equal(load.severity, "low");
  assert.doesNotMatch(load.message, /inside a function/);
});

test("a slow join names the table whose statistics are old, until it is analyzed", async () => {
  await asApp("CREATE TABLE batch AS SELECT g AS id FROM generate_series(1, 100) g; ANALYZE batch");
  await asApp("INSERT INTO batch SELECT generate_series(101, 20000)");
  const join = "SELECT sum(owner) FROM posts JOIN batch USING (id)";
  assert.match((await expensive(join)).message, /fresh statistics of public\.batch/);
  await asApp("ANALYZE batch");
  assert.doesNotMatch((await expensive(join)).message, /fresh statistics/);
});

test("rows deleted just before a VACUUM are not dead, and bloat that scans read is medium", async () => {
  await asApp("CREATE TABLE outbox AS SELECT g AS id, repeat('x', 1000) AS body FROM generate_series(1, 14000) g");
  await asApp("DELETE FROM outbox WHERE id % 100 <> 0; VACUUM ANALYZE outbox");
  const found = async (code) => findings(await diagnose("outbox"), code);
  assert.deepEqual(await found("DEAD_TUPLES"), []);
  assert.equal((await found("TABLE_BLOAT"))[0].severity, "low");
  await asApp("SELECT max(id) FROM outbox;".repeat(100));
  await until(async () => (await found("TABLE_BLOAT"))[0].severity === "medium");
});

test("a lock queue behind a refresh names the form that does not block", async () => {
  await asApp("CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n");
  const [holder, reader] = [await database.session("app"), await database.session("app")];
  await holder.query("BEGIN");
  await holder.query("REFRESH MATERIALIZED VIEW totals");
  const reading = reader.query("TABLE totals");
  await until(async () => /Next time, REFRESH MATERIALIZED VIEW CONCURRENTLY/.test(JSON.stringify(await diagnose("BLOCKED_SESSIONS"))));
  await holder.end();
  await reading;
  await reader.end();
});

test("CONNECTION_CHURN while each request connects anew", async () => {
  const quiet = await diagnose("CONNECTION_CHURN");
  assert.equal(checkOf(quiet, "CONNECTION_CHURN").status, major < 14 ? "skipped" : "ok");
  if (major < 14) return;
  let isDone = false;
  const clients = Array.from({ length: 4 }, async () => {
    while (!isDone) {
      const session = await database.session("app");
      await session.query("SELECT pg_sleep(0.02)");
      await session.end();
    }
  });
  const seen = async () => findings(await tools.json("diagnose", { focus: "CONNECTION_CHURN", seconds: 2 }))[0];
  await until(async () => /times a second just now.*pool/.test((await seen())?.message)).finally(() => (isDone = true));
  await Promise.all(clients);
});

test("a database with many faults gets under 8,000 characters, and still every code", async () => {
  const faulty = (n) => `CREATE TABLE a_table_with_many_faults_${n} (id serial, parent bigint UNIQUE, child int REFERENCES a_table_with_many_faults_${n} (parent));
    SELECT setval('a_table_with_many_faults_${n}_id_seq', 2100000000); CREATE POLICY p ON a_table_with_many_faults_${n} USING (true);`;
  database.psql(`${Array.from({ length: 9 }, (_, n) => faulty(n)).join("")} CREATE PUBLICATION everything FOR ALL TABLES`);
  const text = await tools.text("diagnose", { seconds: 0 });
  assert.ok(text.length < 8000, `${text.length} characters`);
  assert.match(text, /POLICY_WITHOUT_RLS: 9 not shown: .*focus POLICY_WITHOUT_RLS/);
  assert.equal(findings(await diagnose("POLICY_WITHOUT_RLS")).length, 9);
});
