// Runs `pgsounder serve --http` on a free port of loopback, and talks to it with the official clients or by hand.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { StreamableHTTPClientTransport as ModernTransport } from "@modelcontextprotocol/client";
import { StreamableHTTPClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { binary, environment, modernVersion, newClient, toolsOf } from "./pgsounder.js";
import { scratchFolder, until } from "./postgres.js";

export const key = "a-key-for-the-tests-only";
export const bearer = (token) => ({ authorization: `Bearer ${token}` });
export const transports = { legacy: LegacyTransport, modern: ModernTransport };
export const auditLines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));

export async function connectTo(url, era, { token = key, capabilities } = {}) {
  const transport = new transports[era](new URL(url), { requestInit: { headers: bearer(token) } });
  const client = newClient(era, capabilities);
  await client.connect(transport);
  return { ...toolsOf(client, era), transport };
}

/** Unlike fetch(), it sends any header. One that is undefined is left out. Gives { status, headers, text, json }. */
export async function request(url, { method = "GET", headers = {}, body, module = http, ...options } = {}) {
  const sent = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
  const outgoing = module.request(url, { method, headers: sent, agent: false, ...options });
  outgoing.end(body);
  const [response] = await once(outgoing, "response");
  const text = Buffer.concat(await response.toArray()).toString();
  const json = text && response.headers["content-type"] === "application/json" ? JSON.parse(text) : undefined;
  return { status: response.statusCode, headers: response.headers, text, json };
}

export const postHeaders = {
  ...bearer(key),
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
};

/** Options for request(). */
export const legacy = (method, params, headers = {}) => ({
  method: "POST",
  headers: { ...postHeaders, ...headers },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
});

export function modern(method, params = {}, headers = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": modernVersion,
    "io.modelcontextprotocol/clientCapabilities": {},
    ...params._meta,
  };
  const mirrored = {
    "mcp-protocol-version": modernVersion,
    "mcp-method": method,
    "mcp-name": params.name ?? params.uri,
  };
  return legacy(method, { ...params, _meta }, { ...mirrored, ...headers });
}

export const query = (sql, headers) => modern("tools/call", { name: "query", arguments: { sql } }, headers);

/** A bare connection. `closed` gives all that the server sent. */
export async function socketTo(port) {
  const socket = net.connect(port, "127.0.0.1");
  socket.received = "";
  socket.on("data", (chunk) => (socket.received += chunk)).on("error", () => {});
  socket.ended = new Promise((resolve) => socket.on("close", () => resolve(socket.received)));
  await once(socket, "connect");
  return socket;
}

export function headOf(headers, line = "POST /mcp") {
  const fields = Object.entries({ host: "localhost", ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${line} HTTP/1.1\r\n${fields.join("")}\r\n`;
}

/** Any HTTP server of a test's own, on loopback. */
export async function listen(handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.url = `http://127.0.0.1:${server.address().port}`;
  server.stop = () => server.close().closeAllConnections();
  return server;
}

/** `args` follow `serve --http ADDRESS`. */
export async function serve(args, { env, address = "0", cwd = scratchFolder(), program = binary } = {}) {
  const options = { env: environment({ MCP_API_KEY: key, ...env }), cwd, stdio: ["ignore", "ignore", "pipe"] };
  const child = spawn(program, ["serve", "--http", address, ...args], options);
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(child, "close").finally(() => process.off("exit", kill));
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  const [, url, base, port] = await until(() => {
    assert.equal(child.exitCode, null, stderr);
    return /serving MCP at ((\S+:(\d+))\/mcp)/.exec(stderr);
  }, "the HTTP server to start");

  const metrics = async () => (await request(`${base}/metrics`, { headers: bearer(key) })).text;
  return {
    url,
    base,
    port: Number(port),
    child,
    exited,
    metrics,
    stderr: () => stderr,
    audit: () => auditLines(stderr),
    connect: (era, clientOptions) => connectTo(url, era, clientOptions),
    send: (requestOptions) => request(url, requestOptions),
    metric: async (name) =>
      Number(
        (await metrics())
          .split("\n")
          .find((line) => line.startsWith(`${name} `))
          ?.split(" ")
          .pop(),
      ),
    async stop() {
      if (!child.killed) child.kill("SIGTERM");
      assert.deepEqual(await exited, [0, null], stderr.slice(-4000));
      assert.doesNotMatch(stderr, /Sanitizer|runtime error/, stderr.slice(-8000));
    },
  };
}

/** A table that a test locks, so that calls wait exactly as long as it wants. Needs a long lock_timeout. */
export class Gate {
  static table = "CREATE TABLE gate AS SELECT 1 AS passed;";
  static sql = "SELECT passed FROM gate";
  static patience = { PGSOUNDER_LOCK_TIMEOUT: "120s", PGSOUNDER_QUERY_TIMEOUT: "120s" };

  static async shut(database) {
    const gate = new Gate();
    gate.session = await database.session();
    await gate.session.query("BEGIN; LOCK gate");
    return gate;
  }

  waiting(count) {
    const sql = "SELECT FROM pg_locks WHERE relation = 'gate'::regclass AND NOT granted";
    return until(async () => (await this.session.query(sql)).rowCount === count, `${count} calls at the gate`);
  }

  async open() {
    await this.session.end();
  }
}
