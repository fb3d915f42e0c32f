// health and grants: what is missing, and SQL that provides it.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward } from "./support/fixtures.js";
import { cli, configFile, connect, findings, records } from "./support/pgsounder.js";
import { freePort, hasExtension, major, Server } from "./support/postgres.js";

let server, db;
before(async () => {
  server = await Server.start();
  db = awkward(server);
  db.psql('CREATE SCHEMA U&"line\\000Abreak"; CREATE TABLE U&"line\\000Abreak".t (id int)');
});
after(() => server.stop());

const health = (url) => JSON.parse(cli(["health", url, "--format", "json"]).stdout);
const lacks = (report) => records(report, "missing").map(({ what }) => what);
const cannotBeProvided = (what) =>
  (/hypopg/.test(what) && !hasExtension("hypopg")) || (/right to set/.test(what) && major < 15);

test("a dead database fails alone, and no host or role is named", async (t) => {
  db.psql("CREATE ROLE quiet_role LOGIN");
  const port = await freePort();
  const file = configFile(`[databases.dead]\nurl = "postgres://quiet_role:hunter2@127.0.0.1:${port}/x"
    [databases.live]\nurl = "${db.url("quiet_role")}"`);
  const tools = await connect(["--config", file]);
  t.after(tools.close);
  const report = await tools.json("health");
  const [dead, live] = records(report, "databases");
  assert.deepEqual(dead, {
    name: "dead",
    status: "fail",
    version: null,
    size_bytes: null,
    error: "Cannot connect to dead: the server is unreachable.",
  });
  assert.equal(live.status, "ok");
  assert.equal(parseInt(live.version), major);
  assert.ok(live.size_bytes > 1e6);
  assert.doesNotMatch(JSON.stringify(report), /127\.0\.0\.1|quiet_role|hunter2/);
  assert.equal(records(await tools.json("health", { database: "live" }), "databases").length, 1);
});

test("the SQL for what is missing provides it", () => {
  const bare = server.database("bare", "CREATE ROLE newcomer LOGIN; CREATE SCHEMA app; CREATE TABLE app.t (id int)");
  const before = health(bare.url("newcomer"));
  for (const what of [
    /SELECT on 1 table in app/,
    /pg_monitor/,
    /extension pg_stat_statements/,
    /track_functions/,
    /module auto_explain/,
  ])
    assert.match(lacks(before).join("\n"), what);
  for (const { what, sql } of records(before, "missing"))
    if (!cannotBeProvided(what)) bare.psql(sql, { args: ["-v", "role=newcomer"] });
  const report = health(bare.url("newcomer"));
  assert.deepEqual(
    lacks(report).filter((what) => !cannotBeProvided(what)),
    [],
  );
  assert.deepEqual(findings(report), []);
});

test("grants makes a role that reads everything, now and later, and writes nothing", () => {
  const args = ["grants", db.url(), "--role", "Read Only"];
  const script = cli(args).stdout;
  assert.equal(db.psql("SELECT count(*) FROM pg_roles WHERE rolname = 'Read Only'"), "0");
  db.psql(script);
  db.psql(cli(args).stdout);
  db.psql("CREATE TABLE public.later (id serial)");
  const report = health(db.url("Read%20Only"));
  assert.deepEqual(
    lacks(report).filter((what) => !cannotBeProvided(what) && what !== "track_functions"),
    [],
  );
  assert.deepEqual(findings(report), []);
  assert.throws(
    () => db.psql("BEGIN READ WRITE; INSERT INTO later DEFAULT VALUES", { user: "Read%20Only" }),
    /permission denied/,
  );
});

test("grants works without a server", () => {
  const plain = server.database("plain");
  const unasked = cli(["grants", plain.url("not_yet"), "--role", "not_yet"]);
  assert.equal(unasked.status, 0);
  assert.match(unasked.stderr, /does not exist/);
  assert.equal(unasked.stdout, cli(["grants", "--role", "not_yet"]).stdout);
  plain.psql(unasked.stdout);
  assert.equal(cli(["--check", plain.url("not_yet")]).status, 0);
  assert.equal(cli(["grants", "--role", "pg_mine"]).status, 2);
});

test("a role that can do more than read is reported", () => {
  const owned = server.database(
    "owned",
    `
    CREATE TABLE t (id int);
    CREATE ROLE writers; GRANT UPDATE (id) ON t TO writers;
    CREATE ROLE by_set_role LOGIN NOINHERIT IN ROLE writers;
    CREATE ROLE reads_files LOGIN IN ROLE pg_read_server_files;
    CREATE ROLE makes_roles LOGIN CREATEROLE`,
  );
  for (const [role, severity, message] of [
    ["postgres", "medium", /is a superuser/],
    ["by_set_role", "low", /may change 1 table \(such as public\.t\)/],
    ["reads_files", "medium", /pg_read_server_files/],
    ["makes_roles", "low", /CREATEROLE/],
  ]) {
    const [finding] = findings(health(owned.url(role)), "ROLE_TOO_POWERFUL");
    assert.equal(finding.severity, severity);
    assert.match(finding.message, message);
  }
});

test("what several databases lack is said once", () => {
  const file = configFile(["a", "b"].map((name) => `[databases.${name}]\nurl = "${db.url()}"\n`).join(""));
  const report = JSON.parse(cli(["health", "--config", file, "--format", "json"]).stdout);
  assert.deepEqual(lacks(report), lacks(health(db.url())));
  assert.equal(records(report, "missing")[0].databases, "a, b");
});
