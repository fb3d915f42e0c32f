// The command line, as a person or a script uses it.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { binary, cli, configFile, environment } from "./support/pgsounder.js";
import { freePort, Server, until } from "./support/postgres.js";

let server, db, env;
before(async () => {
  server = await Server.start();
  db = server.database("shop", "CREATE TABLE orders AS SELECT g AS id FROM generate_series(1, 3) g");
  env = { PGSOUNDER_URL: db.url() };
});
after(() => server.stop());

function output(args, options = {}) {
  const { status, stdout, stderr } = cli(args, { env, ...options });
  assert.equal(status, 0, stderr);
  return stdout;
}

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const onLinux = { skip: process.platform !== "linux" && "needs util-linux's script" };
function onTerminal(args, { more, input = "" } = {}) {
  const command = [binary, ...args].map(quoted).join(" ");
  const options = { encoding: "utf8", input, env: environment({ ...env, TERM: "xterm", ...more }) };
  return spawnSync("script", ["-qec", command, "/dev/null"], options);
}

test("every way to give a value means the same", () => {
  const sql = "-- the count\r\nselect count(*) from orders;\r\n";
  const file = configFile(`\ufeff${sql}`, "count.sql");
  for (const args of [
    ["query", sql],
    ["query", `--x=1\n${sql}`],
    ["query", `@${file}`],
    ["query", "-"],
    ["query", "--sql", sql],
    ["query", `--sql=@${file}`],
    ["query", "--primary", sql],
    ["query", "--primary", "true", "--", sql],
    ["--limit", "5", "--database", "shop", "Query", sql],
  ])
    assert.equal(output(args, { input: sql }), "count\n3\n", args.join(" "));
});

test("SQL that was damaged by copying is told so", () => {
  assert.match(cli(["query", "select\u00a01"], { env }).stderr, /no-break spaces/);
  assert.match(cli(["query", "```sql\nselect 1\n```"], { env }).stderr, /Markdown fence/);
});

test("a URL may stand anywhere beside a tool", () => {
  const keywords = `host=127.0.0.1 port=${server.port} user=postgres dbname=shop`;
  for (const args of [
    [db.url(), "query", "select 1 a"],
    ["query", db.url(), "select 1 a"],
    ["query", "select 1 a", keywords],
  ])
    assert.equal(output(args, { env: {} }), "a\n1\n");
});

test("a list takes its flag again, or a JSON array", () => {
  const sql = "select $1::int + $2::int as sum, $3::text as text";
  assert.equal(output(["query", sql, "--params", "-5", "--params", "7", "--params", ""]), 'sum|text\n2|""\n');
  assert.equal(output(["query", sql, "--params", "[1, 2, null]"]), "sum|text\n3|NULL\n");
});

test("a file of statements is a list of them", () => {
  const file = configFile("-- two\nselect * from orders where id = 1;\r\nselect ';' from orders;\n", "workload.sql");
  const report = JSON.parse(output(["suggest-indexes", "--queries", `@${file}`, "--format", "json"]));
  assert.equal(report.tables.statements.rows.length, 2);
});

test("the reply budget does not apply", () => {
  const report = JSON.parse(
    output(["query", "select repeat('x', 1000) from generate_series(1, 200)", "--format=json"]),
  );
  assert.equal(report.tables.rows.rows.length, 200);
});

test("wrong usage exits with 2 and names the way out", () => {
  for (const [args, message] of [
    [["--verison"], /Unknown argument: --verison\.\nHint: Did you mean --version\?/],
    [["qeury", "select 1"], /Did you mean query\?/],
    [["query", "select 1", "--limt", "1"], /Did you mean --limit\?/],
    [["query", "select", "1"], /needs quotes/],
    [["query"], /sql is required/],
    [["query", "select 1", "--limit"], /A value is missing: --limit N/],
    [["query", "select 1", "--format", "yaml"], /one of text, json/],
    [["query", "-"], /standard input holds nothing/],
    [["query", "select 1", "--tools", "performance"], /--tools all/],
    [["health", "--fail-on", "info"], /one of high, medium, low/],
    [["--tools", "dat"], /Unknown tool: dat/],
    [["--http", "8080"], /serve --http/],
    [["client-config"], /claude-code, claude-desktop, cursor/],
    [["list-databases", "x"], /takes no value/],
    [["app:hunter2@localhost/shop"], /neither a command nor a URL/],
    [["--password=hunter2"], /Unknown argument: --password\./],
  ]) {
    const { status, stdout, stderr } = cli(args, { env, input: "" });
    assert.deepEqual([status, stdout], [2, ""], `${args}: ${stderr}`);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

test("a failure exits with 1, and a finding with 3 once it reaches --fail-on", () => {
  for (const args of [
    ["query", "delete from orders"],
    ["query", "select nope"],
    ["query", "@/no/such.sql"],
    ["--config", "/no/such.toml"],
  ])
    assert.equal(cli(args, { env }).status, 1, String(args));
  const statuses = ["high", "medium", "low"].map((level) => cli(["health", "--fail-on", level], { env }).status);
  assert.deepEqual(statuses, [0, 3, 3]);
});

test("output that cannot be written is an error", onLinux, () => {
  const { status, stderr } = cli(["query", "select 1"], {
    env,
    stdio: ["ignore", fs.openSync("/dev/full", "w"), "pipe"],
  });
  assert.equal(status, 1);
  assert.match(stderr, /Cannot write the output/);
});

test("help and the version need no working configuration", () => {
  const options = { env: { PGSOUNDER_URL: "mysql://x" } };
  assert.match(output(["--version"], options), /^pgsounder \d+\.\d+\.\d+\n$/);
  assert.match(output(["--help"], options), /top-slow-queries/);
  assert.match(output(["top_slow_queries", "--help"], options), /--order-by total_time\|/);
  assert.equal(output(["help", "query"], options), output(["query", "-h"], options));
});

test("--check tries every server and shows no password", async () => {
  const dead = `postgres://app:hunter2@127.0.0.1:${await freePort()}/x`;
  const file = configFile(
    `[databases.up]\nurl = "${db.url()}"\nreplicas = ["${dead}"]\n[databases.down]\nurl = "${dead}"`,
  );
  const { status, stdout, stderr } = cli(["--check", "--config", file]);
  assert.equal(status, 1);
  const lines = stdout.split("\n");
  assert.equal(lines[0], `Configuration from ${file}`);
  assert.match(lines[1], /^\[OK\] up: PostgreSQL \d+.*role postgres/);
  assert.match(lines[2], /^\[FAIL\] up \(replica 1\): /);
  assert.match(lines[3], /^\[FAIL\] down: .*127\.0\.0\.1/);
  assert.doesNotMatch(stdout + stderr, /hunter2/);
  assert.match(output(["--check"]), /^Configuration from PGSOUNDER_URL\n\[OK\] shop: /);
  assert.equal(cli(["--check"]).status, 1);
});

for (const signal of ["SIGINT", "SIGTERM"])
  test(`${signal} stops the statement on the server`, async () => {
    const sql = "select count(*) from (select generate_series(1, 1e12::bigint)) endless";
    const running = () =>
      db.psql("select count(*) from pg_stat_activity where state = 'active' and query like '%end' || 'less%'");
    const child = spawn(binary, ["query", sql], { env: environment(env), stdio: "ignore" });
    await until(() => running() === "1");
    child.kill(signal);
    assert.deepEqual(await once(child, "exit"), [null, signal]);
    await until(() => running() === "0", "the statement to stop", 10_000);
  });

test("a terminal gets aligned text, in colour unless NO_COLOR is set", onLinux, () => {
  const args = ["query", "select 'a' as name, 10 as n"];
  assert.equal(onTerminal(args, { more: { NO_COLOR: "1" } }).stdout, "name │  n\r\n─────┼───\r\na    │ 10\r\n");
  assert.ok(onTerminal(args).stdout.includes("\x1b[1mname"));
  assert.deepEqual(JSON.parse(onTerminal([...args, "--format", "json"]).stdout).tables.rows.rows, [["a", 10]]);
  assert.match(onTerminal([], { input: "\x04" }).stdout, /Serving MCP on stdin.*--help/);
});

test("a terminal is shown progress", onLinux, () => {
  const args = ["activity", "--seconds", "1"];
  assert.ok(onTerminal(args).stdout.includes("\r\x1b[K"));
  assert.equal(cli(args, { env }).stderr, "");
});

test("a terminal is asked before a costly statement is measured", onLinux, () => {
  const args = ["explain-query", "select * from orders", "--analyze"];
  const answered = (input) =>
    onTerminal(args, { input, more: { PGSOUNDER_CONFIRM_COST: "0.01", NO_COLOR: "1" } }).stdout;
  assert.match(answered("y\n"), /\[y\/N\][^]*mode: analyzed/);
  const declined = answered("\n");
  assert.match(declined, /\[y\/N\]/);
  assert.doesNotMatch(declined, /mode: analyzed/);
});
