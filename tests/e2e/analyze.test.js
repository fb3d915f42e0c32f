import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward, needs, pagila } from "./support/fixtures.js";
import { connect, records } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  server = await Server.start();
  database = awkward(server);
  database.psql(`
    SELECT setseed(0.5);
    CREATE TABLE big AS
    SELECT g AS id, CASE WHEN g % 20 = 0 AND g > 140000 THEN 'late' WHEN g % 9 = 0 THEN 'hot' ELSE 'v' || g END AS word,
           exp(random() * 5) AS amount, g % 7 AS day
    FROM generate_series(1, 160000) g;
    ANALYZE big;
    CREATE VIEW big_view AS SELECT * FROM big;
    CREATE FUNCTION slowly(n int) RETURNS int LANGUAGE plpgsql STABLE
      AS 'BEGIN PERFORM pg_sleep(CASE WHEN n > 30000 THEN 600 WHEN n % 5000 = 0 THEN 0.1 ELSE 0 END); RETURN n; END';
    CREATE VIEW stalling AS SELECT slowly(g) AS n, ${Array.from({ length: 20 }, (_, i) => `g AS c${i}`)}
    FROM generate_series(1, 40000) g;
    CREATE ROLE reader LOGIN;
    GRANT SELECT (id, token_count) ON "User" TO reader;
    GRANT SELECT ON tenant_rows TO reader;`);
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const byColumn = (report) => Object.fromEntries(records(report, "columns").map((row) => [row.column, row]));
const profile = async (table, args = {}, client = tools) => byColumn(await client.json("analyze", { table, ...args }));
const assertNear = (actual, expected) =>
  assert.ok(Math.abs(actual / expected - 1) <= 0.02, `${actual} for ${expected}`);

async function withTools(url, env, work) {
  const client = await connect(url, { env });
  try {
    await work(client);
  } finally {
    await client.close();
  }
}

async function assertEveryCountMatches(source, client) {
  const relations = source.psql(`SELECT oid::regclass FROM pg_class WHERE relnamespace::regnamespace::text
    !~ '^(pg_|information_schema)' AND relkind IN ('r', 'p', 'v') AND relname !~ '^(big|stalling|payment_p)'`);
  const session = await source.session();
  for (const table of relations.split("\n")) {
    const report = await client.json("analyze", { table });
    const columns = records(report, "columns");
    const counts = columns.map(({ column }) => `count(*) - count("${column}"), count(DISTINCT "${column}"::text)`);
    const { rows } = await session.query({ text: `SELECT ${["count(*)", ...counts]} FROM ${table}`, rowMode: "array" });
    const reported = [report.facts.rows, ...columns.flatMap((row) => [row.nulls, row.distinct])];
    assert.deepEqual(reported, rows[0].map(Number), table);
    assert.equal(columns.length, (await session.query(`TABLE ${table} LIMIT 0`)).fields.length, table);
    assert.equal(report.facts.sampled, false);
  }
  await session.end();
}

test("counts are the server's on every awkward relation", async () => {
  await assertEveryCountMatches(database, tools);
  assert.match(await tools.error("analyze", { table: "not_refreshed" }), /not been populated/);
});

test("counts are the server's on pagila", needs("pagila"), async () => {
  const source = pagila(server);
  source.psql("ANALYZE");
  await withTools(source.url(), {}, (client) => assertEveryCountMatches(source, client));
});

test("min, max and distinct are the server's, digit for digit", async () => {
  const values = {
    smallint: ["-32768", "32767", "0"],
    bigint: ["9007199254740993", "9007199254740992", "-9223372036854775808"],
    numeric: ["1.0", "1.00", "0", "-0.00001234", "-0.00001233", "123456789012345678901234567890.120", "1e20"],
    "numeric(30, 9)": ["10000", "NaN", "-10000.000100000", "-10000"],
    real: ["0.1", "1234567", "-1e-5", "0", "-0"],
    float8: ["0.30000000000000004", "-123456789012345", "1e15", "0.0001"],
    date: ["0044-03-15 BC", "1999-12-31", "12345-01-01"],
    timestamp: ["1969-12-31 23:59:59.5", "2024-02-29 01:02:03.000001"],
    timestamptz: ["-infinity", "infinity", "2024-01-01"],
    text: ["", "é", "z"],
    "char(3)": ["b", "a"],
    time: ["23:00", "01:00"],
    interval: ["1 mon", "29 days"],
    mood: ["happy", "sad", "fine"],
  };
  for (const [type, list] of Object.entries(values)) {
    const expected =
      database.psql(`DROP TABLE IF EXISTS typed; CREATE TABLE typed AS SELECT unnest('{${list.map((v) => `"${v}"`)}}'::${type}[]) v;
      SELECT count(DISTINCT v), coalesce(nullif(min(v)::text, ''), '""'), max(v)::text FROM typed`);
    const line = (await tools.text("analyze", { table: "typed" })).split("\n").at(-1);
    assert.equal(line.split("|").slice(3, 6).join("|"), expected, type);
  }
});

test("text is ordered by its collation", async (context) => {
  if (!database.psql("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'")) return context.skip("no ICU");
  database.psql(`CREATE TABLE collated AS SELECT unnest('{B,a,Z,é}'::text[]) COLLATE "en-x-icu" AS v`);
  const { v } = await profile("collated");
  assert.deepEqual([v.min, v.max], ["a", "Z"]);
});

test("each type gets what suits it", async () => {
  const { n, x, flag, docb, tags, span, price, id } = await profile("many_types");
  assert.deepEqual([n.mean, n.median, n.histogram, n.top, n.approximate], [25.5, 25.5, "██████████", null, false]);
  assert.deepEqual([x.max, x.mean, x.detail], ["NaN", 26.5, "not finite: 2"]);
  assert.equal(flag.top, "false (25), true (25)");
  assert.equal(docb.detail, "objects: 50; common keys: b");
  assert.equal(tags.detail, "elements: 2 to 2; common elements: a, b");
  assert.deepEqual([span.mean, price.max], ["25:30:00", 50]);
  assert.equal(id.min, database.psql("SELECT id FROM many_types ORDER BY 1 LIMIT 1"));
});

test("huge values are cut on the server, yet told apart", async () => {
  database.psql(`CREATE TABLE huge AS SELECT repeat('é', 300000) || g % 3 AS body, repeat('x', 300000)::bytea || int4send(g) AS data
    FROM generate_series(1, 6) g`);
  const { body, data } = await profile("huge");
  assert.deepEqual([body.distinct, data.distinct, body.detail], [3, 6, "length: 300001"]);
  assert.match(body.max, /^é+….*300001/);
});

test("past 100,000 values, estimates are marked and within 2%", async () => {
  const { word, amount, day } = await profile("big");
  const [words, median] = database
    .psql(`SELECT count(DISTINCT word), percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) FROM big`)
    .split("|");
  assertNear(word.distinct, words);
  assertNear(amount.median, median);
  const [, hot, late] = /^hot \((\d+)\), late \((\d+)\)$/.exec(word.top);
  assertNear(hot, 17666);
  assertNear(late, 1000);
  assert.deepEqual([word.approximate, amount.approximate, day.approximate, day.distinct], [true, true, false, 7]);
});

test("a sample is marked, and a table that fits is read whole", async () => {
  const report = await tools.json("analyze", { table: "big", mode: "sample", columns: "DAY" });
  assert.equal(report.facts.sampled, true);
  assert.ok(report.facts.rows < 50000 && Math.abs(report.facts.estimated_rows - 160000) < 50000);
  assert.deepEqual(
    records(report, "columns").map((row) => [row.column, row.approximate]),
    [["day", true]],
  );
  assert.deepEqual((await tools.json("analyze", { table: "fresh", mode: "sample" })).facts, {
    rows: 5000,
    sampled: false,
  });
});

test("max_profile_rows decides between reading, sampling and refusing", () =>
  withTools(database.url(), { PGSOUNDER_MAX_PROFILE_ROWS: "3000" }, async (client) => {
    assert.deepEqual((await client.json("analyze", { table: "events", mode: "exact" })).facts, {
      rows: 3000,
      sampled: false,
    });
    for (const table of ["big", "big_view", "fresh"]) {
      assert.equal((await client.json("analyze", { table })).facts.sampled, true, table);
      assert.match(await client.error("analyze", { table, mode: "exact" }), /max_profile_rows/);
    }
  }));

test("when time runs out it sends progress, gives what it has and names the rest", () =>
  withTools(database.url(), { PGSOUNDER_QUERY_TIMEOUT: "4" }, async (client) => {
    const steps = [];
    const report = await client.json(
      "analyze",
      { table: "stalling" },
      { onprogress: ({ progress }) => steps.push(progress) },
    );
    assert.ok(steps.length > 0 && steps.every((step, i) => i === 0 || step > steps[i - 1]));
    assert.ok(report.facts.sampled && report.facts.rows <= 30000);
    assert.equal(byColumn(report).n.max, report.facts.rows);
    assert.match(report.notes.join("\n"), /Time ran out.*first [\d,]+ rows[^]*these columns.*c19/);
  }));

test("no secret shows, through a view or an error either", async () => {
  database.psql(`CREATE VIEW broken AS SELECT "passwordHash"::int AS n FROM "User"`);
  assert.doesNotMatch(await tools.text("analyze", { table: '"User"' }), /hash-|key-/);
  assert.doesNotMatch(await tools.error("analyze", { table: "broken" }), /hash-/);
  const { p } = await profile("logins");
  assert.deepEqual([p.distinct, p.min, p.top, p.detail], [20, "<redacted>", "<redacted>", null]);
  assert.equal((await profile('"User"')).token_count.max, 200);
});

test("a narrow role gets what it may read, and is told of the rest", () =>
  withTools(database.url("reader"), {}, async (client) => {
    const report = await client.json("analyze", { table: '"User"' });
    assert.deepEqual(Object.keys(byColumn(report)), ["id", "token_count"]);
    assert.match(report.notes[0], /may not read.*"emailAddress"/);
    assert.match(await client.text("analyze", { table: "tenant_rows" }), /Row security/);
    assert.match(await client.error("analyze", { table: "big" }), /may not read.*GRANT SELECT ON public.big/s);
  }));

test("a misspelt column gets the nearest", async () => {
  assert.match(await tools.error("analyze", { table: "big", columns: ["amuont"] }), /Did you mean amount/);
});
