// What client-config prints is read as each client reads it, and then started.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { after, before, test } from "node:test";
import { binary, cli, configFile, environment } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let server, db;
before(async () => {
  server = await Server.start();
  db = server.database("shop", "CREATE ROLE mcp_readonly LOGIN");
});
after(() => server.stop());

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value)]));

function claudeArguments(text, env) {
  const script = `claude() { printf '%s\\0' "$@"; }\n${text}`;
  return execFileSync("sh", ["-c", script], { env: environment(env), encoding: "utf8" })
    .split("\0")
    .slice(0, -1);
}

function fromJson(text, reference, env) {
  const config = JSON.parse(text);
  const entry = (config.servers ?? config.mcpServers).pgsounder;
  const variableOf = (name) =>
    config.inputs?.find(({ id, password }) => id === name && password).description.split(" ")[0] ?? name;
  const fill = (value) => value.replace(reference, (_, name) => env[variableOf(name)]);
  return { ...entry, env: mapValues(entry.env, fill) };
}

const readers = {
  "claude-code"(text, env) {
    const words = claudeArguments(text, env);
    const [command, ...args] = words.slice(words.indexOf("--") + 1);
    const pairs = words.filter((_, i) => words[i - 1] === "--env").map((pair) => /(.*?)=(.*)/.exec(pair).slice(1));
    return { command, args, env: Object.fromEntries(pairs) };
  },
  "claude-desktop": (text, env) => fromJson(text, /^<(\w+)>$/, env),
  cursor: (text, env) => fromJson(text, /\$\{env:(\w+)\}/, env),
  windsurf: (text, env) => fromJson(text, /\$\{env:(\w+)\}/, env),
  vscode: (text, env) => fromJson(text, /\$\{input:([\w-]+)\}/, env),
  codex(text, env) {
    const value = (key) => new RegExp(`^${key} = (.*)$`, "m").exec(text)?.[1];
    const forwarded = JSON.parse(value("env_vars") ?? "[]").map((name) => [name, env[name]]);
    const literal = JSON.parse((value("env") ?? "{}").replace(/(\w+) = "/g, '"$1": "'));
    return {
      command: JSON.parse(value("command")),
      args: JSON.parse(value("args")),
      env: { ...literal, ...Object.fromEntries(forwarded) },
    };
  },
};

for (const [client, read] of Object.entries(readers))
  test(`${client} starts the same configuration from anywhere, and is shown no password`, () => {
    const withPassword = db.url("postgres:hunter2");
    const file = configFile('[databases.shop]\nurl = "${SHOP_URL}"', 'it\'s a "file" $HOME.toml');
    const elsewhere = configFile('[databases.wrong]\nurl = "postgres:///wrong"').replace(/[^/]*$/, "");
    for (const [args, env, role] of [
      [[db.url()], {}, "postgres"],
      [[], { PGSOUNDER_URL: withPassword, PGSOUNDER_ROW_LIMIT: "7" }, "postgres"],
      [["--config", file], { SHOP_URL: withPassword }, "postgres"],
      [
        [],
        {
          PGHOST: "127.0.0.1",
          PGPORT: String(server.port),
          PGUSER: "postgres",
          PGDATABASE: "shop",
          PGPASSWORD: "hunter2",
        },
        "postgres",
      ],
      [
        [],
        { PGPERF_DB_URL: `jdbc:postgresql://127.0.0.1:${server.port}/shop`, PGPERF_DB_PASSWORD: "hunter2" },
        "mcp_readonly",
      ],
    ]) {
      const { status, stdout, stderr } = cli(["client-config", client, ...args], { env });
      assert.equal(status, 0, stderr);
      assert.doesNotMatch(stdout + stderr, /hunter2/);
      const launch = read(stdout, env);
      assert.equal(launch.command, binary);
      assert.equal(launch.env.PGSOUNDER_ROW_LIMIT, env.PGSOUNDER_ROW_LIMIT);
      assert.equal(launch.args.includes("--tools"), "PGPERF_DB_URL" in env);
      const started = spawnSync(launch.command, [...launch.args, "--check"], {
        env: environment(launch.env),
        cwd: elsewhere,
        encoding: "utf8",
      });
      assert.match(started.stdout, new RegExp(`\\[OK\\] shop: .*role ${role}`), stdout + started.stderr);
    }
  });

test("over HTTP the key is kept as each client keeps secrets", () => {
  const url = "https://db.example/mcp";
  const env = { MCP_API_KEY: "hunter2-hunter2-hunter2" };
  const printed = Object.fromEntries(
    Object.keys(readers).map((client) => [
      client,
      cli(["client-config", client, "--http", "https://db.example"], { env }),
    ]),
  );
  assert.doesNotMatch(JSON.stringify(printed), /hunter2/);
  const json = (client) => JSON.parse(printed[client].stdout);
  const headers = { Authorization: "Bearer ${env:MCP_API_KEY}" };

  assert.deepEqual(claudeArguments(printed["claude-code"].stdout, env), [
    "mcp",
    "add",
    "--transport",
    "http",
    "pgsounder",
    url,
    "--header",
    `Authorization: Bearer ${env.MCP_API_KEY}`,
  ]);
  assert.match(printed["claude-code"].stderr, /PowerShell: .*\$env:MCP_API_KEY/);
  assert.deepEqual(json("claude-desktop").mcpServers.pgsounder, {
    command: "npx",
    args: ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH_HEADER}"],
    env: { AUTH_HEADER: "Bearer <MCP_API_KEY>" },
  });
  assert.deepEqual(json("cursor").mcpServers.pgsounder, { url, headers });
  assert.deepEqual(json("windsurf").mcpServers.pgsounder, { serverUrl: url, headers });
  const {
    inputs: [input],
    servers,
  } = json("vscode");
  assert.equal(input.password, true);
  assert.deepEqual(servers.pgsounder, {
    type: "http",
    url,
    headers: { Authorization: `Bearer \${input:${input.id}}` },
  });
  assert.equal(printed.codex.stdout, `[mcp_servers.pgsounder]\nurl = "${url}"\nbearer_token_env_var = "MCP_API_KEY"\n`);
  assert.equal(cli(["client-config", "cursor", "--http", "db.example"]).status, 2);
});
