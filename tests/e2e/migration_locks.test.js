// check_migration's locks, rewrites and scans, against the recorded cases and against what the server really does.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { cases } from "./support/fixtures.js";
import { observed, predicted } from "./support/migration.js";
import { connect, findings } from "./support/pgsounder.js";
import { major, Server } from "./support/postgres.js";

let server, session, tools;
before(async () => {
  server = await Server.start({ settings: { autovacuum: "off" } });
  const database = server.database("locks");
  session = await database.session();
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const schemas = new Map();
async function schemaWith(setup) {
  if (!schemas.has(setup)) {
    schemas.set(setup, `s${schemas.size}`);
    await session.query(`CREATE SCHEMA ${schemas.get(setup)}; SET LOCAL search_path = ${schemas.get(setup)}; ${setup}`);
  }
  return schemas.get(setup);
}

const check = (schema, ddl) => tools.json("check_migration", { sql: `SET search_path = ${schema}; ${ddl}` });
const objections = (report) => [...findings(report, "WILL_FAIL"), ...findings(report, "NOT_UNDERSTOOD")];

test("every recorded case", async (t) => {
  for (const { setup, ddl, ...recorded } of cases("ddl-locks")) {
    await t.test(ddl.replaceAll("\n", " "), async () => {
      const schema = await schemaWith(setup);
      const report = await check(schema, ddl);
      assert.deepEqual(objections(report), []);
      if (major >= 14 || !ddl.includes("DETACH")) assert.deepEqual(predicted(report), recorded);
      const needsOwnTransaction = /INDEX CONCURRENTLY|VACUUM/.test(ddl);
      if (!needsOwnTransaction) assert.deepEqual(predicted(report), await observed(session, schema, ddl));
    });
  }
});

const setup = `
  CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN label AS text; CREATE DOMAIN short AS varchar(30);
  CREATE DOMAIN positive AS int CHECK (VALUE > 0);
  CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
  CREATE FUNCTION pick() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
  CREATE FUNCTION fixed() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 1; END';
  CREATE TABLE p (id int PRIMARY KEY, code varchar(10) UNIQUE);
  CREATE TABLE t (id int PRIMARY KEY, p_id int REFERENCES p, code varchar(10) REFERENCES p (code), v varchar(20),
    x text, c char(3), n numeric(10, 2), ts timestamp(3), indexed timestamp, tags varchar(5)[], net cidr, f mood,
    l label, s short, j json, b bit varying(4), partial varchar(9), seen int, CHECK (n > 0 AND x IS NOT NULL));
  CREATE INDEX ON t (indexed); CREATE INDEX t_part ON t (id) WHERE partial <> '';
  CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION touch();
  CREATE POLICY mine ON t USING (true);
  CREATE VIEW w AS SELECT id, seen FROM t; CREATE VIEW ww AS SELECT id FROM w;
  CREATE TABLE m (id int NOT NULL, d date NOT NULL, a int) PARTITION BY RANGE (d);
  CREATE TABLE m1 PARTITION OF m FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
  CREATE TABLE m2 (LIKE m, CHECK (d >= '2021-01-01' AND d < '2022-01-01'));
  CREATE TABLE r (k text NOT NULL) PARTITION BY LIST (k);
  CREATE TABLE r1 PARTITION OF r FOR VALUES IN ('a'); CREATE TABLE rd PARTITION OF r DEFAULT;
  CREATE TABLE base (a int); CREATE TABLE heir () INHERITS (base); CREATE TABLE loose (a int);
  INSERT INTO p VALUES (1, 'a'); INSERT INTO m VALUES (1, '2020-05-05', 1); INSERT INTO r VALUES ('a'), ('z');
  INSERT INTO t (id, p_id, code, v, x, n, seen) VALUES (1, 1, 'a', '1', 'x', 1, 1); INSERT INTO heir VALUES (1);`;

const retyped = [
  "v TYPE character varying",
  "v TYPE CHARACTER VARYING(21)",
  "v TYPE varchar(40) USING v::varchar(40)",
  "v TYPE text USING CAST(v AS text)",
  "v TYPE text USING lower(v)",
  "v TYPE int USING v::int",
  "v TYPE label",
  "v TYPE short",
  "v TYPE char(20)",
  "x TYPE varchar",
  "c TYPE char(5)",
  "c TYPE text",
  "n TYPE numeric",
  "n TYPE decimal(11, 2)",
  "n TYPE numeric(9, 2)",
  "n TYPE double precision",
  "ts TYPE timestamp",
  "ts TYPE timestamp(6) without time zone",
  "ts TYPE timestamp(1)",
  "ts TYPE timestamp with time zone",
  "ts TYPE timestamptz(3)",
  "indexed TYPE timestamptz",
  "tags TYPE text[]",
  "tags TYPE varchar(9)[]",
  "tags TYPE varchar[]",
  "net TYPE inet",
  "f TYPE text",
  "l TYPE text",
  "s TYPE varchar(40)",
  "j TYPE jsonb",
  "b TYPE varbit(8)",
  "partial TYPE text",
  "p_id TYPE bigint",
  "p_id TYPE integer",
  "p_id TYPE positive",
  "code TYPE varchar(20)",
  'v TYPE varchar(20) COLLATE "POSIX"',
].map((change) => `ALTER TABLE t ALTER ${change}`);

const added = [
  "int DEFAULT pick()",
  "int DEFAULT fixed() NOT NULL",
  "timestamptz DEFAULT clock_timestamp()",
  "timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3)",
  "numeric(5, 2) DEFAULT 0::numeric(5, 2)",
  "text DEFAULT coalesce(NULL, 'a'::character varying(5))",
  "int DEFAULT CASE WHEN true THEN NULL ELSE 1 END",
  "label",
  "positive[]",
  "mood NOT NULL DEFAULT 'fine'",
  "int NULL CONSTRAINT k REFERENCES p (id) ON DELETE SET NULL",
].map((definition) => `ALTER TABLE t ADD extra ${definition}`);

const others = [
  "ALTER TABLE t ALTER x SET NOT NULL",
  "ALTER TABLE t ALTER id SET NOT NULL",
  "ALTER TABLE t DROP p_id",
  "ALTER TABLE t DROP seen CASCADE",
  "ALTER TABLE t ADD IF NOT EXISTS v int DEFAULT pick()",
  "ALTER TABLE t ALTER v SET STATISTICS 5, DISABLE TRIGGER touch",
  "ALTER TABLE t ALTER v SET (n_distinct = 5)",
  "ALTER TABLE t ALTER v SET STORAGE EXTERNAL",
  "ALTER TABLE t REPLICA IDENTITY FULL",
  "ALTER TABLE t SET LOGGED",
  "ALTER TABLE t CLUSTER ON t_pkey",
  "ALTER TABLE t SET (user_catalog_table = true)",
  "ALTER TABLE t OWNER TO postgres",
  "ALTER TABLE t RENAME CONSTRAINT t_pkey TO k",
  "ALTER TABLE t VALIDATE CONSTRAINT t_p_id_fkey",
  "ALTER TABLE t ALTER CONSTRAINT t_p_id_fkey DEFERRABLE",
  "ALTER TABLE t ADD EXCLUDE (v WITH =)",
  "ALTER TABLE p ALTER id TYPE bigint",
  "ALTER TABLE p DROP CONSTRAINT p_pkey CASCADE",
  "DROP TABLE p CASCADE",
  "DROP VIEW w, ww",
  "DROP VIEW w CASCADE",
  "DROP TYPE mood CASCADE",
  "DROP FUNCTION touch() CASCADE",
  "TRUNCATE loose, base",
  "DROP POLICY mine ON t",
  "ALTER POLICY mine ON t USING (false)",
  "ALTER TRIGGER touch ON t RENAME TO u",
  "CREATE RULE quiet AS ON DELETE TO loose DO INSTEAD NOTHING",
  "LOCK t, p IN SHARE ROW EXCLUSIVE MODE",
  "LOCK TABLE m",
  "COMMENT ON COLUMN t.v IS 'x'",
  "ANALYZE t",
  "GRANT SELECT ON t TO PUBLIC",
  "ALTER TYPE mood ADD VALUE 'glad'",
  "CREATE TABLE u (LIKE t INCLUDING ALL)",
  "CREATE TABLE u AS SELECT * FROM ww",
  "CREATE TABLE u () INHERITS (base)",
  "CREATE VIEW u AS SELECT extract(year FROM loose) FROM (SELECT now() AS loose) q, p JOIN t USING (id)",
  "CREATE MATERIALIZED VIEW u AS SELECT * FROM base WITH NO DATA",
  "ALTER TABLE base ADD b int",
  "ALTER TABLE base ALTER a SET NOT NULL",
  "CREATE INDEX ON base (a)",
  "ALTER TABLE loose INHERIT base",
  "ALTER TABLE heir NO INHERIT base",
  "ALTER TABLE m ALTER a TYPE bigint",
  "ALTER TABLE m RENAME a TO b",
  "ALTER TABLE m ADD UNIQUE (id, d)",
  "ALTER TABLE m ADD CHECK (a > 0)",
  "ALTER TABLE m ADD FOREIGN KEY (a) REFERENCES p",
  "ALTER TABLE m ATTACH PARTITION m2 FOR VALUES FROM ('2021-01-01') TO ('2022-01-01')",
  "ALTER TABLE m ATTACH PARTITION m2 FOR VALUES FROM ('2021-02-01') TO ('2022-01-01')",
  "CREATE TRIGGER g AFTER INSERT ON m FOR EACH ROW EXECUTE FUNCTION touch()",
  "TRUNCATE m",
  "DROP TABLE m",
  "CREATE TABLE r2 PARTITION OF r FOR VALUES IN ('b')",
  "DROP TABLE r1",
  "ALTER TABLE r DETACH PARTITION r1",
  "UPDATE base SET a = 2",
  "DELETE FROM loose l USING base b WHERE l.a = b.a OR b.a IS NULL AND pick() = 1",
  "WITH gone AS (DELETE FROM heir RETURNING a) INSERT INTO loose SELECT a FROM gone",
  ...(major >= 17 ? ["MERGE INTO loose USING heir ON false WHEN NOT MATCHED THEN INSERT VALUES (1)"] : []),
  ...(major >= 18
    ? [
        "ALTER TABLE t ADD g int GENERATED ALWAYS AS (id * 2)",
        "ALTER TABLE t ADD CONSTRAINT k NOT NULL v NOT VALID",
        "ALTER TABLE t ADD NOT NULL v",
        "ALTER TABLE m ADD FOREIGN KEY (a) REFERENCES p NOT VALID",
      ]
    : []),
];

test("what this server does", async (t) => {
  const schema = await schemaWith(setup);
  for (const ddl of [...retyped, ...added, ...others]) {
    await t.test(ddl.replaceAll("\n", " "), async () => {
      const report = await check(schema, ddl);
      assert.deepEqual(objections(report), []);
      assert.deepEqual(predicted(report), await observed(session, schema, ddl));
    });
  }
});

const refused = [
  "ALTER TABLE missing ADD a int",
  "ALTER TABLE t ADD v int",
  "ALTER TABLE t DROP missing",
  "ALTER TABLE t DROP seen",
  "ALTER TABLE t ALTER seen TYPE bigint",
  "ALTER TABLE t ALTER v TYPE int",
  "ALTER TABLE t ALTER id DROP NOT NULL",
  "ALTER TABLE t ADD extra int NOT NULL",
  "ALTER TABLE t ADD PRIMARY KEY (v)",
  "ALTER TABLE t RENAME v TO x",
  "ALTER TABLE t ADD CONSTRAINT t_pkey CHECK (true)",
  "ALTER TABLE t DROP CONSTRAINT missing",
  "ALTER TABLE t RENAME TO p",
  "ALTER TABLE t ADD UNIQUE USING INDEX t_part",
  "ALTER TABLE loose ADD FOREIGN KEY (a) REFERENCES t (seen)",
  "ALTER TABLE p DROP CONSTRAINT p_pkey",
  "DROP TABLE p",
  "DROP TABLE w",
  "DROP TABLE base",
  "DROP VIEW w",
  "TRUNCATE p",
  "DROP INDEX t_pkey",
  "DROP TYPE mood",
  "DROP FUNCTION touch()",
  "CREATE TABLE t ()",
  "CREATE INDEX t_part ON t (id)",
  "CREATE INDEX ON t (missing)",
  "CREATE UNIQUE INDEX ON m (id)",
  "ALTER TABLE m DROP d",
  "UPDATE t SET missing = 1",
  "ALTER TABLE m DETACH PARTITION m2",
  "CREATE TABLE u PARTITION OF t DEFAULT",
  "CREATE TABLE nowhere.u ()",
  "BEGIN; CREATE INDEX CONCURRENTLY ON t (v)",
  "BEGIN; VACUUM t",
  "CREATE INDEX CONCURRENTLY ON m (id)",
  "BEGIN; ALTER TYPE mood ADD VALUE 'glad'; UPDATE t SET f = 'glad'",
  "DROP TABLE loose; ALTER TABLE loose ADD b int",
  "ALTER TABLE t ALTER v SET DEFAULT '1'; ALTER TABLE t ALTER v TYPE int USING v::int",
  "ALTER TABLE t ADD extra intt",
  "CREATE TABLE u (a int);\nINSERT INTO u VALUES (1); ALTER TABLE u ADD b int NOT NULL",
  "ALTER TABLE t ADD extra int; ALTER TABLE t ALTER extra SET NOT NULL",
  "CREATE VIEW u AS SELECT a FROM loose; ALTER TABLE loose DROP a",
  ...(major < 15 ? ["CREATE UNIQUE INDEX ON t (v) NULLS NOT DISTINCT"] : []),
  ...(major < 18
    ? [
        "ALTER TABLE t ADD g int GENERATED ALWAYS AS (id * 2)",
        "ALTER TABLE m ADD FOREIGN KEY (a) REFERENCES p NOT VALID",
      ]
    : []),
];

test("what this server refuses is WILL_FAIL", async (t) => {
  const schema = await schemaWith(setup);
  for (const ddl of refused) {
    await t.test(ddl.replaceAll("\n", " "), async () => {
      assert.notDeepEqual(findings(await check(schema, ddl), "WILL_FAIL"), []);
      await assert.rejects(observed(session, schema, ddl));
    });
  }
});

const accepted = [
  "DROP VIEW ww; DROP VIEW w; ALTER TABLE t DROP seen",
  "DROP TRIGGER touch ON t; DROP FUNCTION touch",
  "CREATE OR REPLACE VIEW w AS SELECT id, 1 AS seen FROM t; ALTER TABLE t ALTER seen TYPE bigint",
  "ALTER TABLE t DROP CONSTRAINT t_p_id_fkey, DROP code; DROP TABLE p",
  "DROP TABLE IF EXISTS missing, loose",
  "ALTER TABLE t RENAME v TO was; ALTER TABLE t ADD v int; CREATE INDEX ON t (was); DROP INDEX t_was_idx",
  "ALTER TABLE loose RENAME TO old; CREATE TABLE loose (id serial PRIMARY KEY, up int REFERENCES loose); DROP TABLE old",
  "CREATE TABLE u (id serial, a int); ALTER TABLE u ADD b int NOT NULL; ALTER SEQUENCE u_id_seq RENAME TO q",
  "ALTER TABLE t ADD CONSTRAINT t_pkey PRIMARY KEY (id, v), DROP CONSTRAINT t_pkey",
  "CREATE TYPE fresh AS ENUM ('sad'); ALTER TABLE t ALTER f TYPE fresh USING (f::text::fresh); " +
    "ALTER TYPE mood RENAME TO stale; ALTER TYPE fresh RENAME TO mood; DROP TYPE stale",
  "CREATE SCHEMA attic; ALTER TABLE p SET SCHEMA attic; ALTER INDEX attic.p_pkey RENAME TO k; " +
    "ALTER TABLE attic.p DROP CONSTRAINT k CASCADE; ALTER SCHEMA attic RENAME TO loft; DROP SCHEMA loft CASCADE",
  "CREATE EXTENSION citext; ALTER TABLE t ADD a citext, ADD whole p",
  "TRUNCATE p CASCADE; ALTER TABLE t ADD extra int NOT NULL",
  "CREATE TEMP TABLE t AS SELECT 1 AS one; ALTER TABLE t ADD PRIMARY KEY (one)",
];

test("a script that builds on its own earlier statements passes", async (t) => {
  const schema = await schemaWith(setup);
  for (const ddl of accepted) {
    await t.test(ddl.replaceAll("\n", " "), async () => {
      assert.deepEqual(objections(await check(schema, ddl)), []);
      await observed(session, schema, ddl);
    });
  }
});
