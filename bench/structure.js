// How the tools that show structure scale with the number of tables and partitions.
// Usage: node bench/structure.js [TABLES...]
import assert from "node:assert/strict";
import { configFile, connect } from "../tests/e2e/support/pgsounder.js";
import { Server } from "../tests/e2e/support/postgres.js";

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2000, 8000];
const RUNS = 3;

/** Tables of ten columns that refer to each other as a tree, and half as many partitions of one more: on two
 * levels, because adding a partition takes time in proportion to its siblings. */
const tablesOf = (count) => `
  SET synchronous_commit = off;
  SELECT format('CREATE TABLE item%s (id int PRIMARY KEY, owner int REFERENCES item%s, name varchar(40), code char(3),
                 price numeric(9, 2), quantity int, is_active bool, made date, created_at timestamptz, updated_at timestamptz)',
                g, greatest(g / 2, 1)) FROM generate_series(1, ${count}) g \\gexec
  CREATE TABLE readings (site int, day int) PARTITION BY LIST (site);
  SELECT format('CREATE TABLE site_%s PARTITION OF readings FOR VALUES IN (%s) PARTITION BY LIST (day)', g, g)
  FROM generate_series(0, 99) g \\gexec
  SELECT format('CREATE TABLE readings_%s PARTITION OF site_%s FOR VALUES IN (%s)', g, g % 100, g)
  FROM generate_series(1, ${count / 2}) g \\gexec
  ANALYZE pg_class, pg_attribute, pg_constraint, pg_index, pg_inherits, pg_type, pg_depend;`;

async function everyPage(tools) {
  let listed = 0;
  for (let offset = 0; offset !== undefined; ) {
    const text = await tools.text("schema", { offset });
    listed += text.match(/^public\./gm).length;
    offset = /^next_offset: (\d+)/m.exec(text)?.[1];
  }
  return listed;
}

const jobs = {
  "schema, first page": (tools) => tools.text("schema"),
  "schema, every page": async (tools, count) => assert.equal(await everyPage(tools), count + 1),
  "describe a table": (tools) => tools.text("describe", { table: "item7" }),
  "describe the partitioned table": (tools) => tools.text("describe", { table: "readings" }),
  sample: (tools) => tools.text("sample", { table: "item7" }),
  find: (tools) => tools.text("find", { pattern: "price", database: "one" }),
  summary: (tools) => tools.text("summary", { database: "one" }),
  "erd, a join path": (tools, count) => tools.text("erd", { table: `item${count}`, to: "item3" }),
  "compare, two schemas": async (tools) => assert.match(await tools.text("compare"), /identical: true/),
};

const server = await Server.start({ settings: { autovacuum: "off" } });
const results = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
for (const count of sizes) {
  const url = server.database(`tables_${count}`, tablesOf(count)).url();
  const config = `[databases.one]\nurl = "${url}"\n[databases.two]\nurl = "${url}"\n[settings]\ndefault_database = "one"\n`;
  const tools = await connect(["--config", configFile(config)]);
  for (const [name, job] of Object.entries(jobs)) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      await job(tools, count);
      times.push(performance.now() - start);
    }
    results[name].push(`${times.sort((a, b) => a - b)[RUNS >> 1].toFixed(0)} ms`);
  }
  await tools.close();
}
await server.stop();

console.log(`| Median of ${RUNS} | ${sizes.map((count) => `${count} tables, ${count / 2} partitions`).join(" | ")} |`);
console.log(`| --- |${" ---: |".repeat(sizes.length)}`);
for (const [name, times] of Object.entries(results)) console.log(`| ${name} | ${times.join(" | ")} |`);
