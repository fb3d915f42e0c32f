// What redaction costs: the same calls with redact_sensitive on and off, taking turns. A repeated text keeps its
// plan, unless redaction has to ask the server in between.
import { Server } from "../tests/e2e/support/postgres.js";
import { binary } from "../tests/e2e/support/pgsounder.js";
import { median, printTable } from "./support/figures.js";
import { launch } from "./support/stdio.js";

const server = await Server.start();
const database = server.database(
  "bench",
  `CREATE TABLE items AS SELECT g AS id, 'Item ' || g AS name, (ARRAY['Oslo', 'Lima', 'Pune'])[1 + g % 3] AS city,
    (g % 900 + 0.25)::numeric(10, 2) AS price, g % 77 AS stock, md5(g::text) AS sku FROM generate_series(1, 10000) g;
  ALTER TABLE items ADD PRIMARY KEY (id);
  CREATE TABLE documents AS SELECT to_jsonb(i) - 'sku' || '{"token": "t"}' AS body FROM items i LIMIT 400;
  CREATE TABLE users AS SELECT 1 AS id, 'x' AS password; CREATE VIEW people AS SELECT id, password AS p FROM users;
  CREATE VIEW wide AS SELECT upper(password), ${Array.from({ length: 1598 }, (_, i) => `id + ${i} AS c${i}`)} FROM users;
  VACUUM ANALYZE`,
);
const sums = (count) => Array.from({ length: count }, (_, i) => `id + ${i}`).join(", ");
const cases = [
  ["500 rows of 6 columns", "SELECT id, name, city, price, stock, sku FROM items ORDER BY id LIMIT 500", 1000],
  ["400 JSON documents, a secret in each", "TABLE documents", 200],
  ["1,599 expressions beside a secret column", `SELECT ${sums(1599)} FROM users`, 30],
  ["1,599 expressions, one of them of a secret", `SELECT upper(password), ${sums(1598)} FROM users`, 30],
  ["The same through a view", `SELECT upper(p), ${sums(1598)} FROM people`, 30],
  ["The same over a subquery", `SELECT upper(p), ${sums(1598)} FROM (SELECT id, password AS p FROM users) s`, 30],
  ["The same inside a subquery", `SELECT * FROM (SELECT upper(password), ${sums(1598)} FROM users) s`, 30],
  ["The same after a star", `SELECT *, upper(password), ${sums(1597)} FROM users`, 30],
  ["A view of 1,599 columns", "TABLE wide", 10],
];
const start = (on) => launch({ command: binary, args: [database.url()], env: { PGSOUNDER_REDACT_SENSITIVE: on } });
const clients = [await start("false"), await start("true")];
const rows = [];
async function compare(textOf, rounds) {
  const times = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [i, client] of clients.entries()) {
      const began = performance.now();
      await client.call("query", { sql: textOf(round) });
      times[i].push(performance.now() - began);
    }
  }
  const [off, on] = times.map(median);
  return [off.toFixed(2), on.toFixed(2), (on / off).toFixed(2)];
}
for (const [name, sql, rounds] of cases) {
  const fresh = await compare((round) => sql.replace(" ", ` /* ${round} */ `), rounds);
  rows.push([name, ...fresh, (await compare(() => sql, rounds)).at(-1)]);
}
printTable([["Call", "Off, ms", "On, ms", "Ratio", "Ratio if the text is repeated"], ...rows]);
await Promise.all(clients.map((client) => client.close()));
await server.stop();
