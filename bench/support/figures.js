// Takes and prints the figures of a benchmark.
import fs from "node:fs";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  const value = await work();
  return { ms: performance.now() - start, value };
}

const megabytes = (pid, field) =>
  new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;
export const residentMb = (pid) => megabytes(pid, "VmRSS");
export const peakMb = (pid) => megabytes(pid, "VmHWM");

export function printTable(rows) {
  const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
  [rows[0], rows[0].map(() => "---"), ...rows.slice(1)].forEach(line);
}
