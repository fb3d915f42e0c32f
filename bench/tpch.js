// suggest_indexes on TPC-H at scale factor 0.1: the planner's summed cost of the 22 queries, before and after the advice
// is built. Data and queries come from DuckDB's port of dbgen, through conda-forge. Usage: node bench/tpch.js
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { root, scratchFolder, Server } from "../tests/e2e/support/postgres.js";
import { advise, applied, inBothModes } from "./support/advice.js";
import { printTable } from "./support/figures.js";

const BUDGETS_MB = [10, 40];
const PRIMARY_KEYS = {
  region: "r_regionkey",
  nation: "n_nationkey",
  supplier: "s_suppkey",
  customer: "c_custkey",
  part: "p_partkey",
  partsupp: "ps_partkey, ps_suppkey",
  orders: "o_orderkey",
  lineitem: "l_orderkey, l_linenumber",
};

// The specification's fixed-width columns, which DuckDB makes VARCHAR. They widen the rows, and so change the costs.
const CHARACTERS = {
  25: "n_name|r_name|s_name|p_mfgr|l_shipinstruct",
  15: "s_phone|c_phone|o_orderpriority|o_clerk",
  10: "p_brand|p_container|c_mktsegment|l_shipmode",
  1: "o_orderstatus|l_returnflag|l_linestatus",
};
const withStandardTypes = (tables) =>
  Object.entries(CHARACTERS).reduce(
    (sql, [length, names]) => sql.replace(new RegExp(`(${names}) VARCHAR`, "g"), `$1 char(${length})`),
    tables.replaceAll("BIGINT", "integer"),
  );

/** Gives the script that loads the tables, and the queries. Later versions of DuckDB download dbgen on first use. */
function generate() {
  const folder = scratchFolder();
  const bin = execFileSync(`${root}/scripts/conda`, ["python-duckdb", "1.1"], { encoding: "utf8" }).trim();
  const program = `import duckdb, json
duckdb.sql("SET enable_progress_bar = false; CALL dbgen(sf = 0.1); EXPORT DATABASE '.' (FORMAT csv)")
print(json.dumps([query for (query,) in duckdb.sql("SELECT query FROM tpch_queries()").fetchall()]))`;
  const queries = JSON.parse(execFileSync(`${bin}/python`, ["-c", program], { cwd: folder }));
  const tables = fs.readFileSync(`${folder}/schema.sql`, "utf8");
  const copies = Object.keys(PRIMARY_KEYS).map((name) => `\\copy ${name} FROM '${folder}/${name}.csv' CSV HEADER`);
  return { script: [withStandardTypes(tables), ...copies, ""].join("\n"), queries };
}

function plannerCost(database, queries) {
  const costs = queries.map(
    (query) => JSON.parse(database.psql(`EXPLAIN (FORMAT JSON) ${query}`))[0].Plan["Total Cost"],
  );
  return Math.round(costs.reduce((a, b) => a + b)).toLocaleString("en");
}

const { script, queries } = generate();
const keys = Object.entries(PRIMARY_KEYS).map(([table, key]) => `ALTER TABLE ${table} ADD PRIMARY KEY (${key});`);
const server = await Server.start({ settings: { autovacuum: "off" } });
const table = [["Primary keys", "Costs", "Budget, MB", "Advice, s", "Indexes", "Built, MB", "Cost before", "After"]];
try {
  for (const hasKeys of [true, false]) {
    const database = server.database(`tpch_${hasKeys}`, `${script}${hasKeys ? keys.join("") : ""}VACUUM ANALYZE`);
    const before = plannerCost(database, queries);
    await inBothModes(database, async (mode) => {
      for (const budget of BUDGETS_MB) {
        const advice = await advise(database.url(), { queries, budget_mb: budget });
        const copy = applied(database, advice, `${database.name}_${mode}_${budget}`);
        const builtMb = advice.indexes.reduce((sum, index) => sum + index.builtBytes, 0) / 2 ** 20;
        const figures = [budget, advice.seconds.toFixed(1), advice.indexes.length, builtMb.toFixed(1)];
        table.push([hasKeys ? "yes" : "no", mode, ...figures, before, plannerCost(copy, queries)]);
      }
    });
  }
} finally {
  await server.stop();
}
printTable(table);
