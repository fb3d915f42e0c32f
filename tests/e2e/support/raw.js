// Speaks to the stdio server line by line, for what no well-behaved client would send.
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { binary, environment, modernVersion } from "./pgsounder.js";
import { until } from "./postgres.js";

export const modernMeta = (capabilities = {}) => ({
  "io.modelcontextprotocol/protocolVersion": modernVersion,
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});

export function rawServer(args, { env } = {}) {
  const child = spawn(binary, [args].flat(), { env: environment(env) });
  const exited = once(child, "close");
  const received = [];
  let stderr = "";
  let lastId = 0;
  child.stderr.on("data", (chunk) => (stderr += chunk));
  child.stdin.on("error", () => {}); // it may have exited
  // Parsing every line also proves that nothing but protocol reaches stdout.
  readline.createInterface({ input: child.stdout }).on("line", (line) => received.push(JSON.parse(line)));

  const write = (text) => child.stdin.write(text);
  const send = (message) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const take = async (matches = () => true) => {
    await until(() => received.some(matches), `a message; stderr: ${stderr}`);
    return received.splice(received.findIndex(matches), 1)[0];
  };
  const request = (method, params) => {
    const id = lastId++;
    send({ id, method, params });
    return take((message) => message.id === id && !message.method);
  };
  const close = async () => {
    child.stdin.end();
    return (await exited)[0];
  };
  return { child, exited, received, write, send, take, request, close, stderr: () => stderr };
}
