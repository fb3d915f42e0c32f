// Streamable HTTP in both eras.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Gate, bearer, key, legacy, modern, postHeaders, query, request, serve } from "./support/http.js";
import { eras, modernVersion, records } from "./support/pgsounder.js";
import { Server, until } from "./support/postgres.js";

let postgres, database, server;

before(async () => {
  postgres = await Server.start();
  database = postgres.database("app", Gate.table);
  server = await serve(["--url", database.url()], { env: { ...Gate.patience, PGSOUNDER_CONFIRM_COST: "1" } });
});
after(() => server.stop().finally(() => postgres.stop()));

const initialize = async (protocolVersion, capabilities = {}) =>
  (await server.send(legacy("initialize", { protocolVersion, capabilities }))).headers["mcp-session-id"];

for (const era of eras) {
  describe(`the official ${era} client`, () => {
    test("lists, calls, reads and completes", async () => {
      const { client, json, error, close } = await server.connect(era);
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === "query"));
      assert.deepEqual(records(await json("query", { sql: "SELECT 'é😀' AS v" }), "rows"), [{ v: "é😀" }]);
      assert.match(await error("query", { sql: "DROP TABLE gate" }), /read-only/);
      assert.match((await client.readResource({ uri: "pg://databases" })).contents[0].text, /app/);
      await assert.rejects(client.readResource({ uri: "pg://é" }), /Resource not found/);
      assert.ok((await client.listPrompts()).prompts.length > 0);
      await close();
    });

    test("gets progress before the result", async () => {
      const { text, close } = await server.connect(era);
      const steps = [];
      await text("activity", { seconds: 1 }, { onprogress: ({ progress }) => steps.push(progress) });
      assert.ok(steps.length > 0);
      assert.deepEqual(
        steps,
        [...new Set(steps)].sort((a, b) => a - b),
      );
      await close();
    });

    test("is asked before a costly statement runs", async () => {
      const { client, call, close } = await server.connect(era, { capabilities: { elicitation: { form: {} } } });
      const answers = [{ action: "accept", content: { ok: true } }, { action: "decline" }];
      client.setRequestHandler(era === "legacy" ? ElicitRequestSchema : "elicitation/create", () => answers.shift());
      const explain = async () =>
        (await call("explain_query", { sql: "SELECT count(*) FROM generate_series(1, 1000)", analyze: true }))
          .content[0].text;
      assert.match(await explain(), /execution_ms/);
      assert.doesNotMatch(await explain(), /execution_ms/);
      assert.equal(answers.length, 0);
      await close();
    });

    test("cancels its own call, and not another client's with the same id", async () => {
      const [mine, other] = [await server.connect(era), await server.connect(era)];
      const gate = await Gate.shut(database);
      const abort = new AbortController();
      const cancelled = assert.rejects(mine.call("query", { sql: `${Gate.sql} -- ${era}` }, { signal: abort.signal }));
      const survivor = other.text("query", { sql: Gate.sql });
      await gate.waiting(2);
      abort.abort();
      await cancelled;
      await gate.waiting(1);
      await gate.open();
      assert.match(await survivor, /^1$/m);
      const line = await until(() => server.audit().find(({ args }) => args.sql?.preview.endsWith(`-- ${era}`)));
      assert.equal(line.outcome, "cancelled");
      await Promise.all([mine.close(), other.close()]);
    });

    test("gets its own replies among many", async () => {
      const clients = await Promise.all(Array.from({ length: 10 }, () => server.connect(era)));
      await Promise.all(
        Array.from({ length: 100 }, async (_, n) => {
          assert.deepEqual(records(await clients[n % 10].json("query", { sql: `SELECT ${n} AS n` }), "rows"), [{ n }]);
        }),
      );
      await Promise.all(clients.map((client) => client.close()));
    });
  });
}

test("a client that leaves frees its database connection, whether or not its reply would stream", async () => {
  const gate = await Gate.shut(database);
  const call = { name: "query", arguments: { sql: Gate.sql } };
  for (const build of [legacy, modern]) {
    for (const _meta of [{}, { progressToken: 1 }]) {
      const abort = new AbortController();
      const left = assert.rejects(server.send({ ...build("tools/call", { ...call, _meta }), signal: abort.signal }));
      await gate.waiting(1);
      abort.abort();
      await Promise.all([left, gate.waiting(0)]);
    }
  }
  await gate.open();
});

test("a client that leaves in the middle of a stream ends its call", async () => {
  const { headers, body } = modern("tools/call", {
    name: "activity",
    arguments: { seconds: 60 },
    _meta: { progressToken: "p" },
  });
  const response = await fetch(server.url, { method: "POST", headers, body });
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  const reader = response.body.getReader();
  assert.match(Buffer.from((await reader.read()).value).toString(), /^event: message\ndata: .*"progressToken":"p"/);
  await reader.cancel();
  await until(() => server.audit().some((line) => line.args.seconds === 60 && line.outcome === "cancelled"));
});

test("a question holds no database connection, and ends when its client leaves", async () => {
  const session = { "mcp-session-id": await initialize("2025-11-25", { elicitation: {} }) };
  const sql = "SELECT 'unanswered' FROM generate_series(1, 1000)";
  const { headers, body } = legacy("tools/call", { name: "explain_query", arguments: { sql, analyze: true } }, session);
  const reader = (await fetch(server.url, { method: "POST", headers, body })).body.getReader();
  assert.match(Buffer.from((await reader.read()).value).toString(), /elicitation\/create/);
  assert.equal(await server.metric('mcp_pool_connections{database="app",server="primary",state="busy"}'), 0);
  await reader.cancel();
  assert.equal((await until(() => server.audit().find(({ args }) => args.sql?.preview === sql))).outcome, "cancelled");
});

test("a modern request's headers must agree with its body", async () => {
  const future = { _meta: { "io.modelcontextprotocol/protocolVersion": "2099-01-01" } };
  const table = [
    [query("SELECT 1", { "mcp-method": undefined }), 400, -32020],
    [query("SELECT 1", { "mcp-method": "tools/list" }), 400, -32020],
    [query("SELECT 1", { "mcp-name": undefined }), 400, -32020],
    [query("SELECT 1", { "mcp-name": "Query" }), 400, -32020],
    [query("SELECT 1", { "mcp-name": ["query", "schema"] }), 400, -32020],
    [query("SELECT 1", { "mcp-name": "=?base64?***?=" }), 400, -32020],
    [query("SELECT 1", { "mcp-name": `=?base64?${btoa("query\0x")}?=` }), 400, -32020],
    [query("SELECT 1", { "mcp-protocol-version": undefined }), 400, -32020],
    [query("SELECT 1", { "mcp-protocol-version": "2025-11-25" }), 400, -32020],
    [modern("tools/list", future, { "mcp-protocol-version": "2099-01-01" }), 400, -32022],
    [legacy("tools/list", {}, { "mcp-protocol-version": modernVersion }), 400, -32602],
    [legacy("tools/list", {}, { "mcp-protocol-version": "1999-01-01" }), 400, -32022],
    [modern("ping"), 404, -32601],
    [legacy("no/such"), 200, -32601],
    [modern("tools/call", { name: "no_such" }), 200, -32602],
    [query("SELECT 1", { "mcp-name": `=?base64?${btoa("query")}?=` }), 200, undefined],
    [query("SELECT 1", { "mcp-name": " query ", "mcp-session-id": "ignored" }), 200, undefined],
  ];
  for (const [options, status, code] of table) {
    const reply = await server.send(options);
    assert.deepEqual([reply.status, reply.json.error?.code, reply.json.id], [status, code, 1], JSON.stringify(options));
    assert.equal(reply.headers["mcp-session-id"], undefined);
  }
});

test("what is no MCP request gets the status that says why", async () => {
  const post = (body, headers) => ({ method: "POST", headers: { ...postHeaders, ...headers }, body });
  const ping = legacy("ping").body;
  const table = [
    [post('{"jsonrpc":"2.0","method":"notifications/initialized"}'), 202],
    [post('{"jsonrpc":"2.0","id":7,"result":{}}'), 202],
    [post("{"), 400],
    [post(""), 400],
    [post("[".repeat(100_000)), 400],
    [post(Buffer.from([0x22, 0xff, 0x22])), 400],
    [post(ping, { "content-type": "text/plain" }), 415],
    [post(ping, { "content-type": undefined }), 415],
    [post(ping, { accept: "text/html" }), 406],
    [post(`\ufeff${ping}\r\n`, { "content-type": "Application/JSON; charset=utf-8", accept: undefined }), 200],
    [post(`[${ping},${ping}]`), 200],
    [post(`[${ping}]`, { "mcp-protocol-version": "2025-11-25" }), 400],
    [{ headers: bearer(key) }, 405],
    [{ method: "DELETE", headers: bearer(key) }, 405],
  ];
  for (const [options, status] of table) {
    const reply = await server.send(options);
    assert.equal(reply.status, status, JSON.stringify(options).slice(0, 300));
    if (status === 202) assert.equal(reply.text, "");
    if (status === 405) assert.equal(reply.headers.allow, "POST");
  }
  assert.equal((await request(`${server.base}/sse`, { headers: bearer(key) })).status, 404);
});

test("a legacy session keeps what was agreed until it is ended", async () => {
  const inSession = (id) => ({ "mcp-session-id": id });
  const batch = (id) => server.send({ ...legacy("", {}, inSession(id)), body: `[${legacy("ping").body}]` });
  const [old, current] = [await initialize("2025-03-26"), await initialize("2025-11-25")];
  assert.deepEqual([(await batch(old)).status, (await batch(current)).status], [200, 400]);
  for (const unknown of ["x", current.replace("2025-11-25", "2025-03-26")])
    assert.equal((await server.send(legacy("ping", {}, inSession(unknown)))).status, 404);

  const gate = await Gate.shut(database);
  const running = server.send(
    legacy("tools/call", { name: "query", arguments: { sql: Gate.sql } }, inSession(current)),
  );
  await gate.waiting(1);
  const end = () => server.send({ method: "DELETE", headers: { ...bearer(key), ...inSession(current) } });
  assert.equal((await end()).status, 200);
  assert.equal((await running).text, "");
  await gate.open();
  assert.equal((await server.send(legacy("ping", {}, inSession(current)))).status, 404);
  assert.equal((await end()).status, 404);
  assert.equal((await server.send(legacy("ping", {}, inSession(old)))).status, 200);
});
