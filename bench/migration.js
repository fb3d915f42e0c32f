// How check_migration scales with the size of the catalog and of the script.
// Usage: node bench/migration.js [TABLES...]
import assert from "node:assert/strict";
import { connect } from "../tests/e2e/support/pgsounder.js";
import { Server } from "../tests/e2e/support/postgres.js";

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2000, 20000];
const RUNS = 3;

const tablesOf = (count) => `
  SET synchronous_commit = off;
  SELECT format('CREATE TABLE item%s (id int PRIMARY KEY, a int)', g) FROM generate_series(1, ${count}) g \\gexec
  CREATE TABLE readings (day int, value int) PARTITION BY LIST (day);
  SELECT format('CREATE TABLE readings_%s PARTITION OF readings FOR VALUES IN (%s)', g, g)
  FROM generate_series(1, ${count / 2}) g \\gexec
  ANALYZE pg_class, pg_attribute, pg_constraint, pg_index, pg_inherits, pg_type, pg_depend;`;

const scripts = {
  "one statement": () => "ALTER TABLE item1 ALTER a TYPE bigint",
  "an index on half as many partitions": () => "CREATE INDEX ON readings (value)",
  "a statement for every fifth table": (count) =>
    Array.from({ length: count / 5 }, (_, i) => `CREATE INDEX ON item${i + 1} (a);`).join("\n"),
};

const server = await Server.start({ settings: { autovacuum: "off" } });
const results = Object.fromEntries(Object.keys(scripts).map((name) => [name, []]));
for (const count of sizes) {
  const tools = await connect(server.database(`tables_${count}`, tablesOf(count)).url());
  for (const [name, script] of Object.entries(scripts)) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      assert.match(await tools.text("check_migration", { sql: script(count) }), /BLOCKS_/);
      times.push(performance.now() - start);
    }
    results[name].push(times.sort((a, b) => a - b)[RUNS >> 1]);
  }
  await tools.close();
}
await server.stop();

console.log(`| Script | ${sizes.map((count) => `${count} tables`).join(" | ")} |\n| --- |${" ---: |".repeat(sizes.length)}`);
for (const [name, times] of Object.entries(results))
  console.log(`| ${name} | ${times.map((ms) => `${ms.toFixed(0)} ms`).join(" | ")} |`);
