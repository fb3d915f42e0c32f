// Secrets that no column's name gives away. Every SECRET that a tool shows is a leak.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { cli, configFile, connect } from "./support/pgsounder.js";
import { hasExtension, major, Server } from "./support/postgres.js";

const hidden = "<redacted>";
let server, database, tools;
before(async () => {
  server = await Server.start({ settings: { "app.jwt_secret": "SECRET0", "app.region": "eu" } });
  database = server.database(
    "app",
    `CREATE EXTENSION pg_stat_statements;
    CREATE TABLE users (id int, password_hash text, settings jsonb, access_tokens text[], pw_hash text, database_url text,
      reset_token text, email text, tokens int, otp boolean, note text DEFAULT 'https://u:SECRET1@example.com');
    INSERT INTO users VALUES (1, 'SECRET1', '{"access_token": "SECRET2", "theme": "dark", "usage": {"tokens": 12}}',
      '{SECRET3}', 'SECRET4', 'postgres://app:SECRET5@db/x', '98765432101', 'ann@example.com', 40, true, 'from 10.1.2.3');
    CREATE TABLE audit_log AS SELECT to_jsonb(u) old_row FROM users u;
    CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
    CREATE TRIGGER wh AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION hook('{"Authorization":"Bearer SECRET6"}');
    CREATE INDEX ON users (id) WHERE pw_hash = 'SECRET4';
    CREATE PROCEDURE rotate(k text) LANGUAGE plpgsql AS 'BEGIN PERFORM count(*) FROM users WHERE pw_hash = k; END';
    CALL rotate('SECRET7');
    CREATE VIEW extracted AS SELECT id, settings ->> 'access_token' AS t, settings ->> 'theme' AS theme,
      'SECRET8' AS api_key FROM users;
    CREATE MATERIALIZED VIEW saved AS SELECT id, old_row #>> '{settings,access_token}' AS t FROM audit_log, users;
    CREATE VIEW monitor AS SELECT pid, query FROM pg_stat_activity;
    CREATE TABLE options (id int, key text, value text);
    INSERT INTO options VALUES (1, 'theme', 'dark'), (2, 'smtp_password', 'SECRET9'), (3, 'smtp_password', 'SECRET9');
    CREATE TABLE colours AS SELECT 'sky'::text AS name, 'blue'::text AS value;
    CREATE TYPE login AS (name text, password text);
    CREATE TYPE account AS (host text, main login, others login[]);
    CREATE TABLE links (id int, l login, a account);
    INSERT INTO links VALUES (1, ('a "b", c', 'SECRET "1",'), ('h', ('m', 'SECRET2'), ARRAY[('o p', 'SECRET3')::login]));
    CREATE TABLE shops AS SELECT 1 AS id, 'shop@example.com'::text AS email;
    CREATE TABLE visits (id int, place text) PARTITION BY HASH (id);
    CREATE TABLE visits_0 PARTITION OF visits FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE visits_1 PARTITION OF visits FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO visits SELECT g, 'clinic' FROM generate_series(1, 9) g;
    ANALYZE`,
  );
  const twin = server.database("twin", "CREATE TABLE options AS SELECT 2 id, 'smtp_password' AS key, 'SECRET' AS value");
  const file = configFile(`[databases.app]\nurl = "${database.url()}"\n[databases.twin]\nurl = "${twin.url()}"
    [settings]\ndefault_database = "app"`);
  tools = await connect(["--config", file]);
});
after(async () => {
  await tools.close();
  await server.stop();
});

async function expectRows(expected, client = tools) {
  for (const [sql, ...rows] of expected)
    assert.deepEqual((await client.json("query", { sql })).tables.rows.rows, rows, sql);
}

test("no tool shows one, in any format", async () => {
  const calls = [
    ["schema", {}],
    ["top_slow_queries", { limit: 100 }],
    ["suggest_indexes", {}],
    ["diagnose", {}],
    ["unused_indexes", {}],
    ["compare", {}],
    ["compare", { sql: "SELECT id, key, value FROM options" }],
    ["explain_query", { sql: "TABLE extracted" }],
    ["query", { sql: "SELECT * FROM pg_stats WHERE schemaname = 'public'" }],
    ["query", { sql: "SELECT pg_get_triggerdef(oid) FROM pg_trigger" }],
  ];
  for (const table of ["users", "audit_log", "extracted", "saved", "options", "links"])
    for (const name of ["sample", "analyze", "anomalies", "describe"]) calls.push([name, { table }]);
  for (const [name, args] of calls) {
    for (const format of ["text", "json"])
      assert.doesNotMatch(await tools.text(name, { ...args, format }), /SECRET|98765432101/, name);
  }
  const { stdout } = cli(["sample", database.url(), "audit_log", "--format", "html"]);
  assert.match(stdout, /dark/);
  assert.doesNotMatch(stdout, /SECRET\d/);
});

test("in a document only the secret is hidden, also when its key is taken out", async () => {
  await expectRows([
    ["SELECT settings FROM users", [{ access_token: hidden, theme: "dark", usage: { tokens: 12 } }]],
    ["SELECT database_url, tokens, otp, tokens + 1, NOT otp FROM users", [`postgres://app:${hidden}@db/x`, 40, true, 41, false]],
    ["SELECT upper(settings ->> 'access_token'), settings ->> 'theme' FROM users", [hidden, "dark"]],
    ["SELECT settings #>> '{usage,tokens}', settings -> 'access_token' IS NULL FROM users", ["12", false]],
    ["SELECT old_row -> 'access_tokens' ->> 0, old_row ->> 'id' FROM audit_log", [hidden, "1"]],
    ["SELECT jsonb_path_query(settings, '$.access_token'), jsonb_extract_path(settings, 'theme') FROM users", [hidden, "dark"]],
    ["SELECT x.access_token AS t FROM audit_log, jsonb_to_record(old_row -> 'settings') x(access_token text)", [hidden]],
    ["SELECT value FROM users, jsonb_each_text(settings) WHERE key = 'access_token'", [hidden]],
    ["SELECT key, value FROM users, jsonb_each_text(settings) WHERE key < 'u' ORDER BY 1", ["access_token", hidden], ["theme", "dark"]],
    ["SELECT t, theme FROM extracted", [hidden, "dark"]],
    ["TABLE saved", [1, hidden]],
  ]);
  assert.equal(await tools.text("query", { sql: "SELECT settings ->> $1 AS v FROM users", params: ["access_token"] }), `v\n${hidden}`);
  if (major >= 14) await expectRows([["SELECT settings['access_token'] FROM users", [hidden]]]);
});

test("a value that is parted from its key is hidden, unless no key that it could have is secret", async () => {
  database.psql(`CREATE TABLE apps AS SELECT 1 AS id, '{"env": {"DB_PASSWORD": "SECRET1", "REGION": "eu"}}'::jsonb AS spec,
      '{"api_key": "SECRET2"}'::text AS raw, '{"cpu": 2, "ram": 4}'::jsonb AS quota;
    CREATE VIEW flat AS SELECT id, e.k, e.x FROM apps, jsonb_each_text(spec -> 'env') e(k, x)`);
  const pairs = "apps, jsonb_each_text(spec -> 'env') e(a, b)";
  await expectRows([
    [`SELECT b FROM ${pairs}`, [hidden], [hidden]],
    [`SELECT string_agg(b, ','), count(b), min(a), min(id) FROM ${pairs}`, [hidden, 2, "DB_PASSWORD", 1]],
    [`SELECT a AS x, upper(b) FROM ${pairs}`, ["REGION", "EU"], ["DB_PASSWORD", hidden]],
    [`SELECT e.* FROM ${pairs}`, ["REGION", "eu"], ["DB_PASSWORD", hidden]],
    [`SELECT a, max(b) FROM ${pairs} GROUP BY a ORDER BY a`, ["DB_PASSWORD", hidden], ["REGION", "eu"]],
    [`SELECT a, lead(b) OVER () FROM ${pairs} LIMIT 1`, ["REGION", hidden]],
    [`SELECT b FROM ${pairs} WHERE a = 'REGION'`, ["eu"]],
    [`SELECT b FROM ${pairs} WHERE a = 'DB_PASSWORD'`, [hidden]],
    ["SELECT (jsonb_each_text(spec -> 'env')).* FROM apps", ["REGION", "eu"], ["DB_PASSWORD", hidden]],
    ["SELECT jsonb_each_text(raw::jsonb) FROM apps", [hidden]],
    ["SELECT value FROM apps, json_each(raw::json)", [hidden]],
    ["SELECT k, x FROM flat WHERE k LIKE 'D%'", ["DB_PASSWORD", hidden]],
    ["SELECT jsonb_path_query_array(spec, '$.env.*'), jsonb_path_query(spec, '$.*.REGION') FROM apps", [hidden, "eu"]],
    ["SELECT jsonb_path_query_array(spec, '$.**') FROM apps", [hidden]],
    ["SELECT k, raw::jsonb ->> k FROM apps, jsonb_object_keys(raw::jsonb) k", ["api_key", hidden]],
    [`SELECT r, r."REGION" FROM apps, jsonb_to_record(spec -> 'env') r("DB_PASSWORD" text, "REGION" text)`, [hidden, "eu"]],
    [`SELECT jsonb_populate_record(NULL::login, old_row) FROM audit_log`, [hidden]],
    ["SELECT value FROM users, jsonb_each_text(settings -> 'usage')", ["12"]],
    ["SELECT sum(value::int) FROM apps, jsonb_each_text(quota)", [6]],
    ["SELECT jsonb_path_query_array(quota, '$.*') FROM apps", [[2, 4]]],
  ]);
  assert.doesNotMatch(await tools.error("query", { sql: "SELECT value::int FROM apps, json_each_text(raw::json)" }), /SECRET/);
  for (const name of ["sample", "analyze"]) assert.doesNotMatch(await tools.text(name, { table: "flat" }), /SECRET/);
  if (major >= 17)
    await expectRows([["SELECT t FROM apps, JSON_TABLE(spec, '$.env' COLUMNS (t text PATH '$.DB_PASSWORD')) j", [hidden]]]);
});

test("a wide result, which is followed without its plan, hides the same", async () => {
  const padding = Array.from({ length: 70 }, (_, i) => `1 + ${i}`).join(", ");
  const cases = [
    ["upper(p), id + 1", "(SELECT id, pw_hash AS p FROM users) s", [hidden, 2]],
    ["s.*", "(SELECT upper(pw_hash), id + 1, settings ->> 'access_token' FROM users) s", [hidden, 2, hidden]],
    ["upper(b), a + 1", "(SELECT * FROM users) s(a, b)", [hidden, 2]],
    ["upper(b)", "users u(a, b)", [hidden]],
    ["upper(t), upper(theme)", "extracted", [hidden, "DARK"]],
    ["upper(t), id + 1", "saved", [hidden, 2]],
    ["upper(x), y", "(SELECT 'a' x, 1 y UNION ALL SELECT pw_hash, 2 FROM users) s WHERE y = 2", [hidden, 2]],
    ["upper(x), y", "(WITH c(x, y) AS (SELECT pw_hash, id FROM users) SELECT * FROM c) s", [hidden, 1]],
    ["upper(x)", "(SELECT 'a' x) a RIGHT JOIN (SELECT pw_hash x FROM users) b USING (x)", [hidden]],
    ["(SELECT * FROM (SELECT pw_hash FROM users) p), (SELECT u.id + 1)", "users u", [hidden, 2]],
    ["x, y", "users u, LATERAL (SELECT upper(u.pw_hash) x, u.id y) l", [hidden, 1]],
    ["upper(v)", "(SELECT value AS v FROM options WHERE id = 2) s", [hidden]],
    ["s::text", "(SELECT pw_hash FROM users) s", [hidden]],
  ];
  for (const [columns, from, expected] of cases) {
    for (const sql of [`SELECT ${columns} FROM ${from}`, `SELECT * FROM (SELECT ${columns}, ${padding} FROM ${from}) w`]) {
      const [row] = (await tools.json("query", { sql })).tables.rows.rows;
      assert.deepEqual(row.slice(0, expected.length), expected, sql);
    }
  }
});

test("a key is known however it is written", async () => {
  const spellings = [
    String.raw`{"pass\u0077ord": "SECRET", "\u0074oken": "SECRET", "api_ke\u0079": "SECRET", "caf\u00e9": "shown"}`,
    String.raw`{"body": "{\"\\u0070w\": \"SECRET\", \"a\": \"shown\"}"}`,
    String.raw`{"body": "{\u0022password\u0022:\u0022SECRET\u0022,\u0022a\u0022:\u0022shown\u0022}"}`,
    "{&quot;password&quot;:&quot;SECRET&quot;,&quot;a&quot;:&quot;shown&quot;}",
    'a:2:{s:8:"password";s:6:"SECRET";s:1:"a";s:5:"shown";}',
  ];
  for (const text of spellings) {
    const { tables } = await tools.json("query", { sql: "SELECT $1::text", params: [text] });
    assert.deepEqual(tables.rows.rows, [[text.replaceAll("SECRET", hidden)]]);
  }
});

test("what only describes a secret, or is picked by one, is shown", async () => {
  await expectRows([
    ["SELECT 'a' token_created_by, 'b' api_key_scopes, 'c' otp_channel, 'bad token: expired' e", ["a", "b", "c", "bad token: expired"]],
    ["SELECT sum(id) FILTER (WHERE reset_token <> ''), rank() OVER (ORDER BY max(pw_hash)) FROM users", [1, 1]],
  ]);
});

test("a secret key counts wherever it stands in a key/value table", async () => {
  database.psql(`CREATE TABLE meta AS SELECT g AS id, 'colour'::text AS key, 'red'::text AS value FROM generate_series(1, 30000) g`);
  await expectRows([["SELECT value FROM meta WHERE id = 1", ["red"]]]);
  database.psql("INSERT INTO meta VALUES (0, 'api_key', 'SECRET')");
  await expectRows([
    ["SELECT value FROM meta WHERE id = 0", [hidden]],
    ["SELECT m.value FROM users u LEFT JOIN meta m ON m.id = u.id AND m.key = 'colour'", ["red"]],
    ["SELECT m.value FROM meta m LEFT JOIN users u ON m.key = 'colour' WHERE m.id = 0", [hidden]],
    ["SELECT b.value FROM meta a, meta b WHERE a.key = 'colour' AND a.id = 1 AND b.id = 0", [hidden]],
  ]);
});

test("a view of a key/value table is judged row by row, also by a role that may not read the table", async (t) => {
  database.psql(`CREATE VIEW shown AS SELECT id, key, value, value AS copy FROM options;
    CREATE VIEW mixed AS SELECT 'theme'::text AS key, pw_hash AS value FROM users;
    CREATE VIEW joined AS SELECT c.name, o.value FROM colours c, options o WHERE o.id = 2;
    CREATE ROLE viewer LOGIN; GRANT SELECT ON shown, mixed, joined TO viewer`);
  const viewer = await connect(database.url("viewer"));
  t.after(viewer.close);
  for (const client of [tools, viewer])
    await expectRows(
      [
        ["SELECT key, value, copy FROM shown WHERE id < 3", ["theme", "dark", hidden], ["smtp_password", hidden, hidden]],
        ["SELECT value FROM shown WHERE id = 2", [hidden]],
        ["TABLE joined", ["sky", hidden]],
        ["TABLE mixed", ["theme", hidden]],
      ],
      client,
    );
});

test("a table is judged by its own keys, not by those of its namesake in another schema", async () => {
  database.psql(`CREATE TABLE prefs AS SELECT 'theme'::text AS key, 'dark'::text AS value, '{"a": "b"}'::jsonb AS doc;
    CREATE SCHEMA tenant;
    CREATE TABLE tenant.prefs AS SELECT 'token'::text AS key, 'SECRET'::text AS value, '{"pw": "SECRET"}'::jsonb AS doc`);
  const columns = "upper(value), jsonb_path_query(doc, '$.*')";
  await expectRows([
    [`SELECT ${columns} FROM prefs`, ["DARK", "b"]],
    [`WITH p AS (TABLE tenant.prefs) SELECT ${columns} FROM p`, [hidden, hidden]],
    ["SELECT t.value, p.value FROM tenant.prefs t, prefs p", [hidden, "dark"]],
  ]);
});

test("so it is in hstore", { skip: !hasExtension("hstore") }, async () => {
  database.psql("CREATE EXTENSION hstore; CREATE TABLE tags AS SELECT 'a=>1, api_key=>SECRET1'::hstore AS h");
  await expectRows([["SELECT h, h -> 'api_key', h -> 'a' FROM tags", [`"a"=>"1", "api_key"=>"${hidden}"`, hidden, "1"]],
    ["SELECT avals(h), %% h, akeys(h) FROM tags", [hidden, hidden, "{a,api_key}"]],
    ["SELECT max(value) FROM tags, each(h)", [hidden]],
  ]);
});

test("in a composite value only the secret fields are hidden", async () => {
  await expectRows([
    ["SELECT l FROM links", [`("a ""b"", c",${hidden})`]],
    ["SELECT a FROM links", [String.raw`(h,"(m,${hidden})","{""(\\""o p\\"",${hidden})""}")`]],
    ["SELECT (l).name, (l).password AS p, l::text, (a).host, (a).main FROM links", ['a "b", c', hidden, hidden, "h", hidden]],
  ]);
});

test("information_schema shows no constant that is the default of a secret column", async (t) => {
  database.psql("CREATE TABLE vault (api_key text DEFAULT 'SECRET7', token text DEFAULT md5(random()::text), plan text DEFAULT 'free')");
  t.after(() => database.psql("DROP TABLE vault"));
  const defaults = "FROM information_schema.columns WHERE table_name = 'vault' ORDER BY ordinal_position";
  await expectRows([
    [`SELECT column_name, column_default ${defaults}`, ["api_key", hidden], ["token", "md5((random())::text)"], ["plan", "'free'::text"]],
  ]);
  assert.doesNotMatch(await tools.text("query", { sql: `SELECT * ${defaults}` }), /SECRET7/);
});

test("the value of a key that names a secret is hidden, with or without its key", async () => {
  await expectRows([
    ["SELECT key AS a, value AS b FROM options WHERE id < 3", ["theme", "dark"], ["smtp_password", hidden]],
    ["SELECT value FROM options WHERE key = 'theme'", ["dark"]],
    ["SELECT upper(value) FROM options WHERE key IN ('theme', 'smtp_password') AND id = 2", [hidden]],
    ["SELECT value FROM options WHERE key = 'theme' AND false OR id = 2", [hidden]],
    ["SELECT o, id FROM options o WHERE id = 2", [hidden, 2]],
    ["SELECT a.key, b.value FROM options a, options b WHERE a.id = 1 AND b.id = 2", ["theme", hidden]],
    ["SELECT value FROM colours", ["blue"]],
    ["SHOW app.jwt_secret", [hidden]],
    ["SELECT current_setting('app.jwt_secret') AS a, current_setting('app.region') AS b", [hidden, "eu"]],
    ["SELECT name, setting FROM pg_settings WHERE name = 'password_encryption'", ["password_encryption", major < 14 ? "md5" : "scram-sha-256"]],
  ]);
});

test("the strings of other sessions' statements are hidden", async () => {
  const session = await database.session();
  await session.query(`SELECT 'SECRET1' AS "it's", $$SECRET2$$, 7`);
  const from = `WHERE pid = ${session.processID}`;
  const masked = `SELECT '${hidden}' AS "it's", $$${hidden}$$, 7`;
  await expectRows([
    [`SELECT query, left(query, 11) FROM pg_stat_activity ${from}`, [masked, `SELECT '${hidden}`]],
    [`SELECT query FROM monitor ${from}`, [masked]],
  ]);
  await session.query(`SELECT '{"a": "SECRET1"}'`);
  for (const sql of [
    `SELECT to_json(a), a, ARRAY[query] FROM pg_stat_activity a ${from}`,
    "SELECT query FROM pg_stat_statements",
  ])
    assert.doesNotMatch(await tools.text("query", { sql }), /SECRET/, sql);
  await session.end();
});

test("an error quotes none, wherever in its wording the value stands", async () => {
  database.psql("CREATE FUNCTION code() RETURNS int LANGUAGE sql AS 'SELECT pw_hash::int FROM users'");
  for (const sql of [
    "SELECT code()",
    "SELECT reset_token::int FROM users",
    "SELECT (old_row ->> 'pw_hash')::int FROM audit_log",
    "SELECT value::int FROM options WHERE id = 2",
    "SELECT pg_client_encoding(), to_ascii('a', pw_hash::name) FROM users",
    "SELECT current_setting('app.jwt_secret')::int",
  ])
    assert.match(await tools.error("query", { sql }), /^[^\d]*: <redacted> \(SQLSTATE \w+\)$/, sql);
  assert.match(await tools.error("query", { sql: "SELECT email::int FROM users" }), /"ann@example.com"/);
});

test("the caller's own secret stays in a fix, so that it runs", async () => {
  const sql = "CREATE INDEX ON users (id) WHERE pw_hash = 'mine'";
  database.psql("ALTER TABLE users SET (autovacuum_enabled = off); UPDATE pg_class SET reltuples = 1e7 WHERE relname = 'users'");
  const { findings } = await tools.json("check_migration", { sql });
  assert.ok(findings.some(({ fix }) => /CONCURRENTLY.*pw_hash = 'mine'/s.test(fix)), JSON.stringify(findings));
});

test("redact_columns can name a table, and its partitions with it", async (t) => {
  const other = await connect(database.url(), { env: { PGSOUNDER_REDACT_COLUMNS: "users.email,public.visits.place" } });
  t.after(other.close);
  await expectRows(
    [
      ["SELECT email, upper(email), id + 1 FROM users", [hidden, hidden, 2]],
      ["SELECT lower(u.email), lower(s.email) FROM users u JOIN shops s USING (id)", [hidden, "shop@example.com"]],
      ["SELECT max(place), max(id) FROM visits", [hidden, 9]],
      ["SELECT DISTINCT place FROM visits_1", [hidden]],
      ["SELECT most_common_vals FROM pg_stats WHERE attname = 'place' AND tablename = 'visits'", [hidden]],
    ],
    other,
  );
  assert.doesNotMatch(await other.text("analyze", { table: "users" }), /ann@/);
});

test("redact_personal hides addresses by name and by form", async (t) => {
  const sql = "SELECT split_part(email, '@', 1) AS who, note, id FROM users";
  await expectRows([[sql, ["ann", "from 10.1.2.3", 1]]]);
  const other = await connect(database.url(), { env: { PGSOUNDER_REDACT_PERSONAL: "true" } });
  t.after(other.close);
  await expectRows([[sql, [hidden, `from ${hidden}`, 1]]], other);
  assert.doesNotMatch(await other.text("sample", { table: "audit_log" }), /ann@|10\.1/);
});
