import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { configFile, connect } from "./support/pgsounder.js";
import { Database, freePort, Server, until } from "./support/postgres.js";

let primary, standby, database, copy, tools;
before(async () => {
  primary = await Server.start();
  database = primary.database(
    "app",
    `CREATE TABLE t AS SELECT generate_series(1, 100) AS id;
    CREATE VIEW slow_t AS SELECT pg_sleep(600)::text FROM t`,
  );
  standby = await Server.start({ standbyOf: primary, settings: { max_standby_streaming_delay: 0 } });
  copy = new Database(standby, "app");
  const replicas = [`postgres://127.0.0.1:${await freePort()}/app`, copy.url()];
  tools = await connect([
    "--config",
    configFile(`[databases.app]\nurl = "${database.url()}"\nreplicas = ${JSON.stringify(replicas)}`),
  ]);
});
after(async () => {
  await tools.close();
  await standby.stop();
  await primary.stop();
});

const where = (args) => tools.text("query", { sql: "SELECT pg_is_in_recovery() AS standby", ...args });

test("data is read from a replica that answers, unless the primary is asked for", async () => {
  await until(async () => (await where()) === "note: Served by replica 2, 0 s behind the primary.\nstandby\ntrue");
  assert.equal(await where({ primary: true }), "standby\nfalse");
  for (const [name, args] of [
    ["sample", { table: "t" }],
    ["analyze", { table: "t" }],
    ["explain_query", { sql: "TABLE t", analyze: true }],
  ])
    assert.match(await tools.text(name, args), /Served by replica 2/, name);
});

test("statistics come from the primary", async () => {
  assert.match(await tools.text("table_health", { table: "t" }), /^public\.t\|100\|/m);
});

test("a replica that is behind says so", async () => {
  database.psql("INSERT INTO t VALUES (101)");
  await until(() => copy.psql("SELECT count(*) FROM t") === "101");
  copy.psql("SELECT pg_wal_replay_pause(), pg_sleep(0.1)");
  database.psql("INSERT INTO t VALUES (102)");
  await until(async () => /replica 2, up to [\d.]+ m?s behind/.test(await where()));
  copy.psql("SELECT pg_wal_replay_resume()");
});

test("a recovery conflict is a clear error, and the next call works", async () => {
  const failure = tools.error("query", { sql: "TABLE slow_t" });
  await until(() => copy.psql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") === "1");
  database.psql("TRUNCATE t");
  assert.match(await failure, /conflict with recovery.*40001/s);
  assert.match(await where(), /\ntrue$/);
});

test("without a replica, the primary serves", async () => {
  await standby.stop();
  assert.equal(await where(), "note: Served by the primary: no replica answers.\nstandby\nfalse");
});
