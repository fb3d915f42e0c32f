// Takes the advice of suggest_indexes and builds it on a copy of the database.
import { connect, records } from "../../tests/e2e/support/pgsounder.js";
import { hasExtension } from "../../tests/e2e/support/postgres.js";

export async function advise(url, args) {
  const tools = await connect(url);
  const start = performance.now();
  const report = await tools.json("suggest_indexes", args);
  const seconds = (performance.now() - start) / 1000;
  await tools.close();
  return { seconds, gainPct: report.facts.gain_pct, indexes: records(report, "indexes") };
}

/** A copy with the advice built. Sets `builtBytes` of each index. */
export function applied(database, advice, name) {
  const copy = database.server.database(name, "", `TEMPLATE ${database.name}`);
  const indexBytes = () => Number(copy.psql("SELECT sum(pg_relation_size(indexrelid)) FROM pg_stat_user_indexes"));
  for (const index of advice.indexes) {
    const before = indexBytes();
    copy.psql(index.ddl);
    index.builtBytes = indexBytes() - before;
  }
  return copy;
}

/** Calls `measure` with hypopg, where there is one, and without. */
export async function inBothModes(database, measure) {
  const rows = [];
  for (const mode of hasExtension("hypopg") ? ["hypopg", "estimated"] : ["estimated"]) {
    database.psql(mode === "hypopg" ? "CREATE EXTENSION IF NOT EXISTS hypopg" : "DROP EXTENSION IF EXISTS hypopg");
    rows.push(await measure(mode));
  }
  return rows;
}
