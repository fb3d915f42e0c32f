// Two instances behind HAProxy, configured as docs/team.md says.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Gate, connectTo, request, serve } from "./support/http.js";
import { configFile, eras, records } from "./support/pgsounder.js";
import { Server, freePort, root, until } from "./support/postgres.js";

const env = { PATH: `${process.env.PATH}:/usr/sbin` };
const skip = Boolean(spawnSync("haproxy", ["-v"], { env }).error) && "haproxy is not installed";

describe("behind HAProxy", { skip }, () => {
  let postgres, database;
  before(async () => {
    postgres = await Server.start();
    database = postgres.database("app", Gate.table);
  });
  after(() => postgres.stop());

  async function balanced(t) {
    const instances = await Promise.all([1, 2].map(() => serve(["--url", database.url()], { env: Gate.patience })));
    const port = await freePort();
    const config = /```haproxy\n([^]*?)```/
      .exec(fs.readFileSync(`${root}/docs/team.md`, "utf8"))[1]
      .replace(/bind .*/, `bind 127.0.0.1:${port}`)
      .replace(
        /server (one|two) \S+/g,
        (_, name) => `server ${name} 127.0.0.1:${instances[Number(name === "two")].port}`,
      );
    const haproxy = spawn("haproxy", ["-db", "-f", configFile(config, "haproxy.cfg")], { env, stdio: "ignore" });
    t.after(async () => {
      if (haproxy.kill()) await once(haproxy, "exit");
      await Promise.all(instances.filter(({ child }) => !child.killed).map((instance) => instance.stop()));
    });
    await until(() => {
      assert.equal(haproxy.exitCode, null);
      return request(`http://127.0.0.1:${port}/healthz`).catch(() => false);
    });
    return { instances, url: `http://127.0.0.1:${port}/mcp` };
  }

  for (const signal of ["SIGKILL", "SIGTERM"]) {
    test(`no call fails when an instance gets ${signal} under load`, async (t) => {
      const {
        instances: [doomed, survivor],
        url,
      } = await balanced(t);
      const clients = await Promise.all(Array.from({ length: 16 }, (_, i) => connectTo(url, eras[i % 2])));
      let [calls, isDone] = [0, false];
      const load = Promise.all(
        clients.map(async (client) => {
          while (!isDone) {
            const n = calls++;
            assert.deepEqual(records(await client.json("query", { sql: `SELECT ${n} AS n` }), "rows"), [{ n }]);
          }
          await client.close();
        }),
      );
      const disturb = async () => {
        await until(() => doomed.audit().length > 50 && survivor.audit().length > 50);
        doomed.child.kill(signal);
        await doomed.exited;
        const goal = calls + 100;
        await until(() => isDone || calls > goal);
      };
      await Promise.race([load, disturb()]).finally(() => (isDone = true));
      await load;
    });
  }

  test("a cancellation reaches the instance that runs the call", async (t) => {
    const { url } = await balanced(t);
    const gate = await Gate.shut(database);
    for (const era of [...eras, ...eras, ...eras]) {
      const [client, abort] = [await connectTo(url, era), new AbortController()];
      const cancelled = assert.rejects(client.call("query", { sql: Gate.sql }, { signal: abort.signal }));
      await gate.waiting(1);
      abort.abort();
      await Promise.all([cancelled, gate.waiting(0)]);
      await client.close();
    }
    await gate.open();
  });
});
