// 200 HTTP clients on 4 database connections: failed calls, crossed replies, latency and memory over time.
// Usage: node bench/http.js [SECONDS]. Reads /proc, so it needs Linux. Exits 1 if a target is missed.
import fs from "node:fs";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { legacy, modern, serve } from "../tests/e2e/support/http.js";
import { Server, scratchFolder } from "../tests/e2e/support/postgres.js";
import { peakMb, residentMb } from "./support/figures.js";

const seconds = Number(process.argv[2] ?? 60);
const CLIENTS = 200;
const POOL_SIZE = 4;
const MAX_MEMORY_MB = 48;
const MAX_GROWTH_MB = 2; // over the second half: the allocator's arenas have filled by then

const postgres = await Server.start();
const database = postgres.database(
  "app",
  `
  CREATE TABLE orders AS SELECT id, id % 1000 AS customer, md5(id::text) AS note FROM generate_series(1, 20000) id;
  CREATE INDEX ON orders (customer);
  ANALYZE orders;`,
);
const env = { PGSOUNDER_POOL_SIZE: String(POOL_SIZE), PGSOUNDER_AUDIT_LOG: `${scratchFolder()}/audit.jsonl` };
const server = await serve(["--url", database.url()], { env });
const { pid } = server.child;

const end = Date.now() + seconds * 1000;
/** @type {number[]} */
const latencies = [];
let [sent, failed, crossed] = [0, 0, 0];

/**
 * Plain HTTP stands in for the official clients, which would use all of a small machine's CPU. Half are of each era,
 * half ask for progress, and all use the same request id, so that only the marker tells their replies apart.
 * @param {number} number
 */
async function client(number) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const opened = await server.send({ ...legacy("initialize", { protocolVersion: "2025-11-25" }), agent });
  const session = { "mcp-session-id": opened.headers["mcp-session-id"], "mcp-protocol-version": "2025-11-25" };
  while (Date.now() < end) {
    const marker = `marker-${sent++}-`;
    const sql = `SELECT '${marker}' AS marker, id, note FROM orders WHERE customer = ${sent % 1000}`;
    const params = { name: "query", arguments: { sql }, _meta: number % 4 < 2 ? { progressToken: 1 } : {} };
    const options = number % 2 ? legacy("tools/call", params, session) : modern("tools/call", params);
    const start = performance.now();
    const result = await server.send({ ...options, agent }).then(
      (reply) => reply.json?.result,
      () => undefined,
    );
    latencies.push(performance.now() - start);
    if (!result || result.isError) failed++;
    else if (result.content[0].text.split(marker).length !== 21) crossed++;
  }
  agent.destroy();
}

async function watch() {
  const session = await postgres.admin.session();
  const samples = [];
  while (Date.now() < end - 1000) {
    await sleep(500);
    const { rowCount } = await session.query(
      "SELECT FROM pg_stat_activity WHERE datname = 'app' AND backend_type = 'client backend'",
    );
    samples.push({ connections: rowCount, memory: residentMb(pid) });
  }
  return samples;
}

const [samples] = await Promise.all([watch(), ...Array.from({ length: CLIENTS }, (_, number) => client(number))]);
const peak = peakMb(pid);
const [userTicks, systemTicks] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
await server.stop();
await postgres.stop();

latencies.sort((a, b) => a - b);
const percentile = (/** @type {number} */ share) => latencies[Math.floor(latencies.length * share)].toFixed(0);
const [early, halfway, last] = [1 / 6, 1 / 2, 1].map((at) => samples[Math.floor((samples.length - 1) * at)].memory);
const connections = Math.max(...samples.map((sample) => sample.connections));
console.log(`| ${CLIENTS} clients for ${seconds} s | |
| --- | --- |
| Calls of 20 rows | ${sent} (${(sent / seconds).toFixed(0)} a second) |
| Failed calls | ${failed} |
| Crossed replies | ${crossed} |
| Database connections | ${connections} |
| Latency with queueing, p50 and p99 | ${percentile(0.5)} ms, ${percentile(0.99)} ms |
| pgsounder's CPU time for a call | ${(((userTicks + systemTicks) * 10) / sent).toFixed(2)} ms |
| Resident memory: early, halfway, at the end | ${[early, halfway, last].map((mb) => mb.toFixed(1)).join(", ")} MB |
| Peak memory | ${peak.toFixed(1)} MB |`);
const isMet = !failed && !crossed && connections <= POOL_SIZE && peak < MAX_MEMORY_MB && last - halfway < MAX_GROWTH_MB;
process.exitCode = isMet ? 0 : 1;
