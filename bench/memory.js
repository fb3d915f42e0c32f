// Memory under the worst inputs, and over 100,000 calls. Fails if a peak passes 64 MB or the resident size keeps growing.
import assert from "node:assert/strict";
import { binary } from "../tests/e2e/support/pgsounder.js";
import { Server } from "../tests/e2e/support/postgres.js";
import { printTable, timed } from "./support/figures.js";
import { launch } from "./support/stdio.js";

const server = await Server.start();
const database = server.database(
  "bench",
  `
  CREATE TABLE huge AS SELECT 1 AS id, repeat('x', 500000000) AS body;
  CREATE TABLE compressed AS SELECT g AS id, repeat('x', 5000000) AS body FROM generate_series(1, 100) g;
  CREATE TABLE people AS SELECT g AS id, 'name ' || g AS name, md5(g::text) AS password FROM generate_series(1, 50) g`,
);
const start = () => launch({ command: binary, args: [database.url()] });

const table = [["Work", "Time", "Peak memory"]];
for (const [work, sql, expected] of [
  ["A billion rows", "SELECT generate_series(1, 1000000000)", /next_offset: 500/],
  ["A stored cell of 500 MB", "TABLE huge", /cut: 500000000 characters/],
  ["A computed cell of 500 MB", "SELECT repeat('y', 500000000)", /cut: 500000000 characters/],
  ["100 cells of 5 MB, each stored in 57 kB", "TABLE compressed", /cut: 5000000 characters/],
]) {
  const running = await start();
  const { ms, value } = await timed(() => running.call("query", { sql }));
  assert.match(value[0], expected);
  table.push([work, `${Math.round(ms)} ms`, `${running.peakMb().toFixed(1)} MB`]);
  assert.ok(running.peakMb() < 64, work);
  await running.close();
}

const running = await start();
const mix = [
  (i) => running.call("query", { sql: `SELECT ${i}` }),
  (i) => running.call("query", { sql: "SELECT * FROM people WHERE id < $1", params: [i % 50], format: "json" }),
  () => assert.rejects(running.call("query", { sql: "DELETE FROM people" })),
  (i) => (i % 100 < 4 ? running.call("describe", { table: "people" }) : running.request("tools/list")),
];
const resident = [];
const { ms } = await timed(async () => {
  for (let i = 0; i < 100_000; i += mix.length) {
    await Promise.all(mix.map((call) => call(i)));
    if (i === 10_000) resident.push(running.residentMb());
  }
});
resident.push(running.residentMb());
table.push([
  "100,000 mixed calls",
  `${Math.round(ms / 1000)} s`,
  `${resident.map((mb) => mb.toFixed(1)).join(" MB after 10,000, ")} MB at the end`,
]);
await running.close();
await server.stop();
printTable(table);
assert.ok(resident[1] - resident[0] < 1, "memory keeps growing");
