// The promises of diagnose's fixes: they run, wait for no lock without limit, change no data and break no application.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { endSessions, holding, looping, waitForFinding } from "./support/faults.js";
import { connect, findings, records } from "./support/pgsounder.js";
import { root, Server, until } from "./support/postgres.js";

let server;
const clients = [];
const pasted = (database, fix) => database.psql(fix, { args: ["-v", "ON_ERROR_STOP=0"] });

async function stage(name, script) {
  const database = server.database(name, script);
  const tools = await connect(database.url("monitor"));
  clients.push(tools);
  return { database, tools };
}

before(async () => {
  server = await Server.start({ settings: { autovacuum_naptime: "1d", log_statement: "all", fsync: "on", synchronous_commit: "off" } });
  server.admin.psql("CREATE ROLE app LOGIN; CREATE ROLE monitor LOGIN IN ROLE pg_monitor");
});
after(async () => {
  for (const tools of clients) await tools.close();
  await server.stop();
});

test("every fix runs beside writes, passes check_migration, keeps the data and clears its finding", async () => {
  const { database, tools } = await stage("faults", fs.readFileSync(`${root}/tests/cases/health-faults.sql`, "utf8"));
  assert.throws(() => database.psql('CREATE UNIQUE INDEX CONCURRENTLY broken ON "Own ""Er""" (a)'));
  await waitForFinding(tools, "DEAD_TUPLES");
  const everything = async () => {
    const areas = ["tables", "schema", "server", "access"].map((focus) => tools.json("diagnose", { focus }));
    return (await Promise.all(areas)).flatMap((report) => findings(report));
  };
  const seenByApp = () =>
    database.psql(
      `SELECT rate(), next_no(), (SELECT count(*) FROM note), (SELECT md5(string_agg(o::text, '' ORDER BY id)) FROM "Own ""Er""" o);
      SELECT provolatile FROM pg_proc WHERE proname IN ('next_no', 'wait_for_flag');
      SELECT 'cl_a'::regclass, 'job_state'::regclass`,
      { user: "app" },
    );
  const logged = fs.statSync(server.log).size;
  const all = await everything();
  assert.doesNotMatch(fs.readFileSync(server.log, "utf8").slice(logged), /ERROR: /);
  const fixable = all.filter(({ fix }) => fix);
  assert.deepEqual([...new Set(fixable.map(({ code }) => code))].sort(), [
    "AUTOVACUUM_DISABLED",
    "DEAD_TUPLES",
    "DUPLICATE_INDEX",
    "INVALID_CONSTRAINT",
    "INVALID_INDEX",
    "NEVER_ANALYZED",
    "NO_REPLICA_IDENTITY",
    "READ_ONLY_FUNCTION_VOLATILE",
    "RISKY_SETTING",
    "SEQUENCE_NEAR_LIMIT",
    "UNINDEXED_FOREIGN_KEY",
  ]);
  for (const code of ["POLICY_WITHOUT_RLS", "DEFINER_WITHOUT_SEARCH_PATH", "FOREIGN_KEY_TYPE_MISMATCH", "UNUSED_INDEX"])
    assert.ok(all.some((finding) => finding.code === code), code);

  const seen = seenByApp();
  const stop = await looping(database, 1, () => "INSERT INTO live (owner) VALUES (1); SELECT pg_sleep(0.02)");
  for (const { fix, caution } of fixable) {
    const judged = findings(await tools.json("check_migration", { sql: fix, assume_large: true }));
    assert.deepEqual(judged.filter(({ severity, code }) => severity === "high" || code === "NO_LOCK_TIMEOUT"), [], fix);
    if (/lock_timeout/.test(fix)) assert.match(caution, /Blocks/, fix);
    database.psql(fix);
    assert.equal(seenByApp(), seen, fix);
  }
  await stop();
  const fixes = fixable.map(({ fix }) => fix);
  await until(async () => !(await everything()).some(({ fix }) => fixes.includes(fix)));
});

test("a collation's version is refreshed only once its indexes are rebuilt", async (t) => {
  const { database, tools } = await stage("collated", "CREATE EXTENSION btree_gist");
  const name = database.psql("SELECT collname FROM pg_collation WHERE collversion <> '' AND collencoding IN (-1, 6) LIMIT 1");
  if (!name) return t.skip("this server has no versioned collation");
  database.psql(`CREATE COLLATION mine FROM "${name}"; CREATE TABLE words (word text COLLATE mine PRIMARY KEY);
    UPDATE pg_collation SET collversion = '0.1' WHERE collname = 'mine'`);
  const drift = async () => findings(await tools.json("diagnose", { focus: "collation" }))[0];
  const { fix } = await drift();
  const holder = await holding(database, "BEGIN; LOCK words");
  pasted(database, `SET statement_timeout = 200; ${fix}`);
  await endSessions(database, holder);
  assert.equal((await drift()).fix, fix);
  database.psql("CREATE TABLE rooms (name text COLLATE mine, EXCLUDE USING gist (name WITH =))");
  assert.equal((await drift()).fix, undefined);
  assert.match((await drift()).message, /exclusion constraint/);
});

test("DROP INDEX needs a proven week without a scan, and no statement that is planned with it", async () => {
  const { database, tools } = await stage(
    "aged",
    `CREATE EXTENSION pg_stat_statements;
    CREATE TABLE r AS SELECT g AS a, g AS b, g AS c, g AS d, g AS e FROM generate_series(1, 5000) g; GRANT SELECT ON r TO monitor;
    CREATE INDEX idle ON r (a); CREATE INDEX probed ON r (b); CREATE INDEX statistics ON r ((c % 2)); ANALYZE r;
    SELECT FROM r WHERE d = 1; CREATE INDEX wanted ON r (d); SELECT FROM r WHERE b = 1`,
  );
  const unused = async () =>
    Object.fromEntries(
      findings(await tools.json("diagnose", { focus: "UNUSED_INDEX" })).map((f) => [f.object.replace("public.", ""), f]),
    );
  const dropped = async () => Object.entries(await unused()).flatMap(([name, { fix }]) => (fix ? [name] : []));
  await until(async () => /Hardly used: 1 scan/.test((await unused()).probed.message));
  assert.deepEqual(await dropped(), []);
  const listed = records(await tools.json("unused_indexes"), "indexes");
  assert.match(listed.find(({ index }) => index === "public.idle").caution, /counters began only/);
  assert.deepEqual(listed.filter(({ drop }) => !drop).map(({ index }) => index), ["public.statistics"]);

  // Eight days pass, for whoever asks this database the time. Then one more index is made.
  database.psql(`ANALYZE pg_index; ALTER FUNCTION pg_catalog.now RENAME TO real_now;
    CREATE FUNCTION pg_catalog.now() RETURNS timestamptz STABLE LANGUAGE sql AS $$ SELECT real_now() + interval '8 days' $$;
    CREATE INDEX young ON r (e)`);
  // Before PostgreSQL 15 the counters of pg_index show a moment later, and prove less until then.
  await until(async () => /planned with it/.test((await unused()).wanted.message));
  assert.deepEqual(await dropped(), ["idle"]);
  const aged = await unused();
  assert.match(aged.idle.message, /No scan in at least 8/);
  assert.match(aged.young.message, /Nothing proves that the index is a week old/);
  assert.match(aged.wanted.message, /recorded statement is planned with it/);
  assert.match(aged.statistics.message, /statistics on its expression/);
});
