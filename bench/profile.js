// How fast analyze is against queries for each column, and how much memory it takes on ten times the rows.
// Usage: node bench/profile.js [--no-memory]
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { binary, connect, environment, records } from "../tests/e2e/support/pgsounder.js";
import { Server } from "../tests/e2e/support/postgres.js";
import { median, timed } from "./support/figures.js";

const ROWS = 1_000_000;
const COLUMNS = {
  id: "g::bigint",
  customer_id: "(random() * 50000)::int",
  quantity: "(1 + random() * 9)::smallint",
  total: "(exp(random() * 7))::numeric(12, 2)",
  score: "random()",
  status: "(ARRAY['new', 'paid', 'shipped', 'returned'])[1 + g % 4]",
  email: "'user' || (random() * 1e9)::bigint || '@example.com'",
  note: "CASE WHEN g % 3 = 0 THEN 'Leave it at door ' || g % 5000 END",
  is_gift: "random() < 0.1",
  created_at: "timestamptz '2023-01-01' + g * interval '41 seconds'",
  due_on: "date '2023-01-01' + (random() * 700)::int",
  reference: "md5(g::text)::uuid",
};
const HAS_NO_MIN = ["is_gift", "reference"];

async function seconds(work, runs) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push((await timed(work)).ms / 1000);
  return median(times);
}

/** Gives the distinct count of each column. */
async function queryEachColumn(session) {
  const distinct = {};
  for (const name of Object.keys(COLUMNS)) {
    const bounds = HAS_NO_MIN.includes(name) ? "" : `, min(${name}), max(${name})`;
    const { rows } = await session.query(`SELECT count(${name}), count(DISTINCT ${name}) AS n${bounds} FROM orders`);
    distinct[name] = Number(rows[0].n);
    await session.query(`SELECT ${name}, count(*) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 5`);
  }
  return distinct;
}

/** GNU time reports the peak resident size. */
function peakMegabytes(database) {
  const env = environment({ PGSOUNDER_MAX_PROFILE_ROWS: String(20 * ROWS), PGSOUNDER_QUERY_TIMEOUT: "600" });
  const args = ["analyze", "many_orders", "--mode", "exact", "--format", "json", "--url", database.url()];
  const { stdout, stderr } = spawnSync("/usr/bin/time", ["-f", "%M", binary, ...args], { env, encoding: "utf8" });
  assert.equal(JSON.parse(stdout).facts.rows, 10 * ROWS, stderr);
  return Number(stderr.trim().split("\n").at(-1)) / 1024;
}

const server = await Server.start({ settings: { shared_buffers: "256MB" } });
try {
  const selected = Object.entries(COLUMNS).map(([name, value]) => `${value} AS ${name}`);
  const rowsOf = (count) => `SELECT ${selected} FROM generate_series(1, ${count}) g`;
  const database = server.database(
    "bench",
    `SELECT setseed(0);
    CREATE UNLOGGED TABLE orders AS ${rowsOf(ROWS)}; VACUUM ANALYZE orders;`,
  );
  const session = await database.session();
  const tools = await connect(database.url());
  let truth, report;
  const baseline = await seconds(async () => (truth = await queryEachColumn(session)), 1);
  const exact = await seconds(
    async () => (report = await tools.json("analyze", { table: "orders", mode: "exact" })),
    3,
  );
  const sample = await seconds(() => tools.json("analyze", { table: "orders", mode: "sample" }), 3);
  await tools.close();
  const error = Math.max(...records(report, "columns").map((row) => Math.abs(row.distinct / truth[row.column] - 1)));

  const faster = (time) => `${time.toFixed(2)} s, ${(baseline / time).toFixed(1)} times faster`;
  console.log("| 1 million rows, 12 columns | Measured | Target |\n| --- | --- | --- |");
  console.log(`| Two queries for each column | ${baseline.toFixed(2)} s | |`);
  console.log(`| analyze, exact | ${faster(exact)} | 5 times |`);
  console.log(`| analyze, sample | ${faster(sample)} | 40 times |`);
  console.log(`| Largest error of a distinct count | ${(100 * error).toFixed(2)}% | 2% |`);
  if (!process.argv.includes("--no-memory")) {
    database.psql(`CREATE VIEW many_orders AS ${rowsOf(10 * ROWS)}`);
    console.log(`| Peak memory on 10 million rows | ${peakMegabytes(database).toFixed(0)} MB | 256 MB |`);
  }
} finally {
  await server.stop();
}
