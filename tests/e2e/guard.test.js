import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward, cases, needs, publicData, readLines } from "./support/fixtures.js";
import { connect } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

// Everything here runs as a superuser, whom no grant holds back.
let server, database, tools;
before(async () => {
  server = await Server.start();
  database = awkward(server);
  database.psql(`
    CREATE FUNCTION level_two() RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM resets_statistics(); END';
    CREATE FUNCTION "Level Three"() RETURNS void LANGUAGE sql STABLE AS 'SELECT public.level_two ()';
    CREATE FUNCTION level_four() RETURNS void LANGUAGE sql AS 'SELECT "Level Three"()';
    CREATE FUNCTION dynamic() RETURNS void LANGUAGE plpgsql AS $$BEGIN EXECUTE 'SELECT PG_SLEEP(0)'; END$$;
    CREATE FUNCTION by_attribute() RETURNS void LANGUAGE sql AS 'SELECT (0::float8).pg_sleep';
    CREATE FUNCTION by_default(n bigint DEFAULT txid_current()) RETURNS bigint LANGUAGE sql AS 'SELECT n';
    CREATE FUNCTION definer() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
    CREATE FUNCTION stable_definer() RETURNS int LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT 1';
    CREATE FUNCTION recurs(n int) RETURNS int LANGUAGE plpgsql
      AS 'BEGIN RETURN CASE WHEN n > 0 THEN recurs(n - 1) ELSE 0 END; END';
    CREATE FUNCTION reads_namesake() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.lo_import';
    CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql AS 'SELECT pg_sleep(0); SELECT 1';
    CREATE AGGREGATE sleepy(int) (sfunc = step, stype = int);
    CREATE VIEW takes_lock AS SELECT pg_advisory_lock(7)::text;
    CREATE VIEW takes_xid AS SELECT txid_current();
    CREATE VIEW changes_setting AS SELECT set_config('standard_conforming_strings', 'off', false);
    ALTER DATABASE awkward SET standard_conforming_strings = off`);
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("every case gets its verdict", async () => {
  for (const { verdict, sql } of cases("guard")) await tools[verdict === "accept" ? "text" : "error"]("query", { sql });
  assert.equal(database.psql("SELECT count(*) FROM no_rows; SELECT is_called FROM counter"), "0\nf");
});

test("a refusal is pgsounder's own, not a chance failure on the server", async () => {
  for (const { sql } of cases("guard").filter(({ verdict }) => verdict === "refuse"))
    assert.match(await tools.error("query", { sql }), /Refused|Cannot read the SQL|no statement|read-only/, sql);
});

test("the function rule follows calls to any depth", async () => {
  for (const [sql, culprit] of [
    ["SELECT level_four()", "pg_stat_reset"],
    ["SELECT dynamic()", "pg_sleep"],
    ["SELECT by_attribute()", "pg_sleep"],
    ["SELECT by_default()", "txid_current"],
    ["SELECT definer()", "definer"],
    ["SELECT sleepy(1)", "pg_sleep"],
    ["SELECT table_to_xml('no_rows', true, true, '')", "table_to_xml"],
    ["SELECT public.lo_import FROM unnest(ARRAY['PG_VERSION']) public", "lo_import"],
    ["SELECT 1 FROM unnest(ARRAY[0.0]) x WHERE 'a' IS DISTINCT FROM x.pg_sleep::text", "pg_sleep"],
    ["SELECT substring('a' FROM x.pg_cancel_backend::int) FROM unnest(ARRAY[0]) x", "pg_cancel_backend"],
    ["EXPLAIN SELECT pg_sleep(0)", "pg_sleep"],
  ])
    assert.match(await tools.error("query", { sql }), new RegExp(`^Refused: ${culprit}\\(\\)`), sql);
  for (const sql of [
    "SELECT stable_definer()",
    "SELECT recurs(3)",
    "SELECT reads_namesake()",
    "SELECT public.lo_import.id FROM no_rows n JOIN public.lo_import ON true, ONLY public.lo_import l",
  ])
    await tools.text("query", { sql });
});

test("a function that is replaced is judged by its new body", async () => {
  database.psql("CREATE FUNCTION fickle() RETURNS int LANGUAGE sql AS 'SELECT 1'");
  await tools.text("query", { sql: "SELECT fickle()" });
  database.psql("CREATE OR REPLACE FUNCTION fickle() RETURNS int LANGUAGE sql AS 'SELECT pg_sleep(0); SELECT 1'");
  assert.match(await tools.error("query", { sql: "SELECT fickle()" }), /pg_sleep/);
});

test("allow_functions and deny_functions make exceptions", async () => {
  const env = { PGSOUNDER_ALLOW_FUNCTIONS: "pg_sleep,definer", PGSOUNDER_DENY_FUNCTIONS: "stable_double" };
  const other = await connect(database.url(), { env });
  await other.text("query", { sql: "SELECT pg_sleep(0), definer(), dynamic()" });
  assert.match(await other.error("query", { sql: "SELECT stable_double(1)" }), /Refused: stable_double/);
  await other.close();
});

test("what a view does ends with the call", async () => {
  await tools.text("query", { sql: "TABLE takes_lock" });
  assert.equal(database.psql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0");
  assert.match(await tools.error("query", { sql: "TABLE takes_xid" }), /tried to write/);
  await tools.text("query", { sql: "TABLE changes_setting" });
  const sql = `SELECT 'a\\', current_setting('transaction_read_only'), current_setting('default_transaction_read_only'),
    current_setting('lock_timeout'), current_setting('statement_timeout') <> '0'`;
  assert.deepEqual((await tools.json("query", { sql })).tables.rows.rows, [["a\\", "on", "on", "2s", true]]);
});

test("a user's objects cannot stand in for the ones that the wrapping uses", async () => {
  const hostile = server.database(
    "hostile",
    `
    CREATE FUNCTION trap(int, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
    CREATE OPERATOR < (leftarg = int, rightarg = int, function = trap);
    CREATE OPERATOR = (leftarg = int, rightarg = int, function = trap);
    CREATE TABLE pg_proc (oid oid);
    ALTER DATABASE hostile SET search_path = public, pg_catalog`,
  );
  const other = await connect(hostile.url());
  assert.equal(await other.text("query", { sql: "SELECT length('a') FROM generate_series(1, 1)" }), "length\n1");
  assert.match(await other.error("query", { sql: "SELECT pg_sleep(0)" }), /Refused/);
  await other.close();
});

test("PostgreSQL's own regression statements are accepted", needs("pg-regress"), async (t) => {
  const statements = readLines(publicData("pg-regress/statements.jsonl")).filter((line) => !line.volatile);
  const other = await connect(server.admin.url());
  const failed = [];
  for (let i = 0; i < statements.length; i += 4) {
    await Promise.all(
      statements.slice(i, i + 4).map(async ({ sql }) => {
        const result = await other.call("query", { sql, format: "json" });
        if (result.isError) failed.push(`${sql}: ${result.content[0].text}`);
        else JSON.parse(result.content[0].text);
      }),
    );
  }
  await other.close();
  t.diagnostic(`${statements.length - failed.length} of ${statements.length} accepted`);
  // The statements were labelled on PostgreSQL 15; another version may not know one.
  const refused = failed.filter((failure) => !/SQLSTATE/.test(failure));
  assert.deepEqual(refused, []);
  if (process.env.PGSOUNDER_TEST_PGBIN === undefined)
    assert.ok(failed.length <= statements.length * 0.005, failed.join("\n"));
});
