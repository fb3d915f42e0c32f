// What diagnose sees while it watches: contention, deadlocks, rollbacks and other waits.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { after, before, test } from "node:test";
import { assertQuiet, checkOf, endSessions, holding, looping, waitForFinding, waiting } from "./support/faults.js";
import { connect, findings } from "./support/pgsounder.js";
import { major, pgbin, Server, until } from "./support/postgres.js";

let server, database, tools;
const watchFor = (code) => waitForFinding(tools, code, "diagnose", { focus: code, seconds: 0.5 });
const stateOf = (pid) => database.psql(`SELECT state FROM pg_stat_activity WHERE pid = ${pid}`);

before(async () => {
  server = await Server.start({ settings: { deadlock_timeout: "20ms", autovacuum: "off", log_min_messages: "fatal" } });
  database = server.database(
    "app",
    `CREATE ROLE monitor LOGIN IN ROLE pg_monitor; CREATE ROLE plain LOGIN;
    CREATE TABLE t (id int PRIMARY KEY, n int, filler text);
    INSERT INTO t SELECT g, 0, repeat('x', 200) FROM generate_series(1, 5000) g`,
  );
  tools = await connect(database.url("monitor"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("an idle database is not watched, a busy one is, and what cannot be seen is skipped", async () => {
  assert.equal((await tools.json("diagnose")).facts?.watched_s, undefined);
  const stop = await looping(database, 1, () => "SELECT pg_sleep(0.01)");
  const report = await tools.json("diagnose");
  assert.equal(report.facts.watched_s, 2);
  assert.equal(checkOf(report, "LOCK_CONTENTION").status, "ok");
  assert.match(checkOf(await tools.json("diagnose", { seconds: 0 }), "LOCK_CONTENTION").reason, /not watched/);
  const plain = await connect(database.url("plain"));
  assert.match(checkOf(await plain.json("diagnose", { focus: "contention" }).finally(plain.close), "LOCK_CONTENTION").reason, /pg_monitor/);
  await stop();
});

test("LOCK_CONTENTION on a row that all write, and none once each has its own", async () => {
  const write = (id) => `UPDATE t SET n = n + 1 WHERE id = ${id}; SELECT pg_sleep(0.01)`;
  let stop = await looping(database, 6, () => write(1));
  const finding = await watchFor("LOCK_CONTENTION");
  await waitForFinding(tools, "LOCK_CONTENTION", "activity", { seconds: 0.3 });
  await stop();
  assert.deepEqual([finding.object, finding.fix], ["public.t", undefined]);
  assert.match(finding.message, /take turns at the same rows.*Waiting: UPDATE t SET n/);
  stop = await looping(database, 6, (client) => write(client + 1));
  const report = await tools.json("diagnose", { focus: "waits", seconds: 0.5 });
  await stop();
  assert.equal(checkOf(report, "LOCK_CONTENTION").status, "ok");
});

test("LOCK_CONTENTION names the holder behind which sessions time out, and its fix spares a later transaction", async () => {
  const holder = await holding(database, "BEGIN; SELECT FROM t WHERE id = 1 FOR UPDATE");
  const stop = await looping(database, 3, () => "SET LOCAL lock_timeout = '40ms'; UPDATE t SET n = 1 WHERE id = 1");
  const { message, fix, caution } = await until(async () => {
    const finding = await watchFor("LOCK_CONTENTION");
    return finding.fix && finding;
  });
  await stop();
  assert.match(message, new RegExp(`try again behind pid ${holder.pid}`));
  assert.match(caution, /rolled back/);
  await holder.query("COMMIT");
  await holder.query("BEGIN; SELECT 1");
  assert.equal(database.psql(fix), "");
  await endSessions(database, holder);
});

test("DEADLOCKS and HIGH_ROLLBACK_RATE", async () => {
  const write = (id) => `UPDATE t SET n = 2 WHERE id = ${id}; SELECT pg_sleep(0.01);`;
  await assertQuiet(tools, "DEADLOCKS");
  let stop = await looping(database, 2, (client) => write(1 + client) + write(2 - client));
  await until(async () => (await watchFor("DEADLOCKS")).severity === "high");
  await stop();

  stop = await looping(database, 1, () => "INSERT INTO t VALUES (1)");
  await until(async () => /just now/.test((await watchFor("HIGH_ROLLBACK_RATE")).message));
  await stop();
  database.psql("SELECT pg_stat_reset()");
  await assertQuiet(tools, "DEADLOCKS");
  await assertQuiet(tools, "HIGH_ROLLBACK_RATE");
});

test("the rollbacks of earlier runs of pgsounder are no HIGH_ROLLBACK_RATE, and the application's still are", async (t) => {
  const idle = server.database("idle", "CREATE EXTENSION pg_stat_statements");
  const rollbacksReach = (count) =>
    until(() => idle.psql("SELECT xact_rollback FROM pg_stat_database WHERE datname = 'idle'") >= count);
  const earlier = await connect(idle.url());
  for (let call = 0; call < 1500; call++) await earlier.text("query", { sql: "SELECT 'a'" });
  await earlier.close();
  await rollbacksReach(1500);
  const later = await connect(idle.url());
  t.after(later.close);
  const found = async () => findings(await later.json("diagnose", { focus: "HIGH_ROLLBACK_RATE", seconds: 0 }));
  assert.deepEqual(await found(), []);

  idle.psql("BEGIN; ROLLBACK;".repeat(2000));
  await rollbacksReach(3500);
  assert.match((await found())[0].message, /\((1,9\d\d|2,0\d\d)\) were rolled back .* does no harm\.$/);
  idle.psql("DROP EXTENSION pg_stat_statements");
  assert.match((await found())[0].message, /earlier runs of pgsounder, which could not be told apart/);
});

test("SUBTRANSACTION_OVERFLOW", { skip: major < 13 && "the server does not count the look-ups" }, async () => {
  const writer = await holding(
    database,
    `BEGIN; DO $$ BEGIN FOR i IN 1..200 LOOP
      BEGIN UPDATE t SET n = 3 WHERE id = i; EXCEPTION WHEN others THEN NULL; END; END LOOP; END $$`,
  );
  database.psql("UPDATE t SET n = 4 WHERE id > 200");
  const stop = await looping(database, 1, () => "SELECT count(*) FROM t");
  await until(async () => (await watchFor("SUBTRANSACTION_OVERFLOW")).object === `pid ${writer.pid}`);
  await stop();
  await endSessions(database, writer);
  await assertQuiet(tools, "SUBTRANSACTION_OVERFLOW");
});

test("behind a backup, the fix cancels the queued DDL; and a client that does not read is a WAIT_HOTSPOT", async () => {
  database.psql("CREATE TABLE dumped_first AS SELECT repeat('x', 1000) FROM generate_series(1, 20000)");
  const dump = spawn(`${pgbin}/pg_dump`, [database.url()]);
  const stuck = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pg_dump' AND wait_event = 'ClientWrite'";
  const backup = await until(() => database.psql(stuck));
  assert.equal((await watchFor("WAIT_HOTSPOT")).object, "Client:ClientWrite");

  const ddl = await waiting(database, "ALTER TABLE t ADD z int");
  const reader = await waiting(database, "SELECT count(*) FROM t");
  const [finding] = findings(await tools.json("blocking_sessions"));
  assert.match(finding.message, /pg_dump.*a backup: let it finish/);
  database.psql(finding.fix);
  await until(() => stateOf(reader.pid) === "idle");
  assert.deepEqual([stateOf(ddl.pid), stateOf(backup)], ["idle", "active"]);
  dump.kill();
  await endSessions(database, ddl, reader, { pid: backup });
  await assertQuiet(tools, "WAIT_HOTSPOT");
});
