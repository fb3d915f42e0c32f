// Every tool at the usual size and at ten times that, on servers with PostgreSQL's default limits.
// Usage: node bench/scale.js [--only REGEXP] [--keep | USUAL_URL TENFOLD_URL]
// Loading takes most of the time: --keep loads, prints the two URLs for later runs, and waits for Ctrl-C.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { parseArgs } from "node:util";
import { binary, configFile } from "../tests/e2e/support/pgsounder.js";
import { scratchFolder, Server } from "../tests/e2e/support/postgres.js";
import { median, printTable, timed } from "./support/figures.js";
import { launch } from "./support/stdio.js";

const SIZES = [1, 10].map((n) => ({ tables: 2000 * n, partitions: 1000 * n, statements: 500 * n, nodes: 500 * n }));
const RUNS = 3;
const REPEATED_UNDER_MS = 5000;

/** Commits often enough to stay within the default lock table. */
const each = (count, statement, ...values) => `
  DO $do$ BEGIN FOR g IN 1..${count} LOOP
    EXECUTE format($$${statement}$$, ${["g", ...values]});
    IF g % 50 = 0 THEN COMMIT; END IF;
  END LOOP; END $do$;`;

/** Tables without TOAST that refer to each other as a tree. The partitions are on two levels, because adding one
 * takes time in proportion to its siblings. */
const catalogOf = ({ tables, partitions }) => `
  SET synchronous_commit = off;
  CREATE EXTENSION pg_stat_statements;
  SELECT 'CREATE EXTENSION hypopg' FROM pg_available_extensions WHERE name = 'hypopg' \\gexec
  ${each(
    tables,
    `CREATE TABLE item%s (id serial PRIMARY KEY, owner int REFERENCES item%s, name varchar(40), code char(3),
    price numeric(9, 2), quantity int, is_active bool, made date, created_at timestamptz, updated_at timestamptz)`,
    "greatest(g / 2, 1)",
  )}
  ${each(tables / 10, "CREATE INDEX ON item%s (made)")}
  ${each(tables / 20, "CREATE FUNCTION total%1$s() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM item%1$s); END'")}
  CREATE TABLE readings (site int, sensor int, day date, value int, password varchar(20)) PARTITION BY LIST (site);
  ${each(100, "CREATE TABLE site_%1$s PARTITION OF readings FOR VALUES IN (%1$s) PARTITION BY LIST (sensor)")}
  ${each(partitions, "CREATE TABLE readings_%1$s PARTITION OF site_%2$s FOR VALUES IN (%1$s)", "g % 100 + 1")}
  ${each(partitions, "INSERT INTO readings_%1$s VALUES (%2$s, %1$s, date '2024-01-01' + %1$s %% 365, %1$s, 'hunter2')", "g % 100 + 1")}
  ANALYZE pg_class, pg_attribute, pg_constraint, pg_index, pg_inherits, pg_type, pg_depend, pg_sequence, pg_attrdef, pg_proc;`;

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i + 1));

const workloadOf = ({ tables, statements }) => `
  SET track_functions = 'all';
  ${range(tables / 20, (n) => `SELECT total${n}();`).join("\n")}
  SELECT pg_stat_statements_reset();
  ${range(statements, (n) => `SELECT count(*) FROM item${n} WHERE quantity = 1;`).join("\n")}`;

async function load(size) {
  const server = await Server.start({
    settings: { autovacuum: "off", "pg_stat_statements.max": 10000, max_wal_size: "4GB" },
  });
  const database = server.database("scale", catalogOf(size));
  database.psql(workloadOf(size));
  return database;
}

/** Its plan has a node for every second partition. */
const WIDE_QUERY = "SELECT value FROM readings WHERE site <= 50 AND value > 0";

const pastedPlan = ({ nodes }) =>
  [
    `Append  (cost=0.00..${nodes * 200}.00 rows=${nodes} width=4) (actual time=0.010..${nodes}.000 rows=${nodes * 500} loops=1)`,
    ...range(
      nodes - 1,
      (n) => `  ->  Seq Scan on item${n}  (cost=0.00..200.00 rows=1 width=4) (actual time=0.010..0.900 rows=500 loops=1)
        Filter: (quantity = 1)
        Rows Removed by Filter: 20000`,
    ),
  ].join("\n");

const logOf = ({ statements }) =>
  range(
    statements,
    (n) => `2024-01-01 00:00:00.000 UTC [1] LOG:  duration: ${n}.000 ms  plan:
\tQuery Text: SELECT * FROM item${n}
\tSeq Scan on item${n}  (cost=0.00..200.00 rows=1 width=4)\n`,
  ).join("");

async function everyPage(call, { tables }) {
  let listed = 0;
  for (let offset = 0; offset !== undefined;) {
    const text = await call("schema", { offset });
    listed += text.match(/^public\.item/gm)?.length ?? 0;
    offset = /^next_offset: (\d+)/m.exec(text)?.[1];
  }
  assert.equal(listed, tables);
  return "";
}

const withHistory = (call, size, recording) => recording.call("diagnose", {}).then((texts) => texts.join(""));

/** A job's name starts with its tool. It gives the arguments, and what the reply must hold. */
const jobsOf = (size) => [
  ["list_databases", {}, /two/],
  ["health", { database: "one" }, /ok/],
  ["summary", { database: "one" }, /largest/],
  ["schema, first page", {}, /next_offset/],
  ["schema, every page", everyPage, /^/],
  ["describe, a table", { table: "item7" }, /item14/],
  ["describe, partitioned", { table: "readings" }, /site_1/],
  ["find", { pattern: "price", database: "one" }, /price/],
  ["query, a table", { sql: "SELECT count(*) FROM item7" }, /^0$/m],
  [
    "query, a secret in every partition",
    { sql: "SELECT upper(password), value + 1 FROM readings LIMIT 1" },
    /<redacted>\|\d/,
  ],
  ["explain", { sql: WIDE_QUERY }, /Append/],
  ["sample, a table", { table: "item7" }, /quantity/],
  ["sample, partitioned", { table: "readings" }, /<redacted>/],
  ["compare, two schemas", {}, /identical: true/],
  ["analyze, partitioned", { table: "readings" }, /sensor/],
  ["anomalies, a table", { table: "item7" }, /tables_checked: 1/],
  ["anomalies, partitioned", { table: "readings" }, /tables_checked: 1/],
  ["trend, partitioned", { table: "readings", date_column: "day" }, /2024-12/],
  ["erd, everything", {}, /item1/],
  ["erd, a join path", { table: `item${size.tables}`, to: "item3" }, /JOIN/],
  ["diagnose", {}, /^(?![^]*(?<!CHECKSUM_FAILURES|LIMIT_FORECAST)\|skipped\|)/],
  ["diagnose, with the first snapshot of a history", withHistory, /first snapshot/, { runs: 1 }],
  ["diagnose, with a later snapshot", withHistory, /^(?![^]*first snapshot)/],
  ["top_slow_queries", {}, /item\d/],
  ["explain_query, planned", { sql: WIDE_QUERY }, /node_count/],
  ["explain_query, pasted", { plan: pastedPlan(size) }, new RegExp(`node_count: ${size.nodes}`)],
  ["suggest_indexes, the workload", {}, /item\d/],
  ["suggest_indexes, partitioned", { sql: "SELECT day FROM readings WHERE value = 7" }, /^/],
  ["unused_indexes", {}, /made_idx/],
  ["table_health", {}, /live_rows/],
  ["table_health, partitioned", { table: "readings" }, /live_rows/],
  ["blocking_sessions", {}, /^/],
  ["activity, for a second", { seconds: 1 }, /^/],
  ["slow_functions", {}, /total\d/],
  ["explain_function", { sql: "SELECT total7()" }, /total7/],
  ["logged_plans", {}, /item\d/],
  ["check_migration, one statement", { sql: "ALTER TABLE item1 ALTER quantity TYPE bigint" }, /BLOCKS_/],
  ["check_migration, partitioned", { sql: "CREATE INDEX ON readings (value)" }, /BLOCKS_/],
  [
    "check_migration, every fifth table",
    { sql: range(size.tables / 5, (n) => `CREATE INDEX ON item${n} (code);`).join("\n") },
    /BLOCKS_/,
  ],
  // Last, since its statements, one or two for each table, push the workload out of pg_stat_statements.
  ["anomalies, every table", {}, /tables_checked: [1-9]/],
];

/** The median milliseconds of each job (a slow one runs once); NaN, with the reason on stderr, for one that fails. */
async function measure(url, size, only) {
  const log = `${scratchFolder()}/plans.log`;
  fs.writeFileSync(log, logOf(size));
  const config = `[databases.one]\nurl = "${url}"\nlogs = "${log}"\n[databases.two]\nurl = "${url}"\n[settings]\ndefault_database = "one"\n`;
  const start = (history) => launch({ command: binary, args: ["--config", configFile(config), "--history", history] });
  const tools = await start("off");
  const recording = await start(`${scratchFolder()}/history.db`);
  const call = async (tool, args) => (await tools.call(tool, args)).join("");
  const results = new Map();
  for (const [name, args, expected, { runs = RUNS } = {}] of jobsOf(size).filter(([name]) => only.test(name))) {
    const job = () => (typeof args === "function" ? args(call, size, recording) : call(name.split(",")[0], args));
    try {
      const times = [];
      while (times.length < runs && !(times[0] > REPEATED_UNDER_MS)) {
        const { ms, value } = await timed(job);
        assert.ok(expected.test(value), `the reply does not match ${expected}: ${value.slice(-1500)}`);
        times.push(ms);
      }
      results.set(name, median(times));
      console.error(`${size.tables} tables, ${name}: ${median(times).toFixed(0)} ms`);
    } catch (error) {
      results.set(name, NaN);
      console.error(`${size.tables} tables, ${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  await tools.close();
  await recording.close();
  return results;
}

const options = { only: { type: "string", default: "" }, keep: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const loaded = [];
if (positionals.length === 0) for (const size of SIZES) loaded.push(await load(size));
const urls = [...positionals, ...loaded.map((database) => database.url())];
if (values.keep) {
  console.log(urls.join(" "));
  await once(process, "SIGINT");
} else {
  const usual = await measure(urls[0], SIZES[0], new RegExp(values.only));
  const tenfold = await measure(urls[1], SIZES[1], new RegExp(values.only));
  const shown = (number, digits) => (Number.isNaN(number) ? "failed" : number.toFixed(digits));
  printTable([
    ["Tool", "ms at 1x", "ms at 10x", "Ratio"],
    ...[...usual].map(([name, ms]) => [
      name,
      shown(ms, 0),
      shown(tenfold.get(name), 0),
      shown(tenfold.get(name) / ms, 1),
    ]),
  ]);
}
for (const { server } of loaded) await server.stop();
