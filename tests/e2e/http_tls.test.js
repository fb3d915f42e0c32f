// The HTTP server with a certificate.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { after, before, test } from "node:test";
import { connect } from "node:tls";
import { Gate, headOf, legacy, modern, query, request, serve } from "./support/http.js";
import { configFile } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let postgres, database, server, tls;

before(async () => {
  postgres = await Server.start();
  database = postgres.database("app", Gate.table);
  const config = configFile(
    `[databases.app]\nurl = "${database.url()}"\n[http]\ntls_cert = "cert.pem"\ntls_key = "key.pem"`,
  );
  const cwd = path.dirname(config);
  const command =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
  execFileSync("openssl", [...command.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], { cwd, stdio: "pipe" });
  tls = { module: https, ca: fs.readFileSync(`${cwd}/cert.pem`) };
  server = await serve(["--config", config], { env: Gate.patience });
});
after(() => server.stop().finally(() => postgres.stop()));

test("it speaks TLS 1.2 and 1.3, and nothing else", async () => {
  const ping = (options) => server.send({ ...legacy("ping"), ...tls, ...options });
  for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) assert.deepEqual((await ping({ maxVersion })).json.result, {});
  await assert.rejects(ping({ minVersion: "TLSv1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" }));
  await assert.rejects(request(`http://127.0.0.1:${server.port}/healthz`));
});

test("long requests, long replies and streams arrive whole", async () => {
  const value = "x".repeat(40_000);
  const { json } = await server.send({ ...query(`SELECT '${value}' /* ${value} */`), ...tls });
  assert.ok(json.result.content[0].text.includes(value));
  const watch = modern("tools/call", { name: "activity", arguments: { seconds: 1 }, _meta: { progressToken: 1 } });
  assert.match((await server.send({ ...watch, ...tls })).text, /notifications\/progress[^]*"result"/);
});

test("a client that closes politely, with unread bytes before the end, is seen to leave", async () => {
  const gate = await Gate.shut(database);
  const socket = connect({ host: "127.0.0.1", port: server.port, ca: tls.ca }).resume();
  await once(socket, "secureConnect");
  const { headers, body } = query(Gate.sql);
  socket.write(headOf({ ...headers, "content-length": body.length }) + body);
  await gate.waiting(1);
  socket.end();
  await gate.waiting(0);
  await gate.open();
});
