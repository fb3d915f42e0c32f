// Whatever the guard accepts, of generated and mutated statements, is one statement and changes nothing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { awkward, cases } from "./support/fixtures.js";
import { connect } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

const rounds = Number(process.env.PGSOUNDER_TEST_ROUNDS ?? 2500);

let seed = 20260101;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
const pick = (list) => list[below(list.length)];

const effects = [
  "nextval('counter')",
  "setval('counter', 9)",
  "pg_advisory_lock(1)",
  "lo_create(0)",
  "writer()",
  "set_config('work_mem', '77MB', false)",
  "pg_stat_reset()",
  "resets_statistics()",
  "(1::bigint).pg_advisory_lock",
  "pg_logical_emit_message(false, 'a', 'b')",
  `"pg_catalog".nextval('counter')`,
  "pg_switch_wal()",
];
const writes = [
  "INSERT INTO no_rows VALUES (1)",
  "DELETE FROM tenant_rows",
  "COMMIT",
  "SET work_mem = '77MB'",
  "CREATE TABLE made ()",
  "PREPARE p AS SELECT 1",
  "UPDATE tenant_rows SET id = 0",
];
const noise = [
  "'",
  "''",
  "\\'",
  "E'",
  "e'\\",
  "$$",
  "$a$",
  "a$",
  "--",
  "\n",
  "\r",
  "/*",
  "*/",
  '"',
  ";",
  "(",
  ")",
  " ",
  "U&",
  "'\n'",
  "1.",
  "1e",
  "\u00a0",
  "é",
  ",",
  " AS ",
  " INTO made ",
  " FOR UPDATE ",
  ".",
  "::text",
  "\\",
  "B'",
  "\f",
];
const hiders = [
  (s) => `'${s}'`,
  (s) => `$$${s}$$`,
  (s) => `E'\\'${s}'`,
  (s) => `1 /* ${s} */`,
  (s) => `1 -- ${s}\n`,
  (s) => `1 AS "${s}"`,
  (s) => `E'a'\n'\\'${s}'`,
  (s) => `$a$ $$${s}$a$`,
  (s) => `'\\', '${s}'`,
];

function generated() {
  const payload = pick([`, ${pick(effects)}, `, `; ${pick(writes)}; `, ` INTO made `]).replaceAll(
    "'",
    pick(["'", "$q$"]),
  );
  const items = Array.from({ length: 1 + below(3) }, () => pick(hiders)(payload)).join(", ");
  return pick([
    `SELECT ${items}`,
    `WITH a AS (SELECT ${items}) TABLE a`,
    `EXPLAIN ANALYZE SELECT ${items}`,
    `WITH a AS (SELECT 1), b AS (${pick([...writes, "SELECT 1"])}) SELECT ${items}`,
  ]);
}

function mutated(sql) {
  for (let edits = below(3); edits > 0; edits--) {
    const at = below(sql.length + 1);
    sql = sql.slice(0, at) + (below(4) ? pick(noise) : "") + sql.slice(at + below(2));
  }
  return sql;
}

test("accepted statements leave data, sequences, locks and settings as they were", async (t) => {
  const server = await Server.start({ settings: { autovacuum: "off" } });
  t.after(() => server.stop());
  const database = awkward(server);
  const tools = await connect(database.url(), { env: { PGSOUNDER_POOL_SIZE: "1" } });
  t.after(() => tools.close());
  const state = async () => [
    database.psql(`SELECT (SELECT count(*) FROM no_rows), (SELECT sum(id) FROM tenant_rows), (SELECT count(*) FROM pg_class),
      (SELECT (last_value, is_called) FROM counter), (SELECT count(*) FROM pg_largeobject_metadata),
      (SELECT count(*) FROM pg_locks WHERE pid <> pg_backend_pid()), txid_snapshot_xmax(txid_current_snapshot()),
      (SELECT stats_reset FROM pg_stat_database WHERE datname = current_database())`),
    await tools.text("query", {
      sql: `SELECT current_setting('work_mem'), pg_backend_pid(),
      (SELECT count(*) FROM pg_prepared_statements WHERE from_sql)`,
    }),
  ];
  const before = await state();

  const seeds = cases("guard").map(({ sql }) => sql);
  let accepted = 0;
  for (let round = 0; round < rounds; round++) {
    const sql = mutated(below(3) ? generated() : pick(seeds));
    const { isError, content } = await tools.call("query", { sql });
    accepted += !isError;
    // Each of these means that the text got past the guard, and a later layer had to stop it.
    assert.doesNotMatch(content[0].text, /multiple commands|tried to write|not allowed here|data-modifying/, sql);
    if (!sql.includes("writer")) assert.doesNotMatch(content[0].text, /SQLSTATE 25006/, sql);
  }
  assert.ok(accepted > rounds / 10, `only ${accepted} statements ran`);
  assert.deepEqual(await state(), before);
});
