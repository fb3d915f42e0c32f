// How fast logged_plans reads a large log, and in how much memory: node bench/logs.js [megabytes]
// Each log is made of auto_explain entries alone, the slowest case, from 2,000 statements whose constants vary.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { binary, environment } from "../tests/e2e/support/pgsounder.js";
import { scratchFolder, Server, until } from "../tests/e2e/support/postgres.js";

const MB = 1 << 20;
const STATEMENTS = 2000;
const size = Number(process.argv[2] ?? 1024) * MB;

/** Real entries of a server, by file ending and plan format. */
async function recordSamples() {
  const settings = {
    shared_preload_libraries: "auto_explain",
    logging_collector: "on",
    log_destination: "stderr, csvlog, jsonlog",
    log_filename: "server.log",
  };
  const server = await Server.start({ settings });
  const database = server.database(
    "app",
    `CREATE TABLE customers AS SELECT i AS id, 'name' || i AS name FROM generate_series(1, 1000) i;
     CREATE TABLE orders AS SELECT i AS id, i % 1000 AS customer_id, i % 97 AS total FROM generate_series(1, 20000) i;
     ANALYZE`,
  );
  const samples = [];
  for (const format of ["text", "json"]) {
    const files = ["log", "csv", "json"].map((ending) => ({ ending, path: `${server.data}/log/server.${ending}` }));
    const starts = files.map(({ path }) => fs.statSync(path).size);
    database.psql(`SET auto_explain.log_analyze = on; SET auto_explain.log_buffers = on; SET auto_explain.log_format = ${format};
      SET auto_explain.log_min_duration = 0;
      SELECT c.name, count(*), sum(o.total) AS spent_label FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.total > 50 AND c.name <> 'some constant' GROUP BY c.name ORDER BY 3 DESC LIMIT 10`);
    for (const [i, { ending, path }] of files.entries()) {
      const text = await until(() => fs.readFileSync(path).subarray(starts[i]).toString());
      samples.push({ ending, format, text });
    }
  }
  await server.stop();
  return samples;
}

function writeLog(path, sample) {
  const entries = Array.from({ length: 2 * STATEMENTS }, (_, i) =>
    sample.replaceAll("spent_label", `spent_${i % STATEMENTS}`).replaceAll("some constant", `constant ${i}`),
  );
  const block = Buffer.from(entries.join(""));
  const blocks = Math.ceil(size / block.length);
  for (let i = 0; i < blocks; i++) fs.appendFileSync(path, block);
  return { bytes: blocks * block.length, entries: blocks * entries.length };
}

const folder = scratchFolder();
console.log(
  "| Log | Plans | MB | Entries | MB/s | MB per CPU second | Peak memory, MB |\n| --- | --- | --- | --- | --- | --- | --- |",
);
for (const { ending, format, text } of await recordSamples()) {
  const path = `${folder}/server.${ending}`;
  const { bytes, entries } = writeLog(path, text);
  const command = ["-f", "%e %U %S %M", binary, "logged-plans", "--file", path, "--format", "json"];
  const run = spawnSync("time", command, { encoding: "utf8", env: environment({ PGSOUNDER_QUERY_TIMEOUT: "300" }) });
  fs.rmSync(path);
  if (run.status !== 0) throw new Error(run.error?.message ?? run.stderr);
  if (JSON.parse(run.stdout).facts.entries !== entries) throw new Error(`Entries were lost: ${run.stdout}`);
  const [wall, user, system, peakKb] = run.stderr.trim().split(" ").map(Number);
  const figures = [bytes / MB, entries, bytes / MB / wall, bytes / MB / (user + system), peakKb / 1024].map(Math.round);
  console.log(`| ${{ log: "stderr", csv: "csvlog", json: "jsonlog" }[ending]} | ${format} | ${figures.join(" | ")} |`);
}
