import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { connect, records } from "./support/pgsounder.js";
import { hasExtension, major, Server } from "./support/postgres.js";

const hasKcache = hasExtension("pg_stat_kcache");
let server, database, tools;
const top = async (args, client = tools) => records(await client.json("top_slow_queries", args), "statements");
const record = (sql, options) => {
  database.psql(`SELECT "My Stats".pg_stat_statements_reset()`);
  database.psql(sql, options);
};
const about = (statements, word) => statements.filter(({ query }) => query.includes(word));

async function asRole(url, work) {
  const client = await connect(url);
  await work(client).finally(client.close);
}

before(async () => {
  const libraries = `pg_stat_statements${hasKcache ? ",pg_stat_kcache" : ""}`;
  server = await Server.start({ settings: { shared_preload_libraries: libraries, "pg_stat_statements.track": "all" } });
  database = server.database(
    "app",
    `
    CREATE SCHEMA "My Stats"; CREATE EXTENSION pg_stat_statements SCHEMA "My Stats";
    CREATE TABLE items AS SELECT g AS id, md5(g::text) AS name FROM generate_series(1, 20000) g;
    CREATE FUNCTION count_items() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(id) FROM items); END';
    CREATE ROLE web LOGIN; CREATE ROLE stranger LOGIN; GRANT USAGE ON SCHEMA "My Stats" TO web; GRANT SELECT ON items TO web`,
  );
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

test("the text and the queryid of a row go into the other tools as they were shown", async () => {
  record("SELECT name || '|' FROM items WHERE id = 7");
  const row = (await tools.text("top_slow_queries")).split("\n").find((line) => line.includes("FROM items"));
  const [queryid, query] = row.split(/(?<!\\)\|/);
  for (const args of [{ sql: query }, { sql: queryid }, { queryid: `queryid ${queryid}` }]) {
    assert.equal((await tools.json("explain_query", args)).facts.mode, "generic");
    assert.equal(
      records(await tools.json("suggest_indexes", args), "statements")[0].query,
      "SELECT name || $1 FROM items WHERE id = $2",
    );
  }
  assert.match(await tools.text("top_slow_queries", { nested: true }), /No statement is recorded as nested/);
});

test("ranks by each measure, merges roles and keeps to this database", async () => {
  record(`SELECT pg_sleep(0.5); SELECT id FROM items; SET work_mem = '64kB'; SELECT count(*) FROM (SELECT * FROM items ORDER BY name) s;
    UPDATE items SET name = name WHERE id < 500; ${"SELECT 1 AS often;".repeat(20)} SET ROLE web; ${"SELECT 2 AS often;".repeat(5)}`);
  server.admin.psql("SELECT pg_sleep(0), 1 AS elsewhere");
  const first = async (orderBy) => (await top({ orderBy, limit: 1 }))[0];
  assert.equal((await first("total_time")).query, "SELECT pg_sleep($1)");
  assert.ok((await first("mean_time")).mean_ms >= 500);
  assert.equal((await first("calls")).calls, 25);
  assert.equal((await first("rows")).rows, 20000);
  assert.ok((await first("temp")).temp_bytes > 500_000);
  if (major >= 13) assert.match((await first("wal")).query, /^UPDATE/);
  else assert.match(await tools.error("top_slow_queries", { orderBy: "wal" }), /PostgreSQL 13/);

  const all = await top({ limit: 50 });
  assert.deepEqual(about(all, "elsewhere"), []);
  assert.ok(Math.abs(all.reduce((sum, { share_pct }) => sum + share_pct, 0) - 100) < 1);
  assert.equal(
    all[0].queryid,
    database.psql(`SELECT queryid FROM "My Stats".pg_stat_statements WHERE query = 'SELECT pg_sleep($1)'`),
  );
  assert.match(await tools.text("top_slow_queries"), major >= 14 ? /stats_age: / : /last reset/);
});

test("pgsounder's own statements are left out though it shares the role", async () => {
  record("BEGIN; ROLLBACK");
  await tools.text("query", { sql: "SELECT count(*) FROM items" });
  for (const tool of ["diagnose", "table_health", "blocking_sessions"]) await tools.text(tool);
  const rest = (await top({ limit: 50 })).filter(({ query }) => !query.includes("pg_stat_statements_reset"));
  assert.deepEqual(
    rest.map(({ query, calls }) => [query, calls]),
    [["BEGIN", 1]],
  );
});

test("planning a statement first neither hides nor inflates the application's calls", async () => {
  const sql = "SELECT name FROM items WHERE id = $1 AND id > 0";
  record("");
  await tools.text("explain_query", { sql });
  assert.deepEqual(about(await top({ limit: 50 }), "FROM items"), []);
  const session = await database.session();
  for (const id of [1, 2, 3]) await session.query(sql, [id]);
  await session.end();
  const [statement] = about(await top({ limit: 50 }), "FROM items");
  assert.match(statement.query, /^SELECT name FROM items WHERE id = \$1 AND id > (\$2|0)$/);
  // Before PostgreSQL 14, track = all counts a planning as a call of the statement itself.
  assert.equal(statement.calls, major >= 14 ? 3 : 4);
});

test("text is one line that can be copied, without passwords; a cut one points to its queryid", async () => {
  const aliases = Array.from({ length: 1000 }, (_, i) => `id AS column_${i}`);
  record(
    `SELECT name || '!' -- why\n  FROM /* x */ items\n WHERE id = 7; ALTER ROLE web PASSWORD 'hunter2'; DO 'BEGIN PERFORM ''Ada''; END'; SELECT ${aliases} FROM items LIMIT 1`,
  );
  const text = await tools.text("top_slow_queries");
  assert.doesNotMatch(text, /hunter2|Ada/);
  assert.match(text, /note: Long statements are cut.*queryid/);
  const copied = /SELECT name .* WHERE id = \$2/.exec(text)[0];
  assert.match(await tools.text("explain_query", { sql: copied }), /Seq Scan/);
  assert.match(await tools.text("explain_query", { queryid: about(await top(), "column_0")[0].queryid }), /Seq Scan/);
});

test("statements inside functions show on request", { skip: major < 14 }, async () => {
  record("SELECT count_items()");
  assert.deepEqual(about(await top(), "max(id)"), []);
  assert.equal(about(await top({ nested: true }), "max(id)")[0].nested, true);
});

test("seconds ranks only what runs meanwhile", async () => {
  record("SELECT pg_sleep(0.2), 1 AS earlier");
  const session = await database.session();
  let answer;
  const watching = top({ seconds: 0.5 }).then((statements) => (answer = statements));
  while (!answer) await session.query("SELECT pg_sleep(0.02) AS current");
  await Promise.all([watching, session.end()]);
  assert.deepEqual(
    answer.map(({ query, share_pct }) => [query, share_pct]),
    [["SELECT pg_sleep($1) AS current", 100]],
  );
});

test("CPU time comes from pg_stat_kcache", async () => {
  assert.match(await tools.error("top_slow_queries", { orderBy: "cpu" }), /CREATE EXTENSION pg_stat_kcache/);
  if (!hasKcache) return;
  database.psql(`CREATE EXTENSION pg_stat_kcache SCHEMA "My Stats"`);
  record("SELECT pg_sleep(0.2); SELECT count(md5(a.name)) FROM items a, generate_series(1, 10)");
  const [busiest] = await top({ orderBy: "cpu" });
  assert.match(busiest.query, /md5/);
  assert.ok(busiest.cpu_ms > 10 && busiest.disk_read_bytes >= 0);
});

test("a missing privilege or extension comes with its remedy", async () => {
  record("SELECT 1 AS mine", { user: "web" });
  await asRole(database.url("web"), async (client) => {
    const report = await client.json("top_slow_queries");
    assert.match(report.notes.join(), /hidden.*GRANT pg_monitor/);
    assert.deepEqual(
      records(report, "statements").map(({ query }) => query),
      ["SELECT $1 AS mine"],
    );
  });
  await asRole(database.url("stranger"), async (client) =>
    assert.match(await client.error("top_slow_queries"), /GRANT USAGE ON SCHEMA "My Stats" TO stranger/),
  );
  await asRole(server.admin.url(), async (client) =>
    assert.match(
      await client.error("top_slow_queries"),
      /not installed[^]*superuser, run CREATE EXTENSION pg_stat_statements/,
    ),
  );
});

test("every version of the extension that this server can install is read", async () => {
  const old = server.database(
    "old",
    "CREATE EXTENSION pg_stat_statements VERSION '1.4'; SELECT pg_sleep(0), 1 AS marked",
  );
  const versions = old
    .psql(
      `SELECT version FROM pg_available_extension_versions WHERE name = 'pg_stat_statements'
    ORDER BY string_to_array(version, '.')::int[]`,
    )
    .split("\n");
  await asRole(old.url(), async (client) => {
    for (const version of versions) {
      old.psql(`ALTER EXTENSION pg_stat_statements UPDATE TO '${version}'`);
      assert.equal(about(await top({ limit: 50 }, client), "marked")[0].calls, 1, version);
    }
  });
});

test("an extension that is not preloaded says so", async () => {
  server.admin.psql("ALTER SYSTEM SET shared_preload_libraries = auto_explain");
  await server.restart();
  assert.match(await tools.error("top_slow_queries"), /not loaded[^]*shared_preload_libraries/);
});
