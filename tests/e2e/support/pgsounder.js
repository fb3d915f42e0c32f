// Runs the program: as an MCP server under the official clients, or on the command line. PGSOUNDER_TEST_BINARY
// chooses the build.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { root, scratchFolder } from "./postgres.js";

export const binary = process.env.PGSOUNDER_TEST_BINARY ?? `${root}/build/pgsounder`;
export const eras = ["legacy", "modern"];
export const modernVersion = "2026-07-28";

const home = scratchFolder();
const instrumentation = Object.entries(process.env).filter(([name]) => /SAN_OPTIONS$|^GCOV_/.test(name));

/** An environment with none of the developer's own configuration in it. */
export const environment = (more = {}) => ({
  PATH: process.env.PATH,
  HOME: home,
  ...Object.fromEntries(instrumentation),
  ...more,
});

export function configFile(text, name = "pgsounder.toml") {
  const file = `${scratchFolder()}/${name}`;
  fs.writeFileSync(file, text);
  return file;
}

/** Gives { status, stdout, stderr }. */
export function cli(args, { env, ...options } = {}) {
  return spawnSync(binary, args, {
    encoding: "utf8",
    cwd: home,
    maxBuffer: 1 << 28,
    env: environment(env),
    ...options,
  });
}

/** The rows of a table in a JSON report, as objects. */
export function records(report, name) {
  const { columns, rows } = report.tables?.[name] ?? { rows: [] };
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
}

export const findings = (report, code) => (report.findings ?? []).filter((finding) => !code || finding.code === code);

export function newClient(era, capabilities = {}) {
  const info = { name: "pgsounder-tests", version: "1" };
  return era === "legacy"
    ? new LegacyClient(info, { capabilities })
    : new ModernClient(info, { capabilities, versionNegotiation: { mode: { pin: modernVersion } } });
}

/** Shorthands over a connected client. */
export function toolsOf(client, era) {
  const call = (name, args = {}, options = {}) => {
    const request = { name, arguments: args };
    return era === "legacy" ? client.callTool(request, undefined, options) : client.callTool(request, options);
  };
  const expect = async (isError, name, args, options) => {
    const result = await call(name, args, options);
    assert.equal(
      Boolean(result.isError),
      isError,
      `${name} ${JSON.stringify(args)?.slice(0, 300)}: ${result.content[0].text}`,
    );
    return result.content[0].text;
  };
  return {
    client,
    call,
    text: (name, args, options) => expect(false, name, args, options),
    json: async (name, args, options) => JSON.parse(await expect(false, name, { ...args, format: "json" }, options)),
    error: (name, args, options) => expect(true, name, args, options),
    close: () => client.close(),
  };
}

/** Starts a server on stdio. `args` is its command line, or just a URL. */
export async function connect(args, { era = "legacy", env, capabilities, cwd = home, program = binary } = {}) {
  const Transport = era === "legacy" ? LegacyTransport : ModernTransport;
  const transport = new Transport({
    command: program,
    args: [args].flat(),
    env: environment(env),
    cwd,
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.on("data", (chunk) => (stderr += chunk));
  const client = newClient(era, capabilities);
  await client.connect(transport);
  const close = async () => {
    await client.close();
    assert.doesNotMatch(stderr, /Sanitizer|runtime error/, stderr);
  };
  return { ...toolsOf(client, era), close, pid: transport.pid, stderr: () => stderr };
}
