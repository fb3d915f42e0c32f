import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { connect, eras } from "./support/pgsounder.js";
import { Server, until } from "./support/postgres.js";
import { rawServer } from "./support/raw.js";

const endless = "SELECT count(*) FROM n a, n b, n c, n d";
const env = { PGSOUNDER_QUERY_TIMEOUT: "600" };

let server, database, observer;
before(async () => {
  server = await Server.start({ settings: { max_parallel_workers_per_gather: 0 } });
  // The view sleeps, so that tests of waiting need no processor.
  database = server.database(
    "work",
    `CREATE TABLE n AS SELECT generate_series(1, 1000);
    CREATE VIEW asleep AS SELECT pg_sleep(600)::text; CREATE VIEW napping AS SELECT pg_sleep(0.002)::text`,
  );
  observer = await database.session();
});
after(() => server.stop());

const ours = async (condition) =>
  (await observer.query(`SELECT FROM pg_stat_activity WHERE application_name = 'pgsounder' AND ${condition}`)).rowCount;
const running = (count) => until(async () => (await ours("state = 'active' AND query ~ 'asleep|n a, n b'")) === count);

for (const era of eras) {
  test(`${era}: a slow call holds up no other, and cancelling it stops the statement`, async (t) => {
    const tools = await connect(database.url(), { era, env });
    t.after(tools.close);
    const controller = new AbortController();
    const slow = assert.rejects(tools.call("query", { sql: endless }, { signal: controller.signal }));
    await running(1);
    assert.equal(await tools.text("query", { sql: "SELECT 1 AS n" }), "n\n1");
    controller.abort();
    await slow;
    await running(0);
    assert.equal(await tools.text("query", { sql: "SELECT 2 AS n" }), "n\n2");
  });
}

for (const [ending, end] of [
  ["a closed stdin", (child) => child.stdin.end()],
  ["SIGINT", (child) => child.kill("SIGINT")],
  ["SIGTERM", (child) => child.kill("SIGTERM")],
]) {
  test(`${ending} stops the statement and the process`, async () => {
    const raw = rawServer(database.url(), { env });
    raw.send({ id: 1, method: "tools/call", params: { name: "query", arguments: { sql: "TABLE asleep" } } });
    await running(1);
    end(raw.child);
    assert.deepEqual(await raw.exited, [0, null], raw.stderr());
    await running(0);
    assert.deepEqual(raw.received, []);
  });
}

test("when every connection is busy, calls queue, and the incident tools still answer", async (t) => {
  const tools = await connect(database.url(), { env: { ...env, PGSOUNDER_POOL_SIZE: "2" } });
  t.after(tools.close);
  const controller = new AbortController();
  const sleepers = [1, 2].map(() =>
    assert.rejects(tools.call("query", { sql: "TABLE asleep" }, { signal: controller.signal })),
  );
  await running(2);
  const queued = tools.text("query", { sql: "SELECT 1 AS n" });
  await tools.text("blocking_sessions");
  assert.equal(await Promise.race([queued, "waiting"]), "waiting");
  controller.abort();
  await Promise.all(sleepers);
  assert.equal(await queued, "n\n1");
});

test("past the queue's bound a call is refused at once", async () => {
  const raw = rawServer(database.url(), { env: { ...env, PGSOUNDER_POOL_SIZE: "1" } });
  for (let id = 0; id < 580; id++)
    raw.send({ id, method: "tools/call", params: { name: "query", arguments: { sql: "TABLE asleep" } } });
  await until(() => raw.received.length === 4);
  for (const { result } of raw.received) assert.match(result.content[0].text, /busy/);
  assert.equal(await raw.close(), 0);
  await running(0);
});

test("under a storm of calls and cancels, each reply is its own call's", async () => {
  const raw = rawServer(database.url(), { env });
  const isCancelled = (id) => id % 7 === 0;
  for (let id = 0; id < 300; id++) {
    raw.send({
      id,
      method: "tools/call",
      params: { name: "query", arguments: { sql: `SELECT ${id} AS id FROM napping` } },
    });
    if (id >= 3 && isCancelled(id - 3)) raw.send({ method: "notifications/cancelled", params: { requestId: id - 3 } });
    if (id % 10 === 9) await raw.take((message) => message.id === (isCancelled(id - 4) ? id - 5 : id - 4));
  }
  await until(() => raw.received.filter(({ id }) => !isCancelled(id)).length === 300 - 43 - 30);
  for (const { id, result } of raw.received) assert.equal(result.content[0].text, `id\n${id}`);
  assert.equal(await raw.close(), 0, raw.stderr());
  await until(async () => (await ours("true")) === 0);
});
