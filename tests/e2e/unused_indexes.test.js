// unused_indexes, and the Schema checks of diagnose.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { checkOf, endSessions, holding, plantAndMend } from "./support/faults.js";
import { connect, findings, records } from "./support/pgsounder.js";
import { Server, until } from "./support/postgres.js";

let server, database, tools;
const fault = (code, details) => plantAndMend(tools, database, code, details);
const unused = async () => records(await tools.json("unused_indexes", { limit: 100 }), "indexes");
const names = (list, key) => list.map((entry) => entry[key].replace("s.", "")).sort();

/** Runs `work` on tables that exist for this test alone. */
async function withSchema(script, work) {
  database.psql(`CREATE SCHEMA s; SET search_path = s; ${script}`);
  await work().finally(() => database.psql("DROP SCHEMA s CASCADE"));
}

before(async () => {
  server = await Server.start({ settings: { autovacuum_naptime: "1d" } });
  database = server.database(
    "app",
    `
    CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO monitor; ALTER DEFAULT PRIVILEGES GRANT SELECT ON SEQUENCES TO monitor;
    CREATE TABLE "Users" (id bigint PRIMARY KEY, code varchar(9) UNIQUE, age int);
    INSERT INTO "Users" SELECT g, g, g % 90 FROM generate_series(1, 200) g`,
  );
  tools = await connect(database.url("monitor"));
});
after(async () => {
  await tools.close();
  await server.stop();
});

const failedBuild = () =>
  assert.throws(() => database.psql(`CREATE UNIQUE INDEX CONCURRENTLY broken ON "Users" (age)`));
const faults = [
  [
    "UNUSED_INDEX",
    {
      plant: `CREATE INDEX "By Age" ON "Users" (age)`,
      object: 'public."By Age"',
      mend: 'DROP INDEX "By Age"',
      isDecision: true,
      message: /No scan is counted.*counters began only/,
      tool: "unused_indexes",
    },
  ],
  [
    "DUPLICATE_INDEX",
    {
      plant: `CREATE INDEX twin ON "Users" (id)`,
      object: "public.twin",
      message: /Users_pkey/,
      tool: "unused_indexes",
    },
  ],
  ["INVALID_INDEX", { plant: failedBuild, object: "public.broken", message: /failed/, tool: "unused_indexes" }],
  [
    "UNINDEXED_FOREIGN_KEY",
    {
      plant: `CREATE TABLE posts (id int PRIMARY KEY, "By" bigint REFERENCES "Users")`,
      object: "public.posts",
      message: /\("By"\)/,
    },
  ],
  [
    "FOREIGN_KEY_TYPE_MISMATCH",
    {
      plant: `CREATE TABLE likes (id int PRIMARY KEY REFERENCES "Users", code text REFERENCES "Users" (code));
      CREATE TABLE kinds (id int2 PRIMARY KEY); CREATE TABLE wider (id int8 PRIMARY KEY REFERENCES kinds)`,
      mend: "ALTER TABLE likes ALTER id TYPE bigint",
      isDecision: true,
      object: "public.likes.id",
      severity: "medium",
      message: /integer but refers to public."Users".id, which is bigint/,
    },
  ],
  [
    "NO_PRIMARY_KEY",
    {
      plant: "CREATE TABLE heap (id int)",
      mend: "ALTER TABLE heap ADD PRIMARY KEY (id)",
      object: "public.heap",
      message: /No primary key/,
    },
  ],
  [
    "INVALID_CONSTRAINT",
    {
      plant: `ALTER TABLE "Users" ADD CONSTRAINT "Is Born" CHECK (age >= 0) NOT VALID`,
      object: 'public."Users"',
      message: /"Is Born"/,
    },
  ],
  [
    "SEQUENCE_NEAR_LIMIT",
    {
      plant: "CREATE TABLE a (id serial PRIMARY KEY); SELECT setval('a_id_seq', 2100000000)",
      severity: "high",
      mend: "ALTER TABLE a ALTER id TYPE bigint; ALTER SEQUENCE a_id_seq AS bigint",
      isDecision: true,
      message: /47,483,647 values are left.* so must the sequence \(ALTER SEQUENCE public\.a_id_seq AS bigint\)/,
    },
  ],
  [
    "SEQUENCE_NEAR_LIMIT",
    {
      plant:
        "CREATE TABLE b (id int GENERATED ALWAYS AS IDENTITY (START 1700000000) PRIMARY KEY); INSERT INTO b DEFAULT VALUES",
      severity: "medium",
      mend: "ALTER TABLE b ALTER id TYPE bigint",
      message: /79\.2%/,
    },
  ],
  [
    "SEQUENCE_NEAR_LIMIT",
    {
      plant:
        "CREATE SEQUENCE wide START 32000; CREATE TABLE c (id int2 DEFAULT nextval('wide') PRIMARY KEY); INSERT INTO c DEFAULT VALUES",
      mend: "ALTER TABLE c ALTER id TYPE bigint",
      message: /767 values .* public\.c\.id\. The column must become bigint\. /,
    },
  ],
  [
    "SEQUENCE_NEAR_LIMIT",
    {
      plant: `CREATE DOMAIN ident AS int; CREATE SEQUENCE big; SELECT setval('big', 2147483000);
        CREATE TABLE thing (id ident PRIMARY KEY DEFAULT nextval('big'))`,
      mend: "DROP TABLE thing",
      message: /647 values .* public\.thing\.id/,
    },
  ],
  [
    "SEQUENCE_NEAR_LIMIT",
    {
      plant: "CREATE SEQUENCE down INCREMENT -1 MINVALUE -100; SELECT setval('down', -95)",
      object: "public.down",
      message: / 5 values/,
    },
  ],
];
for (const [code, details] of faults) test(`${code} ${details.message}`, () => fault(code, details));

test("INDEX_BLOAT", async () => {
  database.psql(
    "CREATE TABLE churn AS SELECT repeat(md5(g::text), 6) AS id, g FROM generate_series(1, 30000) g; ALTER TABLE churn ADD PRIMARY KEY (id); ANALYZE churn",
  );
  const plant = async () => {
    database.psql("DELETE FROM churn WHERE g % 20 > 0");
    await until(() => database.psql("SELECT 1 FROM pg_stat_user_tables WHERE relname = 'churn' AND n_dead_tup > 0"));
    database.psql("VACUUM ANALYZE churn");
  };
  await fault("INDEX_BLOAT", {
    plant,
    object: "public.churn_pkey",
    message: /rebuilt, about 3\d\d kB/,
    tool: "unused_indexes",
  });
});

test("no index that serves a key, a constraint or a replica identity is offered", () =>
  withSchema(
    `
    CREATE TABLE t (id int PRIMARY KEY, a int UNIQUE, b int NOT NULL, c int, d int REFERENCES t, r int4range, EXCLUDE USING gist (r WITH &&));
    CREATE UNIQUE INDEX identity ON t (b); ALTER TABLE t REPLICA IDENTITY USING INDEX identity;
    CREATE UNIQUE INDEX plain_unique ON t (c); CREATE UNIQUE INDEX second_key ON t (id);
    CREATE INDEX for_key ON t (d); CREATE INDEX for_key_again ON t (d)`,
    async () => {
      const report = await tools.json("unused_indexes");
      assert.deepEqual(names(records(report, "indexes"), "index"), ["for_key_again"]);
      assert.deepEqual(
        findings(report)
          .map(({ object, fix }) => [object, Boolean(fix)])
          .sort(),
        [
          ["s.for_key_again", true],
          ["s.second_key", false],
        ],
      );
    },
  ));

test("only an index that another fully replaces is a duplicate", () =>
  withSchema(
    `
    CREATE TABLE t AS SELECT g AS a, g AS b, g AS c, g::text AS n FROM generate_series(1, 2000) g;
    CREATE INDEX used_narrow ON t (c); SET enable_seqscan = off; ${"SELECT FROM t WHERE c = 7;".repeat(6)} CREATE INDEX idle_wide ON t (c, a);
    CREATE INDEX wide ON t (a, b); CREATE INDEX prefix ON t (a); CREATE INDEX swapped ON t (b, a); CREATE INDEX hashed ON t USING hash (a);
    CREATE INDEX covering ON t (a) INCLUDE (n); CREATE INDEX partial ON t (a) WHERE b > 0; CREATE INDEX other_partial ON t (a) WHERE b > 1;
    CREATE INDEX lowered ON t (lower(n)); CREATE INDEX lowered_again ON t (lower(n)); CREATE INDEX uppered ON t (upper(n));
    CREATE INDEX sorted ON t (n); CREATE INDEX patterned ON t (n text_pattern_ops)`,
    async () => {
      await until(async () => !names(await unused(), "index").includes("used_narrow"));
      assert.deepEqual(names(findings(await tools.json("unused_indexes"), "DUPLICATE_INDEX"), "object"), [
        "lowered_again",
        "prefix",
      ]);
    },
  ));

test("scans count over the whole partition tree, and a lock only costs the definition", () =>
  withSchema(
    `
    CREATE TABLE t (a int, b int) PARTITION BY LIST (a); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE t2 PARTITION OF t DEFAULT PARTITION BY LIST (a); CREATE TABLE t3 PARTITION OF t2 DEFAULT;
    CREATE INDEX used ON t (b); SET enable_seqscan = off; ${"SELECT FROM t3 WHERE b = 1;".repeat(6)} CREATE INDEX idle ON t (a)`,
    async () => {
      await until(async () => (await unused()).length === 1);
      const locker = await holding(database, "BEGIN; LOCK s.t");
      const report = await tools.json("unused_indexes");
      await endSessions(database, locker);
      const [index] = records(report, "indexes");
      assert.deepEqual([index.index, index.table, index.definition], ["s.idle", "s.t", "btree (a)"]);
      assert.match(report.notes.join(), /locked/);
      assert.ok(Date.parse(report.facts.stats_since) <= Date.now());
      database.psql(index.drop);
      assert.deepEqual(await unused(), []);
    },
  ));

test("many findings of a kind are folded, and focus lists them all", () =>
  withSchema(Array.from({ length: 30 }, (_, i) => `CREATE TABLE t${i} (id int);`).join(""), async () => {
    const folded = findings(await tools.json("diagnose"), "NO_PRIMARY_KEY");
    assert.deepEqual(
      folded.map(({ count }) => count),
      [undefined, undefined, undefined, 27],
    );
    assert.match(folded[3].message, /27 more: s\.t.*focus NO_PRIMARY_KEY/);
    assert.equal(findings(await tools.json("diagnose", { focus: "no_primary_key" })).length, 30);
    assert.deepEqual(names(findings(await tools.json("diagnose", { focus: "s.t7" })), "object"), ["t7"]);
  }));

test("sequences are read past one page, and a locked one is skipped", () =>
  withSchema(
    `${Array.from({ length: 510 }, (_, i) => `CREATE SEQUENCE q${i} MAXVALUE 100;`).join("")} SELECT setval('q509', 99)`,
    async () => {
      const locker = await holding(database, "BEGIN; DROP SEQUENCE s.q3");
      const report = await tools.json("diagnose", { focus: "sequences" });
      await endSessions(database, locker);
      assert.deepEqual(names(findings(report), "object"), ["q509"]);
      assert.match(checkOf(report, "SEQUENCE_NEAR_LIMIT").reason, /Locked sequences \(1\)/);
    },
  ));
