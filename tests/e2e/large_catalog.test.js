// In a large catalog diagnose reads on two connections. It must find the same on one, and take only one in a small catalog.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { connect, findings, records } from "./support/pgsounder.js";
import { scratchFolder, Server, until } from "./support/postgres.js";

const faults = `
  CREATE EXTENSION pg_stat_statements;
  CREATE TABLE owners (id bigint PRIMARY KEY);
  CREATE TABLE pets (id serial PRIMARY KEY, owner int REFERENCES owners, name text);
  CREATE INDEX pets_name ON pets (name);
  SELECT setval('pets_id_seq', 2100000000);`;
const filler = `DO $$ BEGIN FOR n IN 1..6000 LOOP
    EXECUTE format('CREATE SEQUENCE filler%s', n);
    IF n % 200 = 0 THEN COMMIT; END IF;
  END LOOP; END $$;
  CREATE SEQUENCE last_of_all MAXVALUE 100 START 99; SELECT nextval('last_of_all');`;
const planted = ["FOREIGN_KEY_TYPE_MISMATCH", "SEQUENCE_NEAR_LIMIT", "UNINDEXED_FOREIGN_KEY", "UNUSED_INDEX"];

let server, small, large;
before(async () => {
  server = await Server.start({ settings: { log_connections: "on", autovacuum: "off" } });
  small = server.database("small", faults);
  large = server.database("large", faults + filler);
  large.psql("CREATE ROLE lone LOGIN CONNECTION LIMIT 1 IN ROLE pg_monitor; GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO lone");
});
after(() => server.stop());

/** Two calls with a history of their own; gives what the second found, and how many connections they opened. */
async function diagnose(url, env) {
  const logged = fs.statSync(server.log).size;
  const tools = await connect([url, "--history", `${scratchFolder()}/history.db`], { env });
  await tools.json("diagnose", { seconds: 0 });
  const report = await tools.json("diagnose", { seconds: 0 }).finally(tools.close);
  const statusOf = (code) => records(report, "checks").find(({ check }) => check === code).status;
  assert.equal(statusOf("STATEMENT_SLOWER"), "ok");
  return {
    found: planted.flatMap((code) => findings(report, code).map(({ object }) => `${code} ${object}`)).sort(),
    connections: fs.readFileSync(server.log, "utf8").slice(logged).match(/connection authorized/g).length,
  };
}

const inSmall = [
  "FOREIGN_KEY_TYPE_MISMATCH public.pets.owner",
  "SEQUENCE_NEAR_LIMIT public.pets_id_seq",
  "UNINDEXED_FOREIGN_KEY public.pets",
  "UNUSED_INDEX public.pets_name",
];
const found = [...inSmall, "SEQUENCE_NEAR_LIMIT public.last_of_all"].sort();

test("a small catalog is read on one connection, and a large one on two", async () => {
  assert.deepEqual(await diagnose(small.url()), { found: inSmall, connections: 1 });
  assert.deepEqual(await diagnose(large.url()), { found, connections: 2 });
});

test("where the pool or the role allows one connection, nothing is left out", async () => {
  assert.deepEqual(await diagnose(large.url(), { PGSOUNDER_POOL_SIZE: "1" }), { found, connections: 1 });
  assert.deepEqual((await diagnose(large.url("lone"))).found, found);
});

test("a cancelled call ends on both connections, and the next one works", async (t) => {
  const tools = await connect([large.url(), "--history", `${scratchFolder()}/history.db`], { env: { PGSOUNDER_LOCK_TIMEOUT: "60s" } });
  t.after(tools.close);
  const [blocker, observer] = [await large.session(), await large.session()];
  await tools.json("diagnose", { seconds: 0 });
  const waiting = async () => (await observer.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount;
  // The schema waits for the first, and the snapshot beside it for the second.
  await blocker.query("BEGIN; LOCK pg_partitioned_table, pg_trigger");
  const abort = new AbortController();
  const call = tools.call("diagnose", { seconds: 0 }, { signal: abort.signal });
  await until(async () => (await waiting()) === 2);
  abort.abort();
  await assert.rejects(call);
  await until(async () => (await waiting()) === 0);
  await blocker.query("ROLLBACK");
  assert.equal(findings(await tools.json("diagnose", { focus: "sequence" })).length, 2);
  await Promise.all([blocker.end(), observer.end()]);
});
