// The demo shop, at a size for tests. Its least-privilege role is "sounder": use database.url("sounder").
import { execFileSync } from "node:child_process";
import { pgbin, root } from "./postgres.js";

/** For Server.start(): what the demo's own server records. */
export const shopSettings = {
  shared_preload_libraries: "pg_stat_statements, auto_explain",
  track_functions: "all",
  "pg_stat_statements.track": "all",
};

/** Scale 1 is 4.5 million rows. */
export function shop(server, { scale = 0.04, name = "shop" } = {}) {
  const database = server.database(name);
  database.psql("", { args: ["-v", `scale=${scale}`, "-f", `${root}/demo/shop.sql`, "-f", `${root}/demo/role.sql`] });
  return database;
}

/** Forgets the recorded statements, then plays the shop's application. */
export function runWorkload(database, { visits = 5 } = {}) {
  database.psql("SELECT pg_stat_statements_reset()");
  const env = { ...process.env, PGSOUNDER_DEMO_PGBIN: pgbin };
  execFileSync(`${root}/demo/workload`, [database.url(), String(visits)], { env, stdio: "inherit" });
}
