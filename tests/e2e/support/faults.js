// Plants a fault and watches its check: quiet before, found after, and quiet again once it is mended.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { findings, records } from "./pgsounder.js";
import { major, until } from "./postgres.js";

export const checkOf = (report, code) => records(report, "checks").find(({ check }) => check === code);

/** Counters reach the statistics views a moment after the session that changed them. */
export const waitForFinding = (tools, code, tool = "diagnose", args = { focus: code }) =>
  until(async () => findings(await tools.json(tool, args), code)[0], `${code} from ${tool}`, 30_000);

/** Until the work of the role's ended sessions shows. Before PostgreSQL 15, a reader may get counters half a second old. */
export async function countersOf(server, role) {
  await until(() => server.admin.psql(`SELECT count(*) FROM pg_stat_activity WHERE usename = '${role}'`) === "0");
  if (major < 15) await sleep(600);
}

export async function assertQuiet(tools, code) {
  let report;
  const isQuiet = async () => checkOf((report = await tools.json("diagnose", { focus: code })), code).status === "ok";
  await until(isQuiet, `${code} to be quiet`, 30_000);
  assert.deepEqual(findings(report), []);
}

/**
 * `plant` and `mend` are SQL or functions; without `mend`, the finding's own fix must do it. With `isDecision` it may
 * have no fix. Gives the finding.
 */
export async function plantAndMend(tools, database, code, details) {
  const { plant, mend, object, message, severity, tool, isDecision } = details;
  const run = (step, finding) => (typeof step === "function" ? step(finding) : database.psql(step));
  await assertQuiet(tools, code);
  await run(plant);
  const finding = await waitForFinding(tools, code);
  if (object) assert.equal(finding.object, object);
  if (severity) assert.equal(finding.severity, severity);
  assert.match(finding.message, message);
  if (finding.sql) await tools.text("query", { sql: finding.sql });
  if (tool) assert.equal((await waitForFinding(tools, code, tool, {})).object, finding.object);
  if (isDecision) assert.equal(finding.fix, undefined);
  await run(mend ?? finding.fix, finding);
  await assertQuiet(tools, code);
  return finding;
}

/** A session that has run `sql` and stays open, with its `pid`. */
export async function holding(database, sql, user) {
  const session = await database.session(user);
  await session.query(sql);
  return Object.assign(session, { pid: session.processID });
}

/** A session that is waiting for a lock in `sql`. */
export async function waiting(database, sql, user) {
  const session = await holding(database, "SELECT", user);
  session.query(sql).catch(() => {}); // the test ends it
  await until(() => database.psql(`SELECT 1 FROM pg_locks WHERE pid = ${session.pid} AND NOT granted`));
  return session;
}

export async function endSessions(database, ...sessions) {
  const theirs = `FROM pg_stat_activity WHERE pid IN (${sessions.map(({ pid }) => pid)})`;
  database.psql(`SELECT pg_terminate_backend(pid) ${theirs}`);
  await until(() => !database.psql(`SELECT 1 ${theirs}`));
}

/** Clients that each run `sqlOf(their number)` over and over, whatever its errors. Gives the function that ends them. */
export async function looping(database, clients, sqlOf, user) {
  const sessions = await Promise.all(Array.from({ length: clients }, () => holding(database, "SELECT", user)));
  let isOver = false;
  const loops = sessions.map(async (session, client) => {
    session.on("end", () => (isOver = true));
    while (!isOver) await session.query(sqlOf(client)).catch(() => {});
  });
  return async () => {
    isOver = true;
    await endSessions(database, ...sessions);
    await Promise.all(loops);
  };
}
