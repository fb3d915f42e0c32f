import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { awkward } from "./support/fixtures.js";
import { connect, eras, findings, records } from "./support/pgsounder.js";
import { hasExtension, major, Server } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  server = await Server.start({ settings: { work_mem: "64kB", autovacuum: "off", jit: "off" } });
  database = server.database(
    "app",
    `CREATE TABLE orders AS SELECT i AS id, i % 1000 AS customer, i % 50 AS a, i % 50 AS b, md5(i::text)::varchar(40) AS code,
       timestamp '2024-01-01' + i * interval '5 min' AS at, repeat('x', 200) AS pad FROM generate_series(1, 40000) i;
     ALTER TABLE orders ADD PRIMARY KEY (id);
     CREATE INDEX ON orders (at);
     CREATE INDEX ON orders (code);
     CREATE TABLE small AS SELECT i AS id, i % 10 AS k FROM generate_series(1, 1500) i;
     CREATE TABLE events (day date, kind int) PARTITION BY RANGE (day);
     SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)', m, make_date(2024, m, 1), make_date(2024, m + 1, 1))
       FROM generate_series(1, 11) m \\gexec
     INSERT INTO events SELECT date '2024-01-01' + i % 330, i FROM generate_series(1, 22000) i;
     CREATE TABLE stale AS SELECT 0 AS k FROM generate_series(1, 2000);
     CREATE TABLE parent (id int PRIMARY KEY);
     INSERT INTO parent SELECT generate_series(0, 1100);
     ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES parent;
     ANALYZE;
     INSERT INTO stale SELECT 1 FROM generate_series(1, 2000);
     CREATE TABLE users AS SELECT 'hunter2' AS password;
     ${hasExtension("hypopg") ? "CREATE EXTENSION hypopg;" : ""}
     CREATE ROLE reader LOGIN;
     GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;`,
  );
  tools = await connect(database.url("reader"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

const explain = (sql, more) => tools.json("explain_query", { sql, ...more });
const analyze = (sql) => explain(sql, { analyze: true });
const codes = (report) => findings(report).map((finding) => finding.code);
const only = (report, code) => {
  assert.equal(findings(report, code).length, 1, JSON.stringify(report.findings));
  return findings(report, code)[0];
};
/** The plan that psql prints under some settings, pasted. */
const pasted = (settings, sql, options = "ANALYZE") =>
  tools.json("explain_query", { plan: database.psql(`BEGIN; ${settings}; EXPLAIN (${options}) ${sql}; ROLLBACK`) });

test("a selective sequential scan is high, estimated, generic or analyzed", async () => {
  for (const [mode, report] of [
    ["estimated", await explain("SELECT * FROM orders WHERE customer = 7")],
    ["generic", await explain("SELECT * FROM orders WHERE customer = $1 LIMIT $2")],
    ["analyzed", await explain("SELECT * FROM orders WHERE customer = $1", { params: [7], analyze: true })],
  ]) {
    assert.equal(report.facts.mode, mode);
    assert.deepEqual(codes(report), ["SEQ_SCAN_ON_LARGE_TABLE"]);
    assert.equal(report.findings[0].severity, "high");
    assert.equal(report.findings[0].object, "public.orders");
    assert.match(report.findings[0].message, /40,000 rows .* keep 40 /);
  }
  assert.equal(only(await explain("SELECT * FROM orders WHERE a < 25"), "SEQ_SCAN_ON_LARGE_TABLE").severity, "medium");
});

test("good plans have no findings", async () => {
  for (const sql of [
    "SELECT * FROM orders WHERE id = 5",
    "SELECT * FROM orders LIMIT 5",
    "SELECT * FROM orders ORDER BY at DESC LIMIT 5",
    "SELECT EXISTS (SELECT FROM orders WHERE a = 3)",
    "SELECT * FROM small WHERE k = 1",
    "SELECT * FROM events WHERE day = '2024-02-02'",
    "SELECT * FROM small WHERE id NOT IN (SELECT k FROM small WHERE id < 100)",
  ])
    for (const report of [await explain(sql), await analyze(sql)])
      assert.deepEqual(
        codes(report).filter((code) => code !== "PLANNING_DOMINATES"),
        [],
        sql,
      );
});

test("a misestimate is reported where it arises, and its fix mends it", async () => {
  const sql = "SELECT k FROM (SELECT k FROM stale WHERE k = 1 OFFSET 0) s ORDER BY k + 1";
  const finding = only(await analyze(sql), "ROW_ESTIMATE_MISMATCH");
  assert.equal(finding.fix, "ANALYZE public.stale;");
  database.psql(finding.fix);
  assert.deepEqual(findings(await analyze(sql), "ROW_ESTIMATE_MISMATCH"), []);
  assert.match(
    only(await analyze("SELECT * FROM orders WHERE a = 1 AND b = 1"), "ROW_ESTIMATE_MISMATCH").message,
    /a, b depend/,
  );
});

test("the work_mem that is offered ends each spill", async () => {
  const cases = [
    ["SORT_SPILLED_TO_DISK", "", "SELECT customer FROM orders ORDER BY customer"],
    ["SORT_SPILLED_TO_DISK", "", "SELECT * FROM orders ORDER BY customer"],
    [
      "HASH_SPILLED_TO_DISK",
      "SET enable_mergejoin = off; SET enable_nestloop = off",
      "SELECT x.pad, y.code FROM orders x JOIN orders y ON x.id = y.id + 1",
    ],
    ["LOSSY_BITMAP", "SET enable_seqscan = off; SET enable_indexscan = off", "SELECT * FROM orders WHERE code < '2'"],
    ...(major >= 13
      ? [["HASH_SPILLED_TO_DISK", "SET enable_sort = off", "SELECT md5(code), count(*) FROM orders GROUP BY 1"]]
      : []),
  ];
  for (const [code, settings, sql] of cases) {
    const { fix } = only(await pasted(settings, sql), code);
    assert.deepEqual(findings(await pasted(`${settings}; ${fix}`, sql), code), [], `${sql}: ${fix}`);
  }
  assert.match(only(await analyze(cases[0][2]), "SORT_SPILLED_TO_DISK").message, /40,000 rows by orders.customer/);
});

test("repeated work: loops, subplans and offsets", async () => {
  const loop = "SELECT * FROM small x JOIN (SELECT * FROM small WHERE id < 20) y ON x.k + y.id < 0";
  const subplan = "SELECT (SELECT count(*) FROM small y WHERE y.id = x.id) FROM small x WHERE id <= 200";
  for (const run of [explain, analyze]) {
    assert.match(only(await run(loop), "NESTED_LOOP_HIGH_LOOPS").message, /1,500 times/);
    assert.match(only(await run(subplan), "SUBPLAN_PER_ROW").message, /200 times/);
    assert.match(
      only(await run("SELECT * FROM orders ORDER BY id LIMIT 10 OFFSET 20000"), "LARGE_OFFSET").message,
      /20,000 rows/,
    );
  }
});

test("indexes that help too little", async () => {
  assert.match(
    only(await analyze("SELECT * FROM orders WHERE id < 3000 AND customer = 7"), "INEFFICIENT_INDEX").message,
    /orders_pkey finds 2,999 rows, of which 3 /,
  );
  assert.equal(
    only(await analyze("SELECT id FROM orders WHERE id < 3000"), "HEAP_FETCHES").fix,
    "VACUUM (ANALYZE) public.orders;",
  );
  assert.equal(
    only(await explain("SELECT * FROM orders WHERE id = 5.0"), "CAST_BLOCKS_INDEX").object,
    "public.orders.id",
  );
  assert.equal(
    only(await explain("SELECT * FROM orders WHERE id::text = $1"), "CAST_BLOCKS_INDEX").object,
    "public.orders.id",
  );
  assert.match(
    only(await explain("SELECT * FROM orders WHERE at::date = '2024-01-02'"), "CAST_BLOCKS_INDEX").message,
    /orders_at_idx/,
  );
  assert.equal(
    only(await pasted("", "SELECT * FROM orders WHERE date(at) = '2024-01-02'"), "CAST_BLOCKS_INDEX").object,
    "orders.at",
  );
  for (const sql of ["SELECT * FROM orders WHERE code LIKE '%a%'", "SELECT * FROM orders WHERE customer = 5.0"])
    assert.deepEqual(findings(await explain(sql), "CAST_BLOCKS_INDEX"), []);
});

test("partitions are judged as one table", async () => {
  const report = await explain("SELECT * FROM events WHERE kind = 5");
  assert.match(only(report, "SEQ_SCAN_ON_LARGE_TABLE").message, /22,000 rows in 11 partitions/);
  assert.equal(only(report, "NO_PARTITION_PRUNING").object, "public.events");
  assert.match(
    only(await analyze("SELECT count(*) FROM events WHERE extract(month FROM day) = 2"), "NO_PARTITION_PRUNING")
      .message,
    /hides the partition key/,
  );
  assert.equal(only(await pasted("", "SELECT * FROM events WHERE kind = 5"), "NO_PARTITION_PRUNING").count, 11);
  const generic = await explain("SELECT * FROM events WHERE day = $1");
  assert.deepEqual(findings(generic, "NO_PARTITION_PRUNING"), []);
  assert.match(generic.notes[0], /every partition is costed/);
});

const parallel = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0";

test("workers and triggers", async () => {
  const sql = "SELECT count(*) FROM orders WHERE customer = 7";
  for (const options of ["ANALYZE", "ANALYZE, VERBOSE, FORMAT JSON", "FORMAT JSON, ANALYZE, TIMING OFF"]) {
    const report = await pasted(parallel, sql, options);
    assert.deepEqual(
      codes(report).filter((code) => code !== "PLANNING_DOMINATES"),
      ["SEQ_SCAN_ON_LARGE_TABLE"],
    );
    assert.match(report.findings[0].message, /reads (39,99\d|40,00\d) rows \(/);
  }
  assert.match(
    only(await pasted(`${parallel}; SET max_parallel_workers = 0`, sql), "WORKERS_NOT_LAUNCHED").message,
    /0 of 2/,
  );
  assert.match(
    only(await pasted("", "DELETE FROM parent WHERE id > 1080"), "SLOW_TRIGGER").message,
    /orders_customer_fkey took .* 20 calls/,
  );
});

test("text and JSON of one plan give the same document", async () => {
  const sql = `WITH c AS MATERIALIZED (SELECT k, count(*) FROM small GROUP BY k)
    SELECT *, (SELECT max(id) FROM orders), (SELECT 1 FROM small s WHERE s.id = c.k) FROM c LEFT JOIN generate_series(1, 3) "G s"(g) ON g = k
    WHERE k IN (SELECT kind FROM events INTERSECT SELECT id FROM orders WHERE code < '01') ORDER BY 1, 2 DESC LIMIT 5`;
  const [fromText, fromJson] = await Promise.all(
    ["TEXT", "JSON"].map(async (format) => {
      const plan = database.psql(`EXPLAIN (VERBOSE, FORMAT ${format}) ${sql}`);
      return (await tools.json("explain_query", { plan, raw: true })).facts.plan.Plan;
    }),
  );
  const compare = (text, json) => {
    for (const [key, value] of Object.entries(text))
      if (key !== "Plans" && key in json) assert.deepEqual(value, json[key], key);
      else assert.ok(["Plans", "Async Capable"].includes(key), key);
    assert.equal(text.Plans?.length, json.Plans?.length);
    text.Plans?.forEach((child, i) => compare(child, json.Plans[i]));
  };
  compare(fromText, fromJson);
});

const endless = "SELECT count(*) FROM orders x, orders y, orders z";

test("a timeout gives the estimated plan, and a client that cannot ask is told the cost", async () => {
  const hurried = await connect(database.url("reader"), { env: { PGSOUNDER_ANALYZE_TIMEOUT: "100ms" } });
  const report = await hurried.json("explain_query", { sql: endless, analyze: true });
  await hurried.close();
  assert.equal(report.facts.mode, "estimated");
  assert.match(report.notes.join("\n"), /above confirm_cost.*cannot ask[^]*timed out after 100 ms/);
});

for (const era of eras)
  test(`above confirm_cost the user is asked first (${era})`, async () => {
    const asking = await connect(database.url("reader"), {
      era,
      env: { PGSOUNDER_CONFIRM_COST: "100" },
      capabilities: { elicitation: { form: {} } },
    });
    const questions = [];
    let action;
    asking.client.setRequestHandler(era === "legacy" ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
      questions.push(params.message);
      const fields = Object.keys(params.requestedSchema.properties);
      return { action, content: Object.fromEntries(fields.map((name) => [name, true])) };
    });
    const modeOf = async (sql) => (await asking.json("explain_query", { sql, analyze: true })).facts.mode;
    try {
      assert.equal(await modeOf("SELECT 1"), "analyzed");
      action = "accept";
      assert.equal(await modeOf("SELECT sum(a) FROM orders"), "analyzed");
      action = "decline";
      assert.equal(await modeOf("SELECT sum(a) FROM orders"), "estimated");
      assert.equal(questions.length, 2);
      assert.match(questions[0], /confirm_cost[^]*SELECT sum\(a\) FROM orders/);
    } finally {
      await asking.close();
    }
  });

test("analyze without values stays generic, and an error quotes no secret", async () => {
  assert.match((await analyze("SELECT * FROM small WHERE id = $1")).notes[0], /analyze needs params/);
  assert.doesNotMatch(
    await tools.error("explain_query", { sql: "SELECT password::int FROM users", analyze: true }),
    /hunter2/,
  );
});

test("indexes are pretended, and none survives", async () => {
  const args = {
    sql: "SELECT * FROM orders WHERE customer = $1",
    indexes: ["CREATE INDEX CONCURRENTLY c ON orders (customer);", "CREATE INDEX ON small (k)"],
  };
  if (!hasExtension("hypopg"))
    return assert.match(await tools.error("explain_query", args), /needs the hypopg extension/);
  const report = await tools.json("explain_query", args);
  assert.ok(report.facts.total_cost < report.facts.cost_without_indexes / 5);
  assert.match(report.notes.join(), /index 1, .* is used.*index 2, .* is not used/);
  assert.equal((await explain(args.sql)).facts.total_cost, report.facts.cost_without_indexes);
  assert.match(
    await tools.error("explain_query", { ...args, indexes: ["DROP TABLE small"] }),
    /exactly one CREATE INDEX/,
  );
});

test("exactly one source is needed", async () => {
  for (const args of [{}, { sql: "SELECT 1", queryid: "1" }])
    assert.match(await tools.error("explain_query", args), /exactly one/);
});

test("every awkward relation can be explained", async () => {
  const odd = awkward(server);
  const oddTools = await connect(odd.url());
  const names = odd.psql(
    `SELECT json_agg(oid::regclass::text) FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm') AND relispopulated`,
  );
  try {
    for (const name of JSON.parse(names))
      assert.ok(
        records(await oddTools.json("explain_query", { sql: `SELECT * FROM ${name} x WHERE x IS NOT NULL` }), "nodes")
          .length > 0,
      );
  } finally {
    await oddTools.close();
  }
});

test("a scan under a sort is read in full, whatever the LIMIT above", async () => {
  assert.match(
    only(await explain("SELECT id FROM orders ORDER BY a LIMIT 5"), "SEQ_SCAN_ON_LARGE_TABLE").message,
    /about 40,000 rows/,
  );
});

test("no index is advised for NOT IN", async () => {
  const report = await analyze("SELECT id FROM orders WHERE customer NOT IN (SELECT id FROM small UNION ALL SELECT 0)");
  for (const code of ["SEQ_SCAN_ON_LARGE_TABLE", "ROW_ESTIMATE_MISMATCH"])
    assert.match(only(report, code).message, /NOT EXISTS/);
});
