// What a statement really does on a server, in the shape that check_migration's answer is reduced to.
import { records } from "./pgsounder.js";

const modes = [
  "AccessShareLock",
  "RowShareLock",
  "RowExclusiveLock",
  "ShareUpdateExclusiveLock",
  "ShareLock",
  "ShareRowExclusiveLock",
  "ExclusiveLock",
  "AccessExclusiveLock",
];

function strongest(pairs) {
  const locks = {};
  for (const [table, mode] of pairs) if (modes.indexOf(mode) > modes.indexOf(locks[table])) locks[table] = mode;
  return locks;
}

/** { locks, rewrite, scan } of a report, with bare table names. */
export function predicted(report) {
  const rows = records(report, "statements");
  return {
    locks: strongest(rows.map((row) => [row.table.split(".").at(-1), row.lock])),
    rewrite: rows.some((row) => row.rewrite),
    scan: rows.some((row) => row.scan),
  };
}

/** Runs `ddl` in a transaction that is rolled back. Gives { locks, rewrite, scan } for the tables of `schema`. */
export async function observed(session, schema, ddl) {
  const tables = async () => {
    const sql = `SELECT oid, relname, relfilenode, pg_stat_get_xact_numscans(oid) AS scans FROM pg_class
                 WHERE relnamespace = $1::regnamespace AND relkind IN ('r', 'p', 'v', 'm')`;
    return new Map((await session.query(sql, [schema])).rows.map((row) => [row.oid, row]));
  };
  await session.query(`BEGIN; SET LOCAL search_path = ${schema}`);
  try {
    const before = await tables();
    await session.query(ddl);
    const held = await session.query("SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid()");
    const own = held.rows.filter((lock) => before.has(lock.relation));
    const kept = [...(await tables()).values()].filter((table) => before.has(table.oid));
    return {
      locks: strongest(own.map((lock) => [before.get(lock.relation).relname, lock.mode])),
      rewrite: kept.some((table) => table.relfilenode !== before.get(table.oid).relfilenode),
      scan: kept.some((table) => table.scans !== before.get(table.oid).scans),
    };
  } finally {
    await session.query("ROLLBACK");
  }
}
