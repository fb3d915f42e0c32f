// The closed loop of suggest_indexes: take its advice, build it on a copy, run the workload again, and compare.
//     node bench/advisor.js [shop|star|exhaustive]... [--scale=1]
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { Server, hasExtension, major, pgbin, root } from "../tests/e2e/support/postgres.js";
import { runWorkload, shop, shopSettings } from "../tests/e2e/support/shop.js";
import { advise, applied, inBothModes } from "./support/advice.js";
import { printTable } from "./support/figures.js";

const MB = 1024 * 1024;
const RUNS = 3;
const VISITS = 10;
const TIME = major >= 13 ? "exec_time" : "time";
const STAR_BUDGET_MB = 40;
const CUT_DOWN = { queries: 6, budgetsMb: [4, 8, 16] };
// What a person might try for the cut-down queries. The advised indexes are added, so the best set is no worse.
const CUT_DOWN_INDEXES = [
  "sales (show_id)",
  "sales (show_id) INCLUDE (amount)",
  "sales (buyer_id)",
  "sales (buyer_id) INCLUDE (amount)",
  "sales (day_id)",
  "sales USING brin (day_id)",
  "sales (venue_id)",
  "sales (venue_id, day_id)",
  "shows (artist_id)",
  "buyers (city, tier)",
  "refunds (sale_id)",
];

const read = (name) => fs.readFileSync(`${import.meta.dirname}/advisor/${name}`, "utf8");
const sum = (values) => values.reduce((a, b) => a + b, 0);
const percent = (before, after) => `${(100 * (1 - after / before)).toFixed(1)}%`;
const starQueries = read("star_queries.sql").split(";\n").filter(Boolean);

function printSection(title, rows) {
  console.log(`\n${title}\n`);
  printTable([Object.keys(rows[0]), ...rows.map(Object.values)]);
}

const slowdown = ([before, after], query) => after[query].fastestMs / before[query].fastestMs;
const worstStatement = (both) => Object.keys(both[0]).sort((a, b) => slowdown(both, b) - slowdown(both, a))[0];

function summary(mode, advice, [before, after]) {
  const ratios = advice.indexes.map((index) => index.size_bytes / index.builtBytes);
  const worst = worstStatement([before, after]);
  const [beforeMs, afterMs] = [before, after].map((times) => sum(Object.values(times).map((time) => time.totalMs)));
  return {
    costs: mode,
    "advice s": advice.seconds.toFixed(1),
    indexes: advice.indexes.length,
    "MB predicted": (sum(advice.indexes.map((index) => index.size_bytes)) / MB).toFixed(1),
    "MB built": (sum(advice.indexes.map((index) => index.builtBytes)) / MB).toFixed(1),
    "size, predicted/built": `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
    "gain predicted": `${advice.gainPct}%`,
    "gain in time": percent(beforeMs, afterMs),
    "times faster": (beforeMs / afterMs).toFixed(1),
    "worst statement, after/before": `${slowdown([before, after], worst).toFixed(2)} of ${Number(before[worst].fastestMs.toPrecision(2))} ms`,
    ...(before[worst].pages && { "its pages, after/before": (after[worst].pages / before[worst].pages).toFixed(2) }),
  };
}

/** Times the two in turn and keeps the least of each, since other work on the machine only ever adds time. */
async function timeBoth(databases, timeOnce) {
  const both = [{}, {}];
  for (let run = 0; run < RUNS; run++)
    for (const [i, database] of databases.entries())
      for (const [query, [totalMs, fastestMs, pages]] of Object.entries(await timeOnce(database))) {
        const known = both[i][query] ?? { totalMs, fastestMs };
        both[i][query] = {
          totalMs: Math.min(known.totalMs, totalMs),
          fastestMs: Math.min(known.fastestMs, fastestMs),
          pages,
        };
      }
  return both;
}

/** The function's own statement is left out, as its caller's time includes it. */
function timeShop(database) {
  runWorkload(database, { visits: VISITS });
  const times = database.psql(`SELECT json_object_agg(query,
      ARRAY[total_${TIME}, min_${TIME}, shared_blks_hit + shared_blks_read])
    FROM pg_stat_statements WHERE calls >= ${VISITS} AND query NOT LIKE '%avg(rating)%'`);
  return JSON.parse(times);
}

/** In the mix, a scan leaves pages mapped and cached for the statements after it. Alone, each starts alike. */
function timeAlone(database, query) {
  const script = ["visit", "product"]
    .map((name) => fs.readFileSync(`${root}/demo/pgbench/${name}.sql`, "utf8"))
    .join("");
  const statement = script.slice(script.indexOf(query.split("$")[0])).split(";")[0];
  const input = `${script.match(/^\\set .*$/gm).join("\n")}\n${statement};`;
  const sizes = ["orders", "customers", "products"].map(
    (table) => `--define=${table}=${database.psql(`SELECT max(id) FROM shop.${table}`)}`,
  );
  database.psql("SELECT pg_stat_statements_reset()");
  const flags = ["--no-vacuum", "--random-seed=1", "--time=2", "--file=-", ...sizes, database.url()];
  execFileSync(`${pgbin}/pgbench`, flags, { input, stdio: "pipe" });
  const meanMs = database.psql(`SELECT mean_${TIME} FROM pg_stat_statements WHERE query = $text$${query}$text$`);
  return { [query]: Array(2).fill(Number(meanMs)) };
}

async function shopLoop(server, scale) {
  const database = shop(server, { scale });
  const rows = await inBothModes(database, async (mode) => {
    runWorkload(database, { visits: VISITS });
    const advice = await advise(database.url("sounder"), {});
    const databases = [database, applied(database, advice, `shop_${mode}`)];
    const mixed = await timeBoth(databases, timeShop);
    const worst = worstStatement(mixed);
    const alone = await timeBoth(databases, (each) => timeAlone(each, worst));
    return { ...summary(mode, advice, mixed), "run alone, after/before": slowdown(alone, worst).toFixed(2) };
  });
  printSection(`The demo shop at scale ${scale}, from pg_stat_statements`, rows);
}

async function timeStar(database) {
  const session = await database.session();
  const times = {};
  for (const query of starQueries) {
    const start = performance.now();
    await session.query(query);
    times[query] = Array(2).fill(performance.now() - start);
  }
  await session.end();
  return times;
}

async function starLoop(database) {
  const rows = await inBothModes(database, async (mode) => {
    const advice = await advise(database.url(), { queries: starQueries, budget_mb: STAR_BUDGET_MB });
    return summary(mode, advice, await timeBoth([database, applied(database, advice, `star_${mode}`)], timeStar));
  });
  printSection(`The star schema: ${starQueries.length} queries, ${STAR_BUDGET_MB} MB`, rows);
}

/** The real planner's summed cost for a set of built indexes; the others are hidden from it. */
function costing(session, indexes, queries) {
  const known = new Map();
  return async (chosen) => {
    let total = 0;
    for (const query of queries) {
      const oids = chosen.filter((index) => query.includes(index.table)).map((index) => index.oid);
      const key = `${oids.sort()} ${query}`;
      if (!known.has(key)) {
        await session.query("UPDATE pg_index SET indisvalid = (indexrelid = ANY ($1)) WHERE indexrelid = ANY ($2)", [
          oids,
          indexes.map((index) => index.oid),
        ]);
        const { rows } = await session.query(`EXPLAIN (FORMAT JSON) ${query}`);
        known.set(key, rows[0]["QUERY PLAN"][0].Plan["Total Cost"]);
      }
      total += known.get(key);
    }
    return total;
  };
}

function* subsetsWithin([first, ...rest], bytes) {
  if (!first) return yield [];
  yield* subsetsWithin(rest, bytes);
  if (first.bytes <= bytes) for (const subset of subsetsWithin(rest, bytes - first.bytes)) yield [first, ...subset];
}

async function build(session, definition, number) {
  await session.query(`CREATE INDEX tried_${number} ON ${definition}`);
  const { rows } = await session.query("SELECT $1::regclass::oid, pg_relation_size($1)::int AS bytes", [
    `tried_${number}`,
  ]);
  return { ...rows[0], definition, table: definition.split(" ")[0] };
}

async function exhaustive(database) {
  if (hasExtension("hypopg")) database.psql("CREATE EXTENSION IF NOT EXISTS hypopg");
  const queries = starQueries.slice(0, CUT_DOWN.queries);
  const rows = [];
  for (const budget of CUT_DOWN.budgetsMb) {
    const advice = await advise(database.url(), { queries, budget_mb: budget });
    const advised = advice.indexes.map((index) => / ON public\.(.*?)( WITH .*)?;$/.exec(index.ddl)[1]);
    const session = await database.server.database(`star_${budget}`, "", `TEMPLATE ${database.name}`).session();
    const indexes = [];
    for (const definition of new Set([...CUT_DOWN_INDEXES, ...advised]))
      indexes.push(await build(session, definition, indexes.length));

    const cost = costing(session, indexes, queries);
    const chosen = indexes.filter((index) => advised.includes(index.definition));
    const [none, ours] = [await cost([]), await cost(chosen)];
    let [best, sets] = [none, 0];
    for (const subset of subsetsWithin(indexes, budget * MB)) {
      best = Math.min(best, await cost(subset));
      sets++;
    }
    await session.end();
    rows.push({
      "budget MB": budget,
      "sets tried": sets,
      "cost before": Math.round(none),
      "best set": Math.round(best),
      advice: Math.round(ours),
      "its MB built": (sum(chosen.map((index) => index.bytes)) / MB).toFixed(1),
      "share of the best gain": `${((100 * (none - ours)) / (none - best)).toFixed(2)}%`,
    });
  }
  printSection(`Against every set of built indexes: the first ${CUT_DOWN.queries} queries of the star schema`, rows);
}

const parts = process.argv.slice(2).filter((argument) => !argument.startsWith("--"));
const wants = (part) => parts.length === 0 || parts.includes(part);
const scale = Number(/--scale=(\S+)/.exec(process.argv.join(" "))?.[1] ?? 1);
// Compiling a plan that is thought costly would add to the time before, and flatter the advice.
const server = await Server.start({
  settings: { ...shopSettings, shared_buffers: "768MB", jit: "off", autovacuum: "off" },
});
try {
  if (wants("shop")) await shopLoop(server, scale);
  const star = wants("star") || wants("exhaustive") ? server.database("star", read("star.sql")) : undefined;
  if (wants("star")) await starLoop(star);
  if (wants("exhaustive")) await exhaustive(star);
} finally {
  await server.stop();
}
