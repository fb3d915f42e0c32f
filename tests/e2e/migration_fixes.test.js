// Each safer sequence runs in psql, ends in the schema and rows of the statement that it replaces, and is itself safe.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { connect, findings } from "./support/pgsounder.js";
import { major, Server } from "./support/postgres.js";

let server, database, session, tools;
before(async () => {
  server = await Server.start({ settings: { autovacuum: "off" } });
  database = server.database("fixes");
  session = await database.session();
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const plain = `
  CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT generate_series(1, 20);
  CREATE TABLE "T t" (id int, "A a" int, v varchar(9) NOT NULL DEFAULT '0');
  INSERT INTO "T t" SELECT g, g, g FROM generate_series(1, 20) g;`;
const indexed = `${plain} CREATE INDEX i ON "T t" (id); CREATE MATERIALIZED VIEW mv AS TABLE p; CREATE UNIQUE INDEX ON mv (id);`;
const large =
  "CREATE TABLE big (id int PRIMARY KEY, a int); INSERT INTO big SELECT generate_series(1, 10000); ANALYZE big;";
const partitioned = `${plain}
  CREATE TABLE m (id int, d date NOT NULL) PARTITION BY RANGE (d); CREATE TABLE m2 (LIKE m);
  CREATE TABLE m1 PARTITION OF m FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
  INSERT INTO m VALUES (1, '2020-02-02'); INSERT INTO m2 VALUES (2, '2021-02-02');`;
const attach = "ALTER TABLE m ATTACH PARTITION m2 FOR VALUES FROM ('2021-01-01') TO ('2022-01-01')";

const statements = [
  [plain, `create unique index k on "T t" using btree ("A a" desc) -- why\n where id > 0`],
  [plain, `ALTER TABLE "T t" ALTER "A a" SET NOT NULL, ADD CHECK (id > 0), ADD b text`],
  [plain, `ALTER TABLE "T t" ADD FOREIGN KEY ("A a") REFERENCES p ON DELETE CASCADE DEFERRABLE`],
  [plain, `ALTER TABLE "T t" ADD PRIMARY KEY (id)`],
  [plain, `ALTER TABLE "T t" ADD CONSTRAINT "K k" UNIQUE ("A a") INCLUDE (v) DEFERRABLE INITIALLY DEFERRED`],
  [plain, `ALTER TABLE "T t" ADD b int NOT NULL DEFAULT 1 CHECK (b > 0) REFERENCES p, ADD c text UNIQUE`],
  [plain, `ALTER TABLE "T t" ADD b float8 NOT NULL DEFAULT floor(random())`],
  [plain, `ALTER TABLE "T t" ADD b bigserial PRIMARY KEY`],
  [plain, `ALTER TABLE "T t" ALTER "A a" TYPE bigint USING "A a" * 2`],
  [plain, `ALTER TABLE "T t" ALTER v TYPE varchar(5)`],
  [plain, `BEGIN; CREATE INDEX CONCURRENTLY k ON p (id); COMMIT`, "CREATE INDEX k ON p (id)"],
  [indexed, "DROP INDEX i"],
  [indexed, "DROP INDEX i CASCADE"],
  [indexed, "REINDEX INDEX i"],
  [indexed, "REFRESH MATERIALIZED VIEW mv"],
  [large, "UPDATE big AS b SET a = b.id * 2"],
  [large, "DELETE FROM big WHERE id % 2 = 0 OR a = 1"],
  [partitioned, "CREATE INDEX k ON m (id)"],
  [partitioned, "ALTER TABLE m ADD PRIMARY KEY (id, d)"],
  [partitioned, "ALTER TABLE m ADD FOREIGN KEY (id) REFERENCES p"],
  [partitioned, attach],
  [`${partitioned} CREATE TABLE md PARTITION OF m DEFAULT; INSERT INTO m VALUES (3, '2030-01-01');`, attach],
];

async function contents(schema) {
  await session.query(`SET search_path = ${schema}`);
  const shape = await session.query(`
    SELECT concat_ws(' ', table_name, column_name, data_type, character_maximum_length, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = current_schema AND column_name !~ '^old_'
    UNION ALL SELECT replace(indexdef, current_schema || '.', '') FROM pg_indexes WHERE schemaname = current_schema
    UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid)) FROM pg_constraint
              WHERE connamespace = current_schema::regnamespace AND contype <> 'n'
    UNION ALL SELECT proname::text FROM pg_proc WHERE proname !~ '_carry$' AND pronamespace = current_schema::regnamespace
    ORDER BY 1`);
  const rows = [];
  for (const { name } of (
    await session.query(
      "SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = current_schema ORDER BY 1",
    )
  ).rows)
    rows.push((await session.query(`SELECT md5(string_agg((to_jsonb(t) - 'old_A a' - 'old_v')::text, '' ORDER BY id)) FROM ${name} t`)).rows);
  return { shape: shape.rows, rows };
}

async function fixOf(schema, setup, ddl) {
  await session.query(`CREATE SCHEMA ${schema}; SET search_path = ${schema}; ${setup}`);
  const report = await tools.json("check_migration", { sql: `SET search_path = ${schema};\n${ddl}` });
  const offered = findings(report).filter((finding) => finding.fix && finding.code !== "NO_LOCK_TIMEOUT");
  assert.equal(offered.length, 1, JSON.stringify(report.findings));
  return offered[0];
}

for (const [i, [setup, ddl, equivalent = ddl]] of statements.entries()) {
  test(ddl.replaceAll("\n", " "), async () => {
    const { fix } = await fixOf(`fixed${i}`, setup, ddl);
    const second = findings(await tools.json("check_migration", { sql: fix }));
    assert.deepEqual(second.filter((finding) => finding.severity !== "low" || /while it/.test(finding.message)), []);
    database.psql(fix);
    await session.query(`CREATE SCHEMA direct${i}; SET search_path = direct${i}; ${setup} ${equivalent}`);
    assert.deepEqual(await contents(`fixed${i}`), await contents(`direct${i}`));
  });
}

test("a column that others use gets a twin that stays current, and is not swapped", async () => {
  const { fix, message } = await fixOf("twin", indexed, `ALTER TABLE "T t" ALTER id TYPE bigint`);
  assert.match(message, /fills a twin column and stops/);
  database.psql(fix);
  assert.equal(
    database.psql(`INSERT INTO twin."T t" VALUES (99); SELECT count(*) FROM twin."T t" WHERE new_id = id`),
    "21",
  );
});

test("a partition is detached concurrently", { skip: major < 14 }, async () => {
  const { fix } = await fixOf("detach", partitioned, "ALTER TABLE m DETACH PARTITION m1");
  assert.match(fix, /CONCURRENTLY/);
  database.psql(fix);
  assert.equal(database.psql("SELECT count(*) FROM detach.m"), "0");
});

test("a fix inside a transaction takes its statement's place, and restores the script's lock_timeout", async () => {
  const opening = "SET lock_timeout = '7s'; BEGIN; ALTER TABLE p ADD a int;";
  const { fix } = await fixOf("inside", plain, `${opening} CREATE INDEX ON p (a); COMMIT`);
  assert.equal(database.psql(`SET search_path = inside; ${opening}\n${fix}\nCOMMIT; SHOW lock_timeout`), "7s");
  assert.equal(database.psql("SELECT indisvalid FROM pg_index WHERE indexrelid = 'inside.p_a_idx'::regclass"), "t");
});
