// The scenarios of the official MCP conformance suite that need none of its fixture tools. The suite needs Node 22:
// PGSOUNDER_TEST_NODE22 is the path of that binary.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import http from "node:http";
import { createRequire } from "node:module";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { bearer, key, listen, serve } from "./support/http.js";
import { Server, root, scratchFolder } from "./support/postgres.js";

const inBoth = [
  "tools-list",
  "resources-list",
  "prompts-list",
  "completion-complete",
  "dns-rebinding-protection",
  "server-sse-multiple-streams",
];
const scenarios = {
  "2025-11-25": [...inBoth, "server-initialize", "ping", "server-session-lifecycle"],
  "2026-07-28": [
    ...inBoth,
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
    "input-required-result-unsupported-methods",
    "server-stateless",
  ],
};

const node22 = process.env.PGSOUNDER_TEST_NODE22;
const suite = () => createRequire(import.meta.url).resolve("@modelcontextprotocol/conformance/dist/index.js");

describe("conformance", { concurrency: 2, skip: !node22 && "PGSOUNDER_TEST_NODE22 is not set" }, () => {
  const cwd = scratchFolder();
  const env = { ...process.env, NODE_COMPILE_CACHE: cwd }; // most of a scenario's time is the suite's start
  let postgres, server, proxy;

  before(async () => {
    postgres = await Server.start();
    server = await serve(["--url", postgres.admin.url()]);
    // The suite cannot send a key. This adds it and changes nothing else, not even Host.
    proxy = await listen((incoming, response) => {
      const headers = [...incoming.rawHeaders, ...Object.entries(bearer(key))[0]];
      const outgoing = http.request(server.base + incoming.url, { method: incoming.method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.rawHeaders)),
      );
      incoming.pipe(outgoing).on("error", () => response.destroy());
    });
  });
  after(() => {
    proxy.stop();
    return server.stop().finally(() => postgres.stop());
  });

  for (const [version, names] of Object.entries(scenarios)) {
    for (const name of names) {
      test(`${version} ${name}`, async () => {
        const args = [suite(), "server", "--url", `${proxy.url}/mcp`, "--spec-version", version, "--scenario", name];
        if (name === "server-stateless")
          args.push("--expected-failures", `${root}/tests/cases/conformance-baseline.yml`);
        const { stdout } = await promisify(execFile)(node22, args, { cwd, env }).catch((error) =>
          assert.fail(error.stdout + error.stderr),
        );
        assert.match(stdout, /Passed: [1-9]/);
      });
    }
  }
});
