// How long diagnose takes on the demo shop, and how the health tools grow with the catalog and the workload.
// Usage: node bench/diagnose.js [shop] [growth] [huge]. The 20,000 tables of huge take many minutes to create.
import assert from "node:assert/strict";
import { connect, findings, records } from "../tests/e2e/support/pgsounder.js";
import { Server } from "../tests/e2e/support/postgres.js";
import { runWorkload, shop, shopSettings } from "../tests/e2e/support/shop.js";
import { median, printTable, timed } from "./support/stdio.js";

const wanted = (part) => process.argv.length === 2 || process.argv.includes(part);
const table = [["Database", "Tool", "Median ms", "Characters"]];

async function measure(label, tools, tool, runs) {
  const samples = [];
  for (let run = 0; run < runs; run++) samples.push(await timed(() => tools.text(tool)));
  table.push([label, tool, median(samples.map(({ ms }) => ms)).toFixed(0), String(samples[0].value.length)]);
}

async function onShop(server) {
  const database = shop(server, { scale: 1 });
  runWorkload(database, { visits: 10 });
  const tools = await connect(database.url("sounder"));
  await measure("Demo shop, 4.5 million rows", tools, "diagnose", 5);
  const codes = findings(await tools.json("diagnose")).map(({ code }) => code);
  await tools.close();
  const planted = ["MISSING_INDEX", "N_PLUS_ONE", "READ_ONLY_FUNCTION_VOLATILE", "AUTOVACUUM_DISABLED", "DEAD_TUPLES", "UNUSED_INDEX", "DUPLICATE_INDEX"];
  assert.deepEqual(planted.filter((code) => !codes.includes(code)), []);
}

/** Each table has a sequence, an unused index and an unindexed key. Partitions and statements grow with them. */
async function onCatalog(server, tables) {
  const each = (count, statement) => `SELECT format($$${statement}$$, g) FROM generate_series(1, ${count}) g \\gexec\n`;
  const database = server.database(`tables_${tables}`, `
    CREATE EXTENSION pg_stat_statements; CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id);
    ${each(tables, "CREATE TABLE t%1$s (id serial PRIMARY KEY, up int REFERENCES t%1$s, n int); CREATE INDEX ON t%1$s (n)")}
    ${each(tables / 2, "CREATE TABLE p%1$s PARTITION OF parts FOR VALUES IN (%1$s)")}
    ANALYZE pg_class, pg_index, pg_attribute, pg_constraint, pg_depend, pg_sequence, pg_inherits; SELECT pg_stat_statements_reset();
    ${each(tables / 4, "SELECT count(*) FROM t%s")}`);
  const tools = await connect(database.url(), { env: { PGSOUNDER_QUERY_TIMEOUT: "120" } });
  for (const tool of ["top_slow_queries", "table_health", "unused_indexes", "diagnose"])
    await measure(`${tables.toLocaleString("en")} tables`, tools, tool, 3);
  assert.deepEqual(records(await tools.json("diagnose"), "checks").filter(({ status }) => status === "skipped"), []);
  await tools.close();
}

const server = await Server.start({ settings: { ...shopSettings, "pg_stat_statements.max": 10000, max_locks_per_transaction: 512 } });
try {
  if (wanted("shop")) await onShop(server);
  if (wanted("growth")) for (const tables of [1000, 4000]) await onCatalog(server, tables);
  if (process.argv.includes("huge")) await onCatalog(server, 20000);
} finally {
  await server.stop();
}
printTable(table);
