// Users of pg-perf-mcp and of dbecho change the command and keep their files.
import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";
import { parseEnv } from "node:util";
import { bearer, connectTo, request, serve } from "./support/http.js";
import { configFile, connect, records } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let postgres, database;

before(async () => {
  postgres = await Server.start();
  database = postgres.database(
    "shop",
    `
    CREATE EXTENSION pg_stat_statements;
    CREATE ROLE mcp_readonly LOGIN IN ROLE pg_monitor;
    CREATE TABLE orders AS SELECT 1 AS id;
    CREATE SCHEMA internal CREATE TABLE ledger (id int);
    GRANT SELECT ON orders TO mcp_readonly;`,
  );
});
after(() => postgres.stop());

test("pg-perf-mcp's environment file and client settings work unchanged", async (t) => {
  const env = parseEnv(`
PGPERF_DB_URL=jdbc:postgresql://127.0.0.1:${postgres.port}/shop
PGPERF_DB_PASSWORD=unused-under-trust
PGPERF_QUERY_STATEMENT_TIMEOUT=3s
MCP_API_KEY=${"0123456789abcdef".repeat(4)}
OTEL_TRACING_ENABLED=false
`);
  const server = await serve([], { env });
  t.after(() => server.stop());
  const { client, json, text, close } = await connectTo(`http://localhost:${server.port}/mcp`, "legacy", {
    token: env.MCP_API_KEY,
  });

  const tools = (await client.listTools()).tools.map(({ name }) => name);
  const theirs =
    "top_slow_queries explain_query suggest_indexes unused_indexes table_health blocking_sessions slow_functions explain_function";
  assert.deepEqual(
    theirs.split(" ").filter((name) => !tools.includes(name)),
    [],
  );
  assert.ok(!tools.includes("query"), "switching must not open the data");

  assert.ok(records(await json("top_slow_queries", { orderBy: "calls", limit: 3 }), "statements").length > 0);
  assert.match(await text("explain_query", { sql: "SELECT * FROM orders", analyze: true }), /Seq Scan/);
  assert.equal(
    database.psql("SELECT DISTINCT usename FROM pg_stat_activity WHERE application_name LIKE 'pgsounder%'"),
    "mcp_readonly",
  );
  for (const uri of ["pg://schema/overview", "pg://schema/orders"])
    assert.match((await client.readResource({ uri })).contents[0].text, /orders/);
  assert.match(
    (await client.getPrompt({ name: "diagnose_slow_database" })).messages[0].content.text,
    /diagnose|top_slow_queries/,
  );
  await close();

  assert.deepEqual((await request(`${server.base}/actuator/health`)).json, { status: "UP" });
  const metrics = await request(`${server.base}/actuator/prometheus`, { headers: bearer(env.MCP_API_KEY) });
  assert.match(metrics.text, /^mcp_tool_duration_seconds_count\{tool="top_slow_queries",outcome="ok"\} 1$/m);
  assert.ok(server.audit().some((line) => line.event === "mcp_tool_call" && line.tool === "top_slow_queries"));
});

test("a dbecho.toml in the working directory serves on stdio and over HTTP", async (t) => {
  const cwd = path.dirname(
    configFile(
      `
[databases.shop]
url = "\${SHOP_URL}"
description = "Orders"

[databases.books]
url = "${database.url()}"
schema = "internal"

[settings]
row_limit = 2
query_timeout = 30
`,
      "dbecho.toml",
    ),
  );
  const env = { SHOP_URL: database.url() };
  const server = await serve([], { env, cwd });
  t.after(() => server.stop());
  for (const { client, json, text, close } of [await connect([], { env, cwd }), await server.connect("modern")]) {
    t.after(close);
    assert.deepEqual(
      records(await json("list_databases"), "databases").map(({ name }) => name),
      ["shop", "books"],
    );
    assert.equal((await json("query", { database: "shop", sql: "SELECT generate_series(1, 5)" })).next_offset, 2);
    assert.doesNotMatch(await text("schema", { database: "shop" }), /ledger/);
    assert.match((await client.readResource({ uri: "dbecho://databases/books/schema" })).contents[0].text, /ledger/);
  }
});
