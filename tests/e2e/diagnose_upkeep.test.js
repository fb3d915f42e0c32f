// The checks of HOT updates, partitions, a queue behind an old snapshot, and autovacuum's workers.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { assertQuiet, endSessions, holding, plantAndMend, waitForFinding } from "./support/faults.js";
import { connect, findings } from "./support/pgsounder.js";
import { major, Server, until } from "./support/postgres.js";

let server, database, tools;
const fault = (code, details) => plantAndMend(tools, database, code, details);
const days = (table, from, to) => `SELECT format('CREATE TABLE %I PARTITION OF ${table} FOR VALUES FROM (%L) TO (%L)',
  '${table}' || n, current_date + n, current_date + n + 1) FROM generate_series(${from}, ${to}) n \\gexec\n`;

before(async () => {
  server = await Server.start({ settings: { autovacuum_naptime: "1d", autovacuum_max_workers: 1 } });
  database = server.database(
    "app",
    `CREATE EXTENSION pg_stat_statements; CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO monitor; ALTER DEFAULT PRIVILEGES GRANT SELECT ON SEQUENCES TO monitor`,
  );
  tools = await connect(database.url("monitor"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("LOW_HOT_UPDATES names the index on the column that is set, but not for one backfill", async () => {
  database.psql(`CREATE TABLE visits (id int PRIMARY KEY, a int, b int, seen timestamptz) WITH (fillfactor = 80);
    INSERT INTO visits SELECT g, g, g, now() FROM generate_series(1, 6000) g;
    CREATE INDEX ON visits (a); CREATE INDEX ON visits (b); CREATE INDEX by_seen ON visits (seen);
    UPDATE visits SET a = -a`);
  await until(() => database.psql("SELECT 1 FROM pg_stat_user_tables WHERE n_tup_upd > 0"));
  const { message } = await fault("LOW_HOT_UPDATES", {
    plant: "UPDATE visits v SET seen = clock_timestamp() WHERE id BETWEEN 1 AND 50;".repeat(30),
    mend: "DROP INDEX by_seen",
    isDecision: true,
    object: "public.visits",
    message: /They set seen, and that changes public\.by_seen/,
  });
  assert.doesNotMatch(message, /visits_a_idx/);
  await fault("LOW_HOT_UPDATES", {
    plant: "ALTER TABLE visits RESET (fillfactor)",
    severity: "low",
    message: /pages are full/,
  });
  database.psql("DROP TABLE visits");
});

test("PARTITIONS_RUNNING_OUT by time and by a sequence", async () => {
  database.psql(`CREATE TABLE events (at timestamptz) PARTITION BY RANGE (at); ${days("events", -3, 2)}
    INSERT INTO events SELECT now() FROM generate_series(1, 50); ANALYZE events;
    CREATE TABLE endless (at date) PARTITION BY RANGE (at);
    CREATE TABLE endless_all PARTITION OF endless FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
    CREATE TABLE numbered (id bigserial) PARTITION BY RANGE (id);
    CREATE TABLE numbered_a PARTITION OF numbered FOR VALUES FROM (1) TO (1000); INSERT INTO numbered DEFAULT VALUES`);
  await fault("PARTITIONS_RUNNING_OUT", {
    plant: "DROP TABLE events1, events2",
    mend: days("events", 1, 2),
    object: "public.events",
    severity: "high",
    message: /ends at .* from now.*cannot be inserted/,
  });
  await fault("PARTITIONS_RUNNING_OUT", {
    plant: "SELECT setval('numbered_id_seq', 950)",
    mend: "CREATE TABLE numbered_b PARTITION OF numbered FOR VALUES FROM (1000) TO (2000)",
    message: /ends at 1000, 50 values/,
  });
});

test("DEFAULT_PARTITION_GROWING", () => {
  database.psql(`CREATE TABLE logs (at date) PARTITION BY RANGE (at); ${days("logs", -9, -5)}
    CREATE TABLE logs_rest PARTITION OF logs DEFAULT`);
  return fault("DEFAULT_PARTITION_GROWING", {
    plant: "INSERT INTO logs SELECT current_date FROM generate_series(1, 2000)",
    mend: "TRUNCATE logs_rest; ANALYZE logs",
    object: "public.logs",
    severity: "medium",
    message: /logs_rest holds 2,000 rows.*last partition ended/,
  });
});

test("behind an old snapshot the holder comes first, and VACUUM is offered only once it is gone", async () => {
  database.psql("CREATE TABLE jobs AS SELECT generate_series(1, 20000) AS id; VACUUM ANALYZE jobs");
  const reader = await holding(database, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  database.psql("DELETE FROM jobs WHERE id > 100");
  const { fix } = await waitForFinding(tools, "XMIN_HORIZON_HELD");
  const report = await tools.json("diagnose", { focus: "jobs" });
  assert.equal(findings(report)[0].object, `pid ${reader.pid}`);
  assert.equal(findings(report, "DEAD_TUPLES")[0].fix, undefined);
  database.psql(fix);
  await assertQuiet(tools, "XMIN_HORIZON_HELD");
  assert.match((await waitForFinding(tools, "DEAD_TUPLES")).fix, /^VACUUM/);
  await endSessions(database, reader);
  database.psql("DROP TABLE jobs");
});

test("what PostgreSQL 18 does not enforce, or finds by a skip scan, needs nothing", { skip: major < 18 }, async () => {
  database.psql(`CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT generate_series(1, 500);
    CREATE TABLE c (p_id int REFERENCES p NOT ENFORCED, n int CHECK (n > 0) NOT ENFORCED);
    CREATE TABLE line (shop int, p_id int REFERENCES p);
    INSERT INTO line SELECT g % 3, 1 + g % 500 FROM generate_series(1, 5000) g; CREATE INDEX ON line (shop, p_id); ANALYZE line`);
  await fault("UNINDEXED_FOREIGN_KEY", { plant: "UPDATE line SET shop = p_id; ANALYZE line", message: /p_id/ });
  await fault("INVALID_CONSTRAINT", { plant: "ALTER TABLE c ADD NOT NULL n NOT VALID", message: /c_n_not_null/ });
});

test("AUTOVACUUM_SATURATED", async () => {
  const churned = (name) => `CREATE TABLE ${name} AS SELECT generate_series(1, 50000) AS id; DELETE FROM ${name};`;
  const slow = ["naptime = 1", "vacuum_cost_delay = 100", "vacuum_cost_limit = 1"];
  const plant = `VACUUM ANALYZE; ${churned("one")} ${churned("two")}
    ${slow.map((setting) => `ALTER SYSTEM SET autovacuum_${setting};`).join("")} SELECT pg_reload_conf()`;
  // Before PostgreSQL 16, a worker takes new settings only with its next table, and only if the signal has reached it.
  const mend = ({ fix }) =>
    database.psql(`${fix} SELECT pg_sleep(0.5);
      SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE backend_type = 'autovacuum worker'`);
  await fault("AUTOVACUUM_SATURATED", { plant, mend, message: /Every autovacuum worker \(1\).*pause 100 ms/ });
});
