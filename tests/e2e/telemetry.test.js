// The audit log, metrics, traces and rate limits.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { json as readJson } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { Gate, auditLines, bearer, key, listen, modern, query, request, serve } from "./support/http.js";
import { cli, configFile, connect } from "./support/pgsounder.js";
import { Server, freePort, scratchFolder, until } from "./support/postgres.js";

let postgres, database;

before(async () => {
  postgres = await Server.start();
  database = postgres.database(
    "app",
    `${Gate.table} CREATE TABLE people AS SELECT 'Private Value' AS name FROM generate_series(1, 3);`,
  );
});
after(() => postgres.stop());

async function serveFor(t, env, args = ["--url", database.url()]) {
  const server = await serve(args, { env });
  t.after(() => server.stop());
  return server;
}

async function callEveryWay({ call, client }) {
  await call("query", { sql: "SELECT name FROM people WHERE name <> $1", params: ["Bound Value"], limit: 10 });
  await call("query", { sql: "ALTER ROLE app PASSWORD 'hunter2'" });
  await call("query", { sql: "SELECT name::int FROM people" });
  await call("query", { sq1: "SELECT 'Misplaced Value'" });
  await assert.rejects(client.callTool({ name: "drop\nall" }));
  const gate = await Gate.shut(database);
  const abort = new AbortController();
  const cancelled = assert.rejects(call("query", { sql: Gate.sql }, { signal: abort.signal }));
  await gate.waiting(1);
  abort.abort();
  await Promise.all([cancelled, gate.waiting(0)]);
  await gate.open();
}

async function assertAudited(read, caller) {
  await until(() => auditLines(read()).length >= 6);
  const lines = auditLines(read());
  assert.deepEqual(
    lines.map((line) => [line.tool, line.outcome, line.reason, line.rowCount]),
    [
      ["query", "ok", undefined, 3],
      ["query", "rejected", "not_a_read", 0],
      ["query", "error", "sql", 0],
      ["query", "error", "arguments", 0],
      ["drop\nall", "rejected", "unknown_tool", 0],
      ["query", "cancelled", undefined, 0],
    ],
  );
  const { timestamp, durationMs, requestId, ...first } = lines[0];
  const sql = "SELECT name FROM people WHERE name <> $1";
  const digest = { sha256: createHash("sha256").update(sql).digest("hex"), preview: sql, length: sql.length };
  const args = { sql: digest, params: "<omitted>", limit: 10 };
  assert.deepEqual(first, {
    event: "mcp_tool_call",
    caller,
    tool: "query",
    database: "app",
    args,
    rowCount: 3,
    outcome: "ok",
  });
  assert.equal(new Date(timestamp).toISOString(), timestamp);
  assert.ok(durationMs > 0 && /^\d+$/.test(requestId));
  assert.equal(lines[2].sqlstate, "22P02");
  assert.doesNotMatch(read(), new RegExp(`Private Value|Bound Value|Misplaced Value|hunter2|${key}`));
}

test("over HTTP every call leaves one line on stderr, without values or credentials", async (t) => {
  const server = await serveFor(t, Gate.patience);
  const client = await server.connect("modern");
  await callEveryWay(client);
  await assertAudited(server.stderr, "api-key");

  await client.call("query", { sql: `SELECT '${"é".repeat(200)}'` });
  const { sql } = (await until(() => server.audit()[6])).args;
  assert.deepEqual([sql.preview, sql.length], [`SELECT '${"é".repeat(72)}`, 209]);
  await client.close();
});

test("stdio and the command line write the same lines to audit_log, and none without it", async () => {
  const file = `${scratchFolder()}/audit.jsonl`;
  const read = () => fs.readFileSync(file, "utf8");
  const client = await connect(database.url(), { env: { ...Gate.patience, PGSOUNDER_AUDIT_LOG: file } });
  await callEveryWay(client);
  await assertAudited(read, "stdio");
  await client.close();
  assert.equal(fs.statSync(file).mode & 0o077, 0);

  cli(["query", "SELECT 1", "--url", database.url()], { env: { PGSOUNDER_AUDIT_LOG: file } });
  assert.deepEqual(
    auditLines(read())
      .slice(6)
      .map((line) => [line.caller, line.outcome]),
    [["local", "ok"]],
  );

  const quiet = await connect(database.url());
  await quiet.text("query", { sql: "SELECT 1" });
  await quiet.close();
  assert.equal(quiet.stderr(), "");
});

test("metrics count calls and refusals, and promtool accepts them", async (t) => {
  const config = `[databases.'a"b\\c']\nurl = "${database.url()}"`;
  const server = await serveFor(t, {}, ["--config", configFile(config)]);
  for (const sql of ["SELECT 1", "SELECT 2", "DELETE FROM people", "SELECT 1; SELECT 2"]) await server.send(query(sql));
  await server.send(modern("tools/call", { name: "made_up" }));
  const expected = {
    'mcp_tool_duration_seconds_count{tool="query",outcome="ok"}': 2,
    'mcp_tool_duration_seconds_bucket{tool="query",outcome="rejected",le="+Inf"}': 2,
    'mcp_tool_duration_seconds_count{tool="unknown",outcome="rejected"}': 1,
    'mcp_guard_rejections_total{reason="not_a_read"}': 1,
    'mcp_guard_rejections_total{reason="multiple_statements"}': 1,
    'mcp_pool_connections{database="a\\"b\\\\c",server="primary",state="idle"}': 1,
    mcp_calls_in_progress: 0,
  };
  for (const [name, value] of Object.entries(expected)) assert.equal(await server.metric(name), value, name);
  const { text } = await request(`${server.base}/actuator/prometheus`, { headers: bearer(key) });
  assert.doesNotMatch(text, /made_up/);
  if (spawnSync("promtool", ["--version"]).error) t.skip("promtool is not installed");
  else execFileSync("promtool", ["check", "metrics"], { input: text, stdio: "pipe" });
});

test("each tool has its own rate limit, and the refusal names the wait", async () => {
  const config = `[databases.app]\nurl = "${database.url()}"\n[rate_limits]\ndefault = 1\nquery = 2`;
  const { text, error, close } = await connect(["--config", configFile(config)]);
  await text("list_databases");
  await text("query", { sql: "SELECT 1" });
  await text("query", { sql: "SELECT 2" });
  assert.match(
    await error("query", { sql: "SELECT 3" }),
    /rate limit of query is 2 calls a minute\.\s.*again in \d+ s/s,
  );
  assert.match(await error("list_databases"), /1 call a minute/);
  await close();
});

async function collector(t) {
  const spans = [];
  const server = await listen(async (incoming, response) => {
    assert.deepEqual([incoming.url, incoming.headers["content-type"]], ["/v1/traces", "application/json"]);
    spans.push(...(await readJson(incoming)).resourceSpans[0].scopeSpans[0].spans);
    response.end("{}");
  });
  t.after(server.stop);
  return { spans, env: { OTEL_TRACING_ENABLED: "true", OTEL_EXPORTER_OTLP_ENDPOINT: server.url } };
}

const traceId = (digit) => digit.repeat(32);
const parentId = "b7ad6b7169203331";
const traceparent = (digit, flags = "01") => `00-${traceId(digit)}-${parentId}-${flags}`;

test("a call's span continues its caller's trace, and holds a span for each statement", async (t) => {
  const { spans, env } = await collector(t);
  const server = await serve(["--url", database.url()], { env: { ...env, OTEL_TRACING_SAMPLING_PROBABILITY: "0" } });
  await server.send(query("SELECT name FROM people", { traceparent: traceparent("1") }));
  const failing = {
    name: "query",
    arguments: { sql: "SELECT name::int FROM people" },
    _meta: { traceparent: traceparent("2") },
  };
  await server.send(modern("tools/call", failing));
  for (const unsampled of [
    undefined,
    traceparent("3", "00"),
    traceparent("0"),
    traceparent("g"),
    `${traceparent("4")}-more`,
  ])
    await server.send(query("SELECT 1", { traceparent: unsampled }));
  await server.stop();

  assert.deepEqual([...new Set(spans.map((span) => span.traceId))], [traceId("1"), traceId("2")]);
  for (const [digit, status] of [
    ["1", undefined],
    ["2", { code: 2 }],
  ]) {
    const statements = spans.filter((span) => span.traceId === traceId(digit));
    const call = statements.pop();
    assert.deepEqual([call.name, call.parentSpanId, call.kind, call.status], ["tools/call query", parentId, 2, status]);
    assert.equal(
      statements.some((span) => span.status),
      Boolean(status),
    );
    assert.ok(statements.length > 0);
    for (const span of statements) {
      assert.deepEqual([span.parentSpanId, span.kind], [call.spanId, 3]);
      assert.ok(BigInt(span.startTimeUnixNano) <= BigInt(span.endTimeUnixNano));
    }
  }
  assert.equal(new Set(spans.map((span) => span.spanId)).size, spans.length);
  assert.doesNotMatch(JSON.stringify(spans), /Private Value|people/);
  assert.equal(server.audit()[0].traceId, traceId("1"));
});

test("stdio is traced too, and nothing is sent unless tracing is on", async (t) => {
  const { spans, env } = await collector(t);
  for (const enabled of [undefined, "true"]) {
    const client = await connect(database.url(), { env: { ...env, OTEL_TRACING_ENABLED: enabled } });
    await client.text("list_databases");
    await client.close();
  }
  assert.deepEqual(
    spans.map((span) => [span.name, span.parentSpanId]),
    [["tools/call list_databases", undefined]],
  );
});

test("calls go on while the collector hangs or is down", async (t) => {
  let posts = 0;
  const hanging = await listen(() => posts++);
  t.after(hanging.stop);
  const tracedTo = (url) => serveFor(t, { OTEL_TRACING_ENABLED: "true", OTEL_EXPORTER_OTLP_ENDPOINT: url });
  const [stuck, down] = [await tracedTo(hanging.url), await tracedTo(`http://127.0.0.1:${await freePort()}`)];
  await Promise.all([stuck, down].map((server) => server.send(query("SELECT 1"))));
  await until(async () => posts === 1 && (await down.metric("mcp_trace_spans_dropped_total")) > 0);
  for (const server of [stuck, down]) assert.match((await server.send(query("SELECT 41 + 1"))).text, /42/);
  assert.equal(posts, 1);
  await until(() => down.stderr().includes("cannot export traces"));
});
