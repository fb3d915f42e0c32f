// The HTTP server's timeouts, at their real length and side by side.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Gate, headOf, modern, postHeaders, query, serve, socketTo } from "../e2e/support/http.js";
import { Server } from "../e2e/support/postgres.js";

describe("timeouts", { concurrency: true, timeout: 150_000 }, () => {
  let postgres, database, server, gate;

  before(async () => {
    postgres = await Server.start();
    database = postgres.database("app", Gate.table);
    server = await serve(["--url", database.url()], { env: Gate.patience });
    gate = await Gate.shut(database);
  });
  after(() => server.stop().finally(() => postgres.stop()));

  for (const [what, start] of [
    ["head", "POST /mcp HTTP/1.1\r\nslow: "],
    ["body", headOf({ ...postHeaders, "content-length": 9999 })],
  ]) {
    test(`a ${what} that trickles in is cut off`, async () => {
      const socket = await socketTo(server.port);
      socket.write(start);
      const trickle = setInterval(() => socket.write("x"), 1000);
      assert.equal(await socket.ended, "");
      clearInterval(trickle);
    });
  }

  test("an idle connection outlasts a load balancer's minute, and is then closed", async () => {
    const socket = await socketTo(server.port);
    socket.write(headOf({}, "GET /healthz"));
    await sleep(61_000);
    assert.equal(socket.destroyed, false);
    assert.match(await socket.ended, /"UP"/);
  });

  test("a long call is not taken for an idle client", async () => {
    const running = server.send(query(Gate.sql));
    const streaming = server.send(
      modern("tools/call", { name: "activity", arguments: { seconds: 40 }, _meta: { progressToken: 1 } }),
    );
    await sleep(78_000);
    await gate.open();
    assert.match((await running).json.result.content[0].text, /^1$/m);
    assert.match((await streaming).text, /"result"/);
  });

  test("the drain ends although a call does not", async () => {
    const stopping = await serve(["--url", database.url()], { env: Gate.patience });
    const running = stopping.send(query(Gate.sql));
    await gate.waiting(2);
    await stopping.stop();
    assert.match((await running).json.error.message, /shutting down/);
  });
});
