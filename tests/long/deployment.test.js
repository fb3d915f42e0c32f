// The workflows, the compose file and the plugins: each is validated, and what it would run is run without its host.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { connectTo, key, serve } from "../e2e/support/http.js";
import { binary, cli, environment } from "../e2e/support/pgsounder.js";
import { pgbin, root, scratchFolder, Server } from "../e2e/support/postgres.js";
import { attempt, checkClient, checkStdio, readJson, run, smallDatabase, version } from "./support/packages.js";

/** A program on PATH or from conda-forge, with the options for a test that needs it. */
function tool(name, condaVersion) {
  if (attempt(name, ["--version"]).status === 0) return { program: name };
  const installed = condaVersion && attempt(`${root}/scripts/conda`, [name, condaVersion]);
  return installed?.status === 0 ? { program: `${installed.stdout.trim()}/${name}` } : { skip: `no ${name}` };
}
const actionlint = tool("actionlint", "1");
const compose = tool("docker-compose", "5");
const claude = tool("claude");

let server, url, served;
before(async () => {
  server = await Server.start();
  url = smallDatabase(server).url();
  served = await serve(["--url", url]);
});
after(() => served.stop().finally(() => server.stop()));

test("the workflows pass actionlint", actionlint, () => {
  assert.equal(run(actionlint.program, [], { cwd: root }), "");
});

test("smoke-http passes a good server, and fails a wrong key or a missing database", () => {
  const smoke = (env) =>
    attempt(`${root}/demo/smoke-http`, [served.base], { env: environment({ MCP_API_KEY: key, ...env }) });
  assert.equal(smoke({ DATABASE: "small" }).status, 0);
  for (const wrong of [{ MCP_API_KEY: "another-key-altogether" }, { DATABASE: 'no"such' }]) {
    const { status, stdout } = smoke(wrong);
    assert.equal(status, 1);
    assert.match(stdout, /FAILED {2}query answers/);
  }
});

const composeConfig = (env) =>
  attempt(compose.program, ["--env-file", ".env.example", "config", "--format", "json"], {
    cwd: root,
    env: environment(env),
  });

test("compose refuses to start without its secrets", compose, () => {
  const { status, stderr } = composeConfig({});
  assert.notEqual(status, 0);
  assert.match(stderr, /Set it in \.env/);
});

test("compose's settings, loading script and variables give a shop that answers", compose, async (t) => {
  const password = `it's a "p@ss/word"`;
  const config = composeConfig({
    MCP_API_KEY: key,
    POSTGRES_PASSWORD: "x",
    SOUNDER_PASSWORD: password,
    PGSOUNDER_DEMO_SCALE: "0.02",
  });
  assert.equal(config.status, 0, config.stderr);
  const { pgsounder, shop } = JSON.parse(config.stdout).services;
  assert.deepEqual(
    [...pgsounder.ports, ...shop.ports].map((port) => port.host_ip),
    ["127.0.0.1", "127.0.0.1"],
  );

  const hba = `${scratchFolder()}/pg_hba.conf`;
  fs.writeFileSync(hba, "host all sounder 127.0.0.1/32 md5\nhost all postgres 127.0.0.1/32 trust\n");
  const settings = Object.fromEntries(shop.command.slice(1).map((flag) => flag.slice(2).split("=")));
  const own = await Server.start({ settings: { ...settings, hba_file: hba } });
  t.after(() => own.stop());
  own.database(shop.environment.POSTGRES_DB);
  const place = {
    PGHOST: "127.0.0.1",
    PGPORT: own.port,
    PGSOUNDER_DEMO_SOURCE: `${root}/demo`,
    PGSOUNDER_DEMO_PGBIN: pgbin,
  };
  run(`${root}/packaging/docker/load-shop.sh`, [], { env: environment({ ...shop.environment, ...place }) });

  const env = { ...pgsounder.environment };
  env.PGSOUNDER_URL = env.PGSOUNDER_URL.replace("@shop/", `@127.0.0.1:${own.port}/`);
  assert.match(cli(["top-slow-queries"], { env }).stdout, /order_items/);
  const container = await serve([], { env });
  t.after(() => container.stop());
  run(`${root}/demo/smoke-http`, [container.base], { env: environment({ MCP_API_KEY: key }) });

  const [, healthCheck] = /^HEALTHCHECK .*\n +CMD (.*)/m.exec(fs.readFileSync(`${root}/Dockerfile`, "utf8"));
  const health = () =>
    attempt("sh", ["-c", healthCheck], { env: environment({ PGSOUNDER_HTTP_LISTEN: `0.0.0.0:${container.port}` }) });
  assert.equal(health().status, 0);
  await container.stop();
  assert.equal(health().status, 1);
});

const plugins = readJson(`${root}/.claude-plugin/marketplace.json`).plugins;

/** A plugin's server, with the user's answers in place. Those named in `secrets` must be stored as such. */
function pluginServer(name, answers, secrets) {
  const folder = path.join(root, plugins.find((plugin) => plugin.name === name).source);
  const manifest = readJson(`${folder}/.claude-plugin/plugin.json`);
  assert.deepEqual([manifest.name, manifest.version], [name, version]);
  assert.deepEqual(Object.keys(manifest.userConfig), Object.keys(answers));
  assert.deepEqual(
    Object.keys(answers).filter((answer) => manifest.userConfig[answer].sensitive),
    secrets,
  );
  const text = fs.readFileSync(`${folder}/.mcp.json`, "utf8");
  return JSON.parse(text.replace(/\$\{user_config\.(\w+)\}/g, (_, answer) => answers[answer])).mcpServers.db;
}

const withBinary = `${path.dirname(binary)}:${process.env.PATH}`;

test("the local plugin starts pgsounder from PATH", async () => {
  const { command, args, env } = pluginServer("pgsounder", { database_url: url }, ["database_url"]);
  await checkStdio({ command, args, env: { ...env, PATH: withBinary } });
});

test("the team plugin reaches a server with its key", async () => {
  const remote = pluginServer("pgsounder-team", { server_url: served.url, api_key: key }, ["api_key"]);
  await checkClient(
    await connectTo(remote.url, "modern", { token: /^Bearer (.*)/.exec(remote.headers.Authorization)[1] }),
  );
});

test("Claude Code validates and installs both plugins, and connects through the team plugin", claude, () => {
  const env = { HOME: scratchFolder(), PATH: withBinary, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const ask = (...args) => run(claude.program, args, { env });
  for (const source of [".", ...plugins.map((plugin) => plugin.source)])
    assert.match(ask("plugin", "validate", path.join(root, source)), /Validation passed$/m);
  ask("plugin", "marketplace", "add", root);
  ask("plugin", "install", "pgsounder@pgsounder", "--config", `database_url=${url}`);
  ask(
    "plugin",
    "install",
    "pgsounder-team@pgsounder",
    "--config",
    `server_url=${served.url}`,
    "--config",
    `api_key=${key}`,
  );
  const list = ask("mcp", "list");
  assert.match(list, /plugin:pgsounder-team:db: .* Connected/);
  assert.match(list, /plugin:pgsounder:db: pgsounder/); // started only in a folder that a person has trusted
});
