// pgsounder beside the other PostgreSQL MCP servers and bare libpq, interleaved against one database.
// Every answer is checked. Usage: node bench/peers.js [launch] [calls] [schema] [distant]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { relay } from "../tests/e2e/support/link.js";
import { root, Server } from "../tests/e2e/support/postgres.js";
import { contenders } from "./support/contenders.js";
import { median, printTable, timed } from "./support/figures.js";
import { launch } from "./support/stdio.js";

const wanted = (part) => process.argv.length === 2 || process.argv.includes(part);
const one = "SELECT 1";
const page = "SELECT id, name, city, price, stock, sku FROM items ORDER BY id LIMIT 500";

const server = await Server.start();
const database = server.database(
  "bench",
  `
  CREATE TABLE items AS SELECT g AS id, 'Item ' || g AS name, (ARRAY['Oslo', 'Lima', 'Pune'])[1 + g % 3] AS city,
    (g % 900 + 0.25)::numeric(10, 2) AS price, g % 77 AS stock, md5(g::text) AS sku FROM generate_series(1, 10000) g;
  ALTER TABLE items ADD PRIMARY KEY (id); VACUUM ANALYZE items`,
);
const expected = Object.fromEntries(
  [one, page].map((sql) => [
    sql,
    database
      .psql(sql)
      .split("\n")
      .map((l) => l.split("|")),
  ]),
);
const all = contenders(database);

const floor = `${root}/.cache/floor`;
const libpq = execFileSync("pkg-config", ["--cflags", "--libs", "libpq"], { encoding: "utf8" }).trim().split(" ");
execFileSync("cc", ["-O2", "-o", floor, `${root}/bench/floor.c`, ...libpq]);
const floorArgs = (sql, repeats) => [`${database.url()}?sslmode=disable`, sql, String(repeats)];
const floorMs = (sql, repeats) =>
  median(execFileSync(floor, floorArgs(sql, repeats), { encoding: "utf8" }).trim().split("\n").slice(1).map(Number)) /
  1000;

/** Takes turns, so that a change in the machine's load falls on all alike. Gives each one's median. */
async function interleaved(subjects, rounds, perTurn, measure) {
  const samples = subjects.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [i, subject] of subjects.entries())
      for (let turn = 0; turn < perTurn; turn++) samples[i].push(await measure(subject, i));
  return samples.map(median);
}

async function ask(contender, running, sql, rows = expected[sql]) {
  const { ms, value } = await timed(() => running.call(contender.tool, { sql }));
  assert.deepEqual(contender.rows(value), rows, contender.name);
  return ms;
}

const table = [["Measure", ...all.map(({ name }) => name), "Bare libpq", "Best peer / pgsounder"]];
const figure = (value) => (value >= 100 ? Math.round(value).toLocaleString("en") : (value?.toPrecision(3) ?? ""));
const ratio = (values, counts = () => true) =>
  (Math.min(...values.filter((_, i) => i > 0 && counts(all[i]))) / values[0]).toFixed(2);
const report = (measure, values, bare, verdict = ratio(values)) =>
  table.push([measure, ...values.map(figure), figure(bare), verdict]);

if (wanted("launch")) {
  const floorLaunch = async () => {
    const child = spawn(floor, floorArgs(one, 0));
    await once(child.stdout, "data");
    return { close: () => once(child, "close") };
  };
  const firstResult = async (contender) => {
    const running = await launch(contender);
    await ask(contender, running, one);
    return running;
  };
  const times = await interleaved([...all, null], 21, 1, async (contender) => {
    const { ms, value } = await timed(() => (contender ? firstResult(contender) : floorLaunch()));
    await value.close();
    return ms;
  });
  report("Launch to first result, ms", times.slice(0, -1), times.at(-1));
}

if (wanted("calls")) {
  const running = await Promise.all(all.map(launch));
  const calls = (sql, rounds, perTurn) =>
    interleaved(all, rounds, perTurn, (contender, i) => ask(contender, running[i], sql));
  await calls(one, 10, 100);
  report(
    "Resident memory after 1,000 calls, MB",
    running.map((each) => each.residentMb()),
  );
  const bothRatios = (times) => `${ratio(times)}; read-only peers ${ratio(times, (c) => !c.canWrite)}`;
  const repeated = await calls(one, 40, 50);
  report("`SELECT 1`, ms", repeated, floorMs(one, 2000), bothRatios(repeated));
  // No server can reuse a plan here.
  let n = 1;
  const varied = await interleaved(all, 40, 50, (contender, i) =>
    ask(contender, running[i], `SELECT ${++n}`, [[String(n)]]),
  );
  report("`SELECT n`, a new text each time, ms", varied, undefined, bothRatios(varied));
  await calls(page, 5, 20);
  report("500 rows of 6 columns, ms", await calls(page, 30, 10), floorMs(page, 300));
  const texts = await Promise.all(all.map(({ tool }, i) => running[i].call(tool, { sql: page })));
  report(
    "Text for those rows, bytes",
    texts.map((text) => Buffer.byteLength(text.join(""))),
    database.psql(page).length,
  );
  const lists = await Promise.all(running.map((each) => each.request("tools/list")));
  report(
    "tools/list, bytes",
    lists.map(({ bytes }) => bytes),
    undefined,
    lists.map(({ result }) => result.tools.length).join(", ") + " tools",
  );
  await Promise.all(running.map((each) => each.close()));
}

if (wanted("distant")) {
  const link = await relay(server, { delayMs: 20 });
  const distant = contenders({ name: database.name, server: link, url: (user) => link.url(database, user) });
  const running = await Promise.all(distant.map(launch));
  report(
    "500 rows over a 20 ms link, ms",
    await interleaved(distant, 3, 7, (contender, i) => ask(contender, running[i], page)),
  );
  await Promise.all(running.map((each) => each.close()));
  await link.close();
}

if (wanted("schema")) {
  const names = Array.from({ length: 2000 }, (_, i) => `table_${String(i).padStart(4, "0")}`);
  const wide = server.database(
    "wide",
    names
      .map(
        (name, i) => `CREATE TABLE ${name} (id bigint PRIMARY KEY,
    parent_id bigint ${i ? `REFERENCES ${names[i >> 1]}` : ""}, name text NOT NULL, amount numeric(12, 2), active boolean,
    created_at timestamptz);`,
      )
      .join("\n") + "VACUUM ANALYZE",
  );
  const listing = contenders(wide);
  const running = await Promise.all(listing.map(launch));
  report(
    "Every page of a 2,000-table schema, ms",
    await interleaved(listing, 5, 1, async (contender, i) => {
      const { ms, value } = await timed(() => contender.schema(running[i]));
      assert.equal(new Set(value.join("\n").match(/table_\d{4}/g)).size, names.length, contender.name);
      assert.ok(value.join("\n").match(/created_at/g).length >= names.length, contender.name);
      return ms;
    }),
  );
  await Promise.all(running.map((each) => each.close()));
}

await server.stop();
printTable(table);
