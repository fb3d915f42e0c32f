import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward } from "./support/fixtures.js";
import { connect } from "./support/pgsounder.js";
import { Server, until } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  server = await Server.start();
  database = awkward(server);
  database.psql(`
    CREATE TABLE "Invoice" (id int, total int, margin int);
    CREATE TABLE "order" (id int, "Group" int, "desc" text, feeling mood);
    CREATE TABLE "Like" (id int);
    CREATE ROLE "the reader" LOGIN IN ROLE pg_monitor;
    GRANT SELECT ON "User", "order", logins, events TO "the reader";
    GRANT SELECT (id, total) ON "Invoice" TO "the reader";
    REVOKE EXECUTE ON FUNCTION stable_double FROM PUBLIC;`);
  tools = await connect(database.url("the%20reader"), { env: { PGSOUNDER_LOCK_TIMEOUT: "100ms" } });
});
after(async () => {
  await tools.close();
  await server.stop();
});

const failure = (sql) => tools.error("query", { sql });

test("a misspelt table or column gets the nearest real name", async () => {
  for (const [sql, hint] of [
    ["SELECT * FROM evnts", "Did you mean public.events?"],
    ["SELECT '東京' FROM public.evnts", "Did you mean public.events?"],
    ["SELECT * FROM Invoice", 'Did you mean public."Invoice"? Keep the double quotes.'],
    ["SELECT * FROM events_2023", "Did you mean archive.events_2023?"],
    ["SELECT * FROM nothing_of_the_sort", "The schema tool lists the tables."],
    ['SELECT email_address FROM "User"', 'Did you mean "emailAddress"? Keep the double quotes.'],
    ['SELECT e.knid FROM events e JOIN "User" u ON true', "Did you mean kind (in public.events)"],
    ['SELECT 1 FROM events WHERE kind = "seven"', "write it in single quotes. public.events has: at, kind."],
  ]) {
    const text = await failure(sql);
    assert.ok(text.includes(hint), `${sql}: ${text}`);
  }
  assert.doesNotMatch(await failure("SELECT event.at FROM events e"), /Did you mean/);
});

test("a keyword used as a name, another dialect or an unknown label gets what to write instead", async () => {
  for (const [sql, hint] of [
    ["select * from order", 'For the table, write public."order"'],
    ["SELECT order.id FROM order", 'For the table, write public."order"'],
    ["SELECT * FROM Like", 'For the table, write public."Like"'],
    ['SELECT id, desc FROM "order"', 'For the column, write "desc"'],
    ['SELECT id FROM "order" WHERE group = 1', 'For the column, write "Group"'],
    ["SELECT id FROM user", 'For the table, write public."user"'],
    ["SELECT * FROM `events`", "not backticks"],
    ["SELECT TOP 5 * FROM events", "LIMIT"],
    ["SELECT * FROM events WHERE kind = ?", "$1"],
    ["SELECT * FROM events WHERE; -- more", "syntax error at end of input"],
    ["SHOW TABLES", "The schema tool"],
    ["DESCRIBE events", "The describe tool"],
    [`SELECT 1 FROM "order" WHERE feeling = 'Happy'`, "public.mood is ENUM ('sad', 'fine', 'happy')."],
  ]) {
    const text = await failure(sql);
    assert.ok(text.includes(hint), `${sql}: ${text}`);
  }
  assert.doesNotMatch(await failure("SELECT * FROM events ORDER BY kind kind"), /Hint/);
  assert.match(
    await tools.text("query", { sql: "SELECT count(*) FROM user" }),
    /^note: .*connected role.*public\."user"/,
  );
});

test("a failure points at no character of SQL that the caller did not write", async () => {
  assert.doesNotMatch(await tools.error("trend", { table: "events", date_column: "at", since: "soon" }), /character/);
});

test("the GRANT that a refusal names is enough", async () => {
  assert.match(await failure('SELECT * FROM "Invoice"'), /may read only id, total\./);
  for (const [tool, args] of [
    ["query", { sql: 'SELECT * FROM "Back Office"."注文" JOIN no_rows ON true JOIN events ON true' }],
    ["query", { sql: "SELECT stable_double(1)" }],
    ["sample", { table: 'archive."User"' }],
    ["analyze", { table: "many_types" }],
    ["anomalies", { table: "fresh" }],
  ]) {
    const [, grants] = /can run: (.*)/.exec(await tools.error(tool, args));
    assert.doesNotMatch(grants, /events/);
    database.psql(grants);
    await tools.text(tool, args);
  }
});

test("a lock timeout names the holder, also beneath a view or a partitioned table", async () => {
  const [holder, other] = [await database.session(), await database.session()];
  await other.query("BEGIN; LOCK no_rows");
  await holder.query(`BEGIN; LOCK "User", events_2024_a; SELECT 'private'`);
  for (const [table, locked] of [
    ['"User"', '"User"'],
    ["logins", '"User"'],
    ["events", "events_2024_a"],
  ]) {
    const text = await failure(`SELECT * FROM ${table}`);
    assert.match(
      text,
      new RegExp(
        `pid ${holder.processID} \\(idle in transaction, transaction open for .+\\) holds AccessExclusiveLock on public.${locked}`,
      ),
    );
    assert.doesNotMatch(text, new RegExp(`private|pid ${other.processID}`));
  }
  await Promise.all([holder.end(), other.end()]);
});

test("behind a queued lock it names both the waiter and whom that waits for", async () => {
  const [reader, migration] = [await database.session(), await database.session()];
  await reader.query('BEGIN; SELECT FROM "User"');
  const altering = migration.query('ALTER TABLE "User" ADD nickname text');
  await until(() => database.psql("SELECT 1 FROM pg_locks WHERE NOT granted"));
  assert.match(
    await tools.error("sample", { table: '"User"' }),
    new RegExp(
      `pid ${reader.processID} .* holds AccessShareLock.*pid ${migration.processID} .* is queued for AccessExclusiveLock`,
    ),
  );
  await reader.end();
  await altering;
  await migration.end();
});

test("a full lock table is told from a lack of memory", async () => {
  database.psql(`CREATE FUNCTION runs_short(advice text) RETURNS int STABLE LANGUAGE plpgsql
                 AS $$ BEGIN RAISE out_of_memory USING HINT = advice; END $$`);
  assert.match(
    await failure("SELECT runs_short('Increase max_locks_per_transaction.')"),
    /Filter on the partition key/,
  );
  assert.match(await failure("SELECT runs_short('Buy more.')"), /Hint: Buy more\./);
});
