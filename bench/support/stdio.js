// The same minimal MCP client for every server, so that the client's own cost is small and equal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { peakMb, residentMb } from "./figures.js";

export async function launch({ command, args, env }) {
  const child = spawn(command, args, { env: { PATH: process.env.PATH, ...env }, stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const waiting = new Map();
  let pending = "";
  let lastId = 0;
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    pending += chunk;
    if (!chunk.includes("\n")) return;
    const lines = pending.split("\n");
    pending = lines.pop();
    for (const line of lines.filter((text) => text.startsWith("{"))) {
      const message = JSON.parse(line);
      waiting.get(message.id)?.({ ...message, bytes: Buffer.byteLength(line) });
      waiting.delete(message.id);
    }
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params = {}) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params });
    });
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  send({ method: "notifications/initialized" });
  return {
    request,
    /** The texts of the reply's blocks. */
    async call(name, args) {
      const { result, error } = await request("tools/call", { name, arguments: args });
      if (error || result.isError) throw new Error(`${name}: ${JSON.stringify(error ?? result.content)}`);
      return result.content.map((block) => block.text);
    },
    residentMb: () => residentMb(child.pid),
    peakMb: () => peakMb(child.pid),
    close: () => child.kill() && exited,
  };
}
