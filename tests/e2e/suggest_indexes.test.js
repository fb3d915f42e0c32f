import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { adviceOf, definition, tryIndexes } from "./support/advice.js";
import { awkward } from "./support/fixtures.js";
import { connect, records } from "./support/pgsounder.js";
import { hasExtension, root, Server } from "./support/postgres.js";

let server, plain;
before(async () => {
  server = await Server.start({ settings: { autovacuum: "off" } });
  plain = server.database("plain", fs.readFileSync(`${root}/tests/cases/indexes.sql`));
});
after(() => server.stop());

// The statement, and the index that it must get.
const KINDS = [
  ["SELECT * FROM jobs WHERE owner = 5", /^jobs \(owner\)$/],
  ["SELECT * FROM jobs WHERE day > '2024-02-01' AND kind = 'k1' ORDER BY day DESC LIMIT 5", /^jobs \((kind, )?day\)$/],
  ["SELECT * FROM jobs WHERE kind = 'k1' AND day BETWEEN '2024-02-01' AND '2024-03-01'", /^jobs \(kind, day\)$/],
  ["SELECT * FROM jobs ORDER BY price DESC, day LIMIT 20", /^jobs \(price DESC, day\)$/],
  ["SELECT max(price) FROM jobs", /^jobs \(price\)$/],
  ["SELECT sum(price) FROM jobs WHERE day < '2024-03-01'", /^jobs \(day\) INCLUDE \(price\)$/],
  // Below the Result that tests the second condition, the scan lists every column.
  ["SELECT sum(price) FROM jobs WHERE day < '2024-03-01' AND now() > '2020-01-01'", /^jobs \(day\) INCLUDE \(price\)$/],
  ["SELECT * FROM jobs WHERE status = 'pending' ORDER BY created LIMIT 10", /^jobs \(created\) WHERE .*'pending'/],
  ["SELECT * FROM jobs WHERE is_urgent ORDER BY day LIMIT 5", /^jobs \((day\) WHERE is_urgent|is_urgent, day\))$/],
  ["SELECT * FROM jobs WHERE done_at IS NULL ORDER BY price LIMIT 5", /^jobs \(price\) WHERE done_at IS NULL$/],
  ["SELECT * FROM jobs WHERE lower(email) = 'a@example.org'", /^jobs \(lower\(\(email\)::text\)\)$/],
  ["SELECT * FROM jobs WHERE doc ->> 'ref' = 'abc'", /^jobs \(\(doc ->> 'ref'::text\)\)$/],
  ["SELECT max(price) FROM jobs WHERE doc ->> 'ref' = 'abc'", /^jobs \(\(doc ->> 'ref'::text\)/],
  ["SELECT * FROM jobs WHERE code LIKE 'ab12%'", /^jobs \(code text_pattern_ops\)$/],
  ["SELECT * FROM jobs WHERE code ILIKE '%ab12c%'", /^jobs USING gin \(code gin_trgm_ops\)$/],
  [
    `SELECT * FROM jobs WHERE doc @> '{"user": 5, "type": "t1"}' AND doc @> '{"ref": "x"}'`,
    /gin \(doc jsonb_path_ops\)$/,
  ],
  ["SELECT * FROM jobs WHERE tags @> ARRAY['t5']", /^jobs USING gin \(tags\)$/],
  [
    "SELECT * FROM jobs WHERE to_tsvector('english', body) @@ 'word77'",
    /gin \(to_tsvector\('english'::regconfig, body\)\)$/,
  ],
  ["SELECT j.* FROM owners o JOIN jobs j ON j.owner = o.id WHERE o.id IN (7, 8)", /^jobs \(owner\)$/],
  [
    "SELECT (SELECT max(body) FROM jobs WHERE owner = o.id AND team = o.city) FROM owners o WHERE id < 9",
    /^jobs \((owner|team)/,
  ],
  ["SELECT id FROM open_jobs WHERE crew IN (1, 2)", /^jobs \(team\)/],
  ["SELECT * FROM owner_totals WHERE owner = 4", /^owner_totals \(owner\)$/],
  ["DELETE FROM jobs WHERE owner = 5", /^jobs \(owner\)$/],
  ["SELECT * FROM readings WHERE value = 5", /^ONLY readings \(value\)$/],
  ["SELECT * FROM readings ORDER BY value LIMIT 3", /^ONLY readings \(value\)$/],
];

// The statement, and why it gets none.
const HOPELESS = [
  ["SELECT * FROM jobs WHERE id = 5", /uses jobs_pkey/],
  ["SELECT * FROM owners WHERE city = 5", /uses owners_by_city/],
  ["SELECT * FROM jobs", /needs all 30,000 rows of public.jobs/],
  ["SELECT * FROM jobs WHERE kind <> 'k1'", /keeps about 8\d%/],
  ["SELECT * FROM jobs WHERE owner = 5 OR team <> owner", /^No index helps/],
  ["SELECT * FROM tiny WHERE id = 5", /too small/],
  ["SELECT * FROM jobs WHERE created::date = '2024-01-01'", /depends on the time zone/],
  ["SELECT * FROM jobs WHERE created::date = '2024-01-01' ORDER BY price LIMIT 1", /depends on the time zone/],
  ["SELECT max(price) FROM jobs WHERE created::date = '2024-01-01'", /depends on the time zone/],
  ["SELECT * FROM jobs WHERE to_char(day, 'YYYY') = '2024'", /not immutable/],
  ["SELECT * FROM jobs WHERE code::bigint = 5", /refuse writes of other text/],
  ["SELECT * FROM jobs WHERE doc ->> $1 = $2", /hidden constant/],
  ["SELECT relname FROM pg_class WHERE relpages = 7", /no table that can have one/],
];

for (const hasHypopg of [true, false])
  describe(hasHypopg ? "with hypopg" : "without hypopg", { skip: hasHypopg && !hasExtension("hypopg") }, () => {
    let database, tools, session;
    before(async () => {
      const setUp = hasHypopg ? `CREATE EXTENSION hypopg SCHEMA "Old Data"` : "";
      database = server.database(`hypopg_${hasHypopg}`, setUp, `TEMPLATE ${plain.name}`);
      tools = await connect(database.url("reader"));
      session = await database.session();
    });
    after(() => tools.close());

    const advise = (args) => adviceOf(tools, args);
    const value = async (sql) => Object.values((await session.query(sql)).rows[0])[0];
    const tryOut = (indexes, sql) => tryIndexes(session, indexes, sql);

    for (const [sql, expected] of KINDS)
      test(sql, async () => {
        const { indexes, statements } = await advise({ sql });
        assert.equal(indexes.length, 1, JSON.stringify({ indexes, statements }));
        assert.match(definition(indexes[0]), expected);
        const isGin = indexes[0].ddl.includes("USING gin");
        assert.equal(indexes[0].verified, hasHypopg && !isGin);
        assert.ok(statements[0].cost_after < statements[0].cost_before / 2);

        const built = await tryOut(indexes, sql);
        assert.ok(built.cost < statements[0].cost_before / 2, `real cost ${built.cost}`);
        const ratio = indexes[0].size_bytes / built.bytes;
        assert.ok(isGin ? ratio > 0.5 && ratio < 2 : Math.abs(ratio - 1) < 0.3, `size ratio ${ratio}`);
      });

    test("says why no index helps", async () => {
      const { indexes, statements, notes } = await advise({ queries: HOPELESS.map(([sql]) => sql) });
      assert.deepEqual(indexes, []);
      assert.ok(notes.includes("No new index is advised."));
      HOPELESS.forEach(([, why], i) => assert.match(statements[i].note, why));
    });

    test("finds indexes that help only together", async () => {
      const { indexes } = await advise({ sql: "SELECT * FROM jobs WHERE owner = 5 OR team = 7" });
      assert.deepEqual(indexes.map(definition).sort(), ["jobs (owner)", "jobs (team)"]);
    });

    test("does not walk an order whose matching rows are bunched at its far end", async () => {
      const { indexes } = await advise({ sql: "SELECT * FROM ticks WHERE value > 25000 ORDER BY at LIMIT 5" });
      assert.deepEqual(indexes.map(definition), ["ticks (value) INCLUDE (at)"]);
    });

    test("says what an index on the order alone assumes of the filter", async () => {
      const reason = async (filter) =>
        (await advise({ sql: `SELECT * FROM jobs ${filter} ORDER BY price LIMIT 5` })).indexes[0].reason;
      assert.match(await reason("WHERE length(body) > 20"), /pass the filter come early/);
      assert.doesNotMatch(await reason(""), /come early/);
    });

    test("falls back on BRIN where a B-tree does not fit", async () => {
      const sql = "SELECT sum(value) FROM ticks WHERE at BETWEEN '2024-01-05' AND '2024-01-05 01:00'";
      const { indexes, statements } = await advise({ sql, budget_mb: 0.1 });
      assert.match(definition(indexes[0]), /^ticks USING brin \(at\)/);
      assert.ok((await tryOut(indexes, sql)).cost < statements[0].cost_before, "the planner uses it");
    });

    test("shares one index, and names the one that it makes redundant", async () => {
      await session.query("CREATE INDEX jobs_by_kind ON jobs (kind)");
      const queries = [
        "SELECT * FROM jobs WHERE kind = 'k1' AND day < '2024-02-01'",
        "SELECT * FROM jobs WHERE kind = 'k2' AND day > '2026-09-01'",
      ];
      const { indexes } = await advise({ queries }).finally(() => session.query("DROP INDEX jobs_by_kind"));
      assert.deepEqual(indexes.map(definition), ["jobs (kind, day)"]);
      assert.match(indexes[0].reason, /Makes public.jobs_by_kind redundant/);
      assert.deepEqual(indexes[0].serves.split(",").sort(), ["1", "2"]);
    });

    test("keeps to the budget and the limit", async () => {
      const queries = KINDS.map(([sql]) => sql);
      const { indexes, statements, facts } = await advise({ queries, budget_mb: 1.5 });
      assert.ok(indexes.length > 3 && facts.size_bytes <= 1.5 * 2 ** 20);
      assert.ok((await tryOut(indexes)).bytes <= 1.1 * 1.5 * 2 ** 20);
      assert.ok(statements.some(({ note }) => /budget_mb/.test(note)));
      const limited = await advise({ queries: queries.slice(0, 5), limit: 1 });
      assert.equal(limited.indexes.length, 1);
      assert.ok(limited.statements.some(({ note }) => /raise limit/.test(note)));
    });

    test("lists what cannot be planned, and goes on", async () => {
      const script =
        "\ufeffSELECT nope FROM jobs;\r\nVACUUM jobs; TABLE forbidden;\r\nSELECT * FROM jobs WHERE owner = 5;";
      const { indexes, statements } = await advise({ sql: script });
      assert.deepEqual(indexes.map(definition), ["jobs (owner)"]);
      assert.deepEqual(
        statements.map(({ cost_before }) => cost_before === null),
        [true, true, true, false],
      );
      assert.match(statements[0].note, /"nope" does not exist/);
      assert.match(statements[2].note, /permission denied/);
      assert.match(await tools.error("suggest_indexes", { sql: "SELECT nope FROM jobs" }), /42703/);
      assert.match(await tools.error("suggest_indexes", { sql: "SELECT 1", queryid: "1" }), /only one of/);
    });

    /** Advice on what `script` leaves in pg_stat_statements. */
    const recorded = (script, args = {}) => {
      database.psql(`SELECT pg_stat_statements_reset(); ${script}`);
      return advise(args);
    };
    const noteOn = ({ statements }, part) => statements.find(({ query }) => query.includes(part)).note;

    test("takes rows per call as evidence of a hidden constant", async () => {
      const rare = await recorded("SELECT * FROM jobs WHERE status = 'pending';".repeat(3));
      assert.match(definition(rare.indexes[0]), /^jobs \(status\)( WHERE status <> 'done')?$/);
      assert.match(noteOn(rare, "status"), /Assumed status = 'pending' \(0.5% of rows\) from its rows per call/);
      assert.ok((await tryOut(rare.indexes, "SELECT * FROM jobs WHERE status = 'failed'")).cost < 700);

      assert.deepEqual((await recorded("SELECT id, body FROM jobs WHERE status = 'done'")).indexes, []);
      const recent = await recorded("SELECT * FROM jobs WHERE created > now() - interval '2 days'");
      assert.deepEqual(recent.indexes.map(definition), ["jobs (created)"]);
      assert.match(noteOn(recent, "created"), /created > \$1 keeps 1% of rows/);
    });

    test("says what it assumed where there is no evidence", async () => {
      const advice = await advise({
        queries: [
          "SELECT max(body) FROM jobs WHERE status = $1",
          "SELECT * FROM jobs WHERE code LIKE $1 LIMIT $2",
          "SELECT * FROM jobs ORDER BY price LIMIT $1",
        ],
      });
      assert.match(noteOn(advice, "status"), /status = 'failed' .* in half the calls/);
      assert.match(noteOn(advice, "LIKE"), /\$1 may begin with a wildcard/);
      assert.match(noteOn(advice, "price"), /LIMIT 20/);
      assert.match(advice.indexes.find(({ ddl }) => /gin/.test(ddl)).ddl, /^CREATE EXTENSION IF NOT EXISTS pg_trgm;\n/);
    });

    test("shows no value of a secret column", async () => {
      database.psql("SELECT pg_stat_statements_reset(); SELECT * FROM jobs WHERE api_token = 'rare-secret'");
      for (const args of [{}, { sql: "SELECT count(*) FROM jobs WHERE api_token = $1", budget_mb: 1 }])
        assert.doesNotMatch(await tools.text("suggest_indexes", args), /-secret/);
    });

    for (const track of ["top", "all"])
      test(`advises on the statements inside a function, with track = ${track}`, async () => {
        const advice = await recorded(
          `SET pg_stat_statements.track = '${track}'; SELECT team_load(3); SELECT team_load(4)`,
        );
        assert.deepEqual(advice.indexes.map(({ table }) => table).sort(), ["public.jobs", "public.readings"]);
        assert.match(noteOn(advice, "team_load"), /Calls public.team_load\(\)/);
      });

    test("takes a queryid, and plans an UPDATE without running it", async () => {
      database.psql("SELECT pg_stat_statements_reset(); UPDATE jobs SET price = price WHERE owner = 9");
      const queryid = database.psql("SELECT queryid FROM pg_stat_statements WHERE query LIKE 'UPDATE%'");
      assert.deepEqual((await advise({ queryid })).indexes.map(definition), ["jobs (owner)"]);
      await advise({ sql: "UPDATE jobs SET price = -1 WHERE owner = 9" });
      assert.equal(await value("SELECT count(*)::int FROM jobs WHERE price < 0"), 0);
    });

    test("gives no index to a table that is mostly written", async () => {
      const read = "SELECT * FROM audit WHERE actor = 7;";
      assert.equal((await recorded(read)).indexes.length, 1);
      const advice = await recorded(
        read + "INSERT INTO audit SELECT n, 'x' FROM generate_series(9001, 15000) n;".repeat(8),
      );
      assert.deepEqual(advice.indexes, []);
      assert.match(noteOn(advice, "actor"), /slow the writes of 48,000 rows/);
    });

    test("the ddl runs as written in psql, with awkward names and partitions", async () => {
      const queries = [
        `SELECT * FROM "Old Data"."注文の明細と、とても長い名前の""表""です" WHERE "Ref; No" = 5`,
        "SELECT * FROM readings WHERE value = 5",
        "SELECT * FROM jobs WHERE code ILIKE '%ab12c%'",
      ];
      const { indexes } = await advise({ queries });
      assert.equal(indexes.length, 3);
      for (const { ddl } of indexes) {
        assert.doesNotMatch(ddl, /CREATE INDEX (?!CONCURRENTLY|\S+ ON ONLY)/);
        database.psql(ddl);
      }
      assert.equal(await value("SELECT count(*)::int FROM pg_index WHERE NOT indisvalid"), 0);
      assert.deepEqual((await advise({ queries })).indexes, []);
    });

    test("leaves no hypothetical index behind", async () => {
      const sql = "SELECT * FROM jobs WHERE owner = 5";
      await advise({ sql });
      assert.match(await tools.text("query", { sql: `EXPLAIN ${sql}` }), /Seq Scan/);
    });
  });

test("a statement that never finishes planning does not stop the others", async () => {
  plain.psql("CREATE FUNCTION endless() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN LOOP END LOOP; END'");
  const tools = await connect(plain.url(), { env: { PGSOUNDER_QUERY_TIMEOUT: "5s" } });
  const queries = ["SELECT endless()", "SELECT * FROM jobs WHERE owner = 5"];
  const report = await tools.json("suggest_indexes", { queries }).finally(tools.close);
  assert.match(records(report, "statements")[0].note, /^Not planned/);
  assert.deepEqual(records(report, "indexes").map(definition), ["jobs (owner)"]);
});

test("works on every awkward relation", async () => {
  const database = awkward(server);
  const queries = database
    .psql(
      `SELECT format('SELECT * FROM %s t WHERE %s', c.oid::regclass, coalesce(string_agg('t.' || quote_ident(attname) || ' IS NULL', ' OR '), 'true'))
      FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      WHERE c.oid > 16383 AND relkind IN ('r', 'p', 'v', 'm') GROUP BY c.oid`,
    )
    .split("\n");
  const tools = await connect(database.url());
  const report = await tools.json("suggest_indexes", { queries }).finally(tools.close);
  assert.deepEqual(
    records(report, "statements").filter(({ cost_before }) => cost_before === null),
    [],
  );
  assert.ok(report.notes.some((note) => /No statistics are visible for public.fresh/.test(note)));
  for (const { ddl } of records(report, "indexes")) database.psql(ddl);
});

test("statements from an application's code are advised on, and a locked table is noted", async () => {
  const locker = await plain.session();
  await locker.query("CREATE TABLE busy (id int)");
  await locker.query("BEGIN; LOCK busy");
  const tools = await connect(plain.url());
  const report = await tools
    .json("suggest_indexes", { queries: ["SELECT * FROM jobs WHERE owner=?", "TABLE busy"] })
    .finally(tools.close);
  await locker.end();
  assert.deepEqual(records(report, "indexes").map(definition), ["jobs (owner)"]);
  assert.match(report.notes.join(), /locked table were left out/);
});
