import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward, cases, needs, pagila } from "./support/fixtures.js";
import { connect, eras } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  const settings = { DateStyle: "German", extra_float_digits: -3, bytea_output: "escape", IntervalStyle: "iso_8601" };
  server = await Server.start({ settings });
  database = awkward(server);
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const rowsOf = async (args, client = tools) => (await client.json("query", args)).tables.rows.rows;

test("values are exact whatever the server's settings", async () => {
  for (const { sql, row } of cases("values"))
    assert.ok((await tools.text("query", { sql, format: "json" })).includes(`"rows":[${row}]`), sql);
});

test("a connection has the same settings in its first transactions as later, and outlives a failure in any of them", async () => {
  const names = ["default_transaction_read_only", "statement_timeout", "lock_timeout", "DateStyle", "bytea_output", "search_path"];
  const sql = `SELECT ${names.map((name) => `current_setting('${name}')`)}`;
  await rowsOf({ sql });
  const settled = await rowsOf({ sql });
  assert.deepEqual([settled[0][0], settled[0][4]], ["on", "hex"]);
  for (const failing of [-1, 0, 1]) {
    const fresh = await connect(database.url());
    const backends = new Set();
    const since = database.psql("SELECT clock_timestamp()");
    for (let call = 0; call < 4; call++) {
      if (call === failing) assert.match(await fresh.error("query", { sql: "SELECT 1 / abs(0)" }), /division by zero/);
      else assert.deepEqual(await rowsOf({ sql }, fresh), settled, `call ${call}, after a failure in ${failing}`);
      backends.add(database.psql(`SELECT pid FROM pg_stat_activity WHERE application_name = 'pgsounder' AND backend_start > '${since}'`));
    }
    assert.equal(backends.size, 1);
    await fresh.close();
  }
});

test("types are named, also the database's own", async () => {
  const report = await tools.json("query", { sql: "SELECT n, feeling, tags, at FROM many_types LIMIT 0" });
  assert.deepEqual(report.tables.rows.types, ["integer", "public.mood", "text[]", "point"]);
});

test("no value can pass for another, or for a row, a column or a finding", async () => {
  const sql = `SELECT * FROM (VALUES (NULL, ''), ('NULL', '""'), ('a|b', E'c\\nd\\\\n'), ('[high] X: y', E'\\x1b[2J'),
    ('note: z', U&'\\2028')) v("x|y", "NULL")`;
  assert.deepEqual((await tools.text("query", { sql })).split("\n"), [
    'x\\|y|"NULL"',
    'NULL|""',
    '"NULL"|\\x22"',
    "a\\|b|c\\nd\\\\n",
    "\\x5bhigh] X: y|\\x1b[2J",
    "\\x6eote: z|\\u2028",
  ]);
});

test("parameters are bound as values", async () => {
  const sql = "SELECT $1::text, $2::int, $3::text, $4::bool, $5::jsonb, $6::numeric";
  const params = ["'; DROP TABLE x", 7, null, true, { a: 1 }, 0.1];
  assert.deepEqual(await rowsOf({ sql, params }), [params]);
  assert.deepEqual(await rowsOf({ sql: "SELECT $1::int + $2", params: '[1, "2"]' }), [[3]]);
  assert.match(await tools.error("query", { sql: "SELECT $1::numeric", params: [1e20] }), /as a string/);
  assert.match(await tools.error("query", { sql: "SELECT $2::int", params: [1] }), /takes 2 parameters.* has 1/);
});

test("a list in params is an array where the SQL wants one, and JSON elsewhere", async () => {
  const sql = `SELECT 2 = ANY($1), 0.1 = ANY($2::numeric(3, 1)[]), ($3::text[])[2], cardinality(CAST($4 AS int[])), $5::jsonb,
    2 = ANY($6), $7::numeric[]::text`;
  const params = [[1, 2], [0.1, null], ["a", 'b,"\n]', null], [], [1, 2], "{1,2}", [0.1]];
  assert.deepEqual(await rowsOf({ sql, params }), [[true, true, 'b,"\n]', 0, [1, 2], true, "{0.1}"]]);
  assert.deepEqual(await rowsOf({ sql: `SELECT '{"price": 19.99}'::jsonb @> $1`, params: [{ price: 19.99 }] }), [
    [true],
  ]);
});

test("pages join up, within the row limit and the byte budget, in both formats", async () => {
  for (const [width, pages] of [
    [1, 3],
    [400, 11],
  ]) {
    const sql = `SELECT g, repeat('é', ${(width / 2) | 0}) FROM generate_series(1, 1200) g ORDER BY g`;
    for (const format of ["json", "text"]) {
      const seen = [];
      let count = 0;
      for (let offset = 0; offset !== undefined; count++) {
        const text = await tools.text("query", { sql, offset, format });
        assert.ok(Buffer.byteLength(text) <= 48000);
        assert.doesNotMatch(text, /ORDER BY/);
        const rows =
          format === "json" ? JSON.parse(text).tables.rows.rows : [...text.matchAll(/^(\d+)\|/gm)].map((m) => [+m[1]]);
        seen.push(...rows.map(([g]) => g));
        offset = /next_offset"?: ?(\d+)/.exec(text)?.[1];
      }
      assert.deepEqual(
        seen,
        Array.from({ length: 1200 }, (_, i) => i + 1),
      );
      assert.equal(count, pages);
    }
  }
});

test("paging without ORDER BY warns, and SHOW pages too", async () => {
  const report = await tools.json("query", { sql: "SELECT * FROM (SELECT id FROM fresh ORDER BY id) s", limit: "2" });
  assert.equal(report.next_offset, 2);
  assert.match(report.notes.join(), /Without ORDER BY/);
  const first = await rowsOf({ sql: "SHOW ALL", limit: 3 });
  assert.deepEqual(await rowsOf({ sql: "SHOW ALL", limit: 1, offset: 2 }), [first[2]]);
});

test("a billion rows give one page", async () => {
  const report = await tools.json("query", { sql: "SELECT generate_series(1, 1000000000)" });
  assert.deepEqual([report.tables.rows.rows.length, report.next_offset], [500, 500]);
});

test("a huge value is cut, shows its length and leaves its neighbours exact", async () => {
  const sql =
    "SELECT repeat('é', 3000000), 1::int8 << 62, true, NULL::text, '{\"a\": 1}'::json, 'b'::char(2), ROW(NULL)";
  const text = await tools.text("query", { sql, format: "json" });
  assert.ok(Buffer.byteLength(text) <= 48000);
  assert.match(text, /"é+…\[cut: 3000000 characters in all\]",4611686018427387904,true,null,\{"a": 1\},"b ","\(\)"\]/);
});

test("a large row in the middle of a page loses nothing around it", async () => {
  const sql = "SELECT g, repeat('x', CASE g WHEN 3 THEN 200000 ELSE 1 END) FROM generate_series(1, 5) g ORDER BY g";
  const seen = [];
  for (let offset = 0; offset !== undefined;) {
    const report = await tools.json("query", { sql, offset });
    seen.push(...report.tables.rows.rows.map(([g, x]) => [g, x.slice(-25)]));
    offset = report.next_offset;
  }
  assert.deepEqual(seen, [
    [1, "x"],
    [2, "x"],
    [3, "200000 characters in all]"],
    [4, "x"],
    [5, "x"],
  ]);
});

test("a repeated read sees every change", async () => {
  const steady = await connect(database.url(), { env: { PGSOUNDER_POOL_SIZE: "1" } });
  const session = await database.session();
  await session.query("CREATE TABLE changing AS SELECT 1 AS a");
  for (const [change, rows] of [
    ["SELECT", [[1]]],
    ["SELECT", [[1]]],
    ["UPDATE changing SET a = 2", [[2]]],
    ["ALTER TABLE changing ADD b int DEFAULT 3", [[2, 3]]],
    ["SELECT", [[2, 3]]],
    ["DROP TABLE changing; CREATE TABLE changing AS SELECT 'x' AS c", [["x"]]],
  ]) {
    await session.query(change);
    assert.deepEqual(await rowsOf({ sql: "TABLE changing" }, steady), rows);
  }
  const now = () => rowsOf({ sql: "SELECT 'now'::timestamptz" }, steady);
  assert.notDeepEqual(await now(), await now());
  await steady.close();
});

test("a reader is told when row security may hide rows", async () => {
  database.psql("CREATE ROLE reader LOGIN; GRANT SELECT ON tenant_rows TO reader");
  const reader = await connect(database.url("reader"));
  const sql = "SELECT count(*) FROM tenant_rows";
  assert.equal(
    await reader.text("query", { sql }),
    "note: Row security may hide rows of tenant_rows from this role.\ncount\n0",
  );
  assert.equal(await tools.text("query", { sql }), "count\n10");
  await reader.close();
});

test("an error gives the cause, the SQLSTATE and the place in the caller's text", async () => {
  assert.match(
    await tools.error("query", { sql: "SELECT 1234, , 2" }),
    /syntax error.*SQLSTATE 42601, at character 14/,
  );
  assert.match(await tools.error("query", { sql: "SELECT 1 / 0" }), /division by zero \(SQLSTATE 22012\)/);
});

test("limits of length and nesting refuse at once", async () => {
  assert.match(await tools.error("query", { sql: `SELECT '${"x".repeat(200000)}'` }), /max_sql_length is 200000/);
  assert.match(await tools.error("query", { sql: `SELECT ${"(".repeat(1001)}1${")".repeat(1001)}` }), /1000 brackets/);
});

test("the time budget stops the statement", async () => {
  const hurried = await connect(database.url(), { env: { PGSOUNDER_QUERY_TIMEOUT: "300ms" } });
  const sql = "SELECT count(*) FROM fresh a, fresh b, fresh c";
  assert.match(await hurried.error("query", { sql }), /timed out|timeout/);
  await hurried.close();
});

test("other encodings arrive as UTF-8, and invalid bytes are replaced", async () => {
  for (const [encoding, value, expected] of [
    ["LATIN1", "'café'", "café"],
    ["EUC_JP", "'日本語'", "日本語"],
    ["SQL_ASCII", "E'caf\\xe9 \\xc3\\xa9'", "caf\ufffd é"],
  ]) {
    const script = `CREATE TABLE t AS SELECT ${value}::text AS "é"`;
    const other = await connect(server.database(encoding, script, `ENCODING '${encoding}' TEMPLATE template0`).url());
    assert.deepEqual(await rowsOf({ sql: 'SELECT "é" FROM t' }, other), [[expected]]);
    assert.equal(await other.text("query", { sql: "TABLE t" }), `é\n${expected}`);
    assert.match(await other.text("query", { sql: 'SELECT repeat("é", 30000) FROM t' }), /cut: \d+ characters/);
    await other.close();
  }
});

test("both clients read pagila", needs("pagila"), async () => {
  const url = pagila(server).url();
  for (const era of eras) {
    const other = await connect(url, { era });
    const sql = "SELECT count(*), sum(amount) FROM payment JOIN rental USING (rental_id)";
    assert.equal(await other.text("query", { sql }), "count|sum\n16049|67416.51");
    assert.equal((await rowsOf({ sql: "SELECT password FROM staff" }, other))[0][0], "<redacted>");
    await other.close();
  }
});
