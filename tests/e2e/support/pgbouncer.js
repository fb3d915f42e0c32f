// PgBouncer in transaction mode in front of a test server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { Database, freePort, scratchFolder, unprivileged, until } from "./postgres.js";

const program = [...process.env.PATH.split(":"), "/usr/sbin"]
  .map((folder) => `${folder}/pgbouncer`)
  .find(fs.existsSync);

/** Options for test(). */
export const needsPgBouncer = program ? {} : { skip: "no pgbouncer" };

/** Gives `through(database)`, the same database by way of the pooler, and `stop()`. */
export async function pgbouncer(server, { backends = 2 } = {}) {
  const folder = scratchFolder();
  const port = await freePort();
  fs.writeFileSync(`${folder}/users`, '"postgres" ""\n"sounder" ""\n');
  fs.writeFileSync(
    `${folder}/pgbouncer.ini`,
    `[databases]\n* = host=127.0.0.1 port=${server.port}\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = trust\nauth_file = ${folder}/users
pool_mode = transaction\ndefault_pool_size = ${backends}\n`,
  );
  const child = spawn(program, [`${folder}/pgbouncer.ini`], { ...unprivileged, cwd: folder, stdio: "ignore" });
  process.on("exit", () => child.kill());
  const through = (database) => new Database({ port }, database.name);
  await until(() =>
    through(server.admin)
      .session()
      .then(
        (session) => session.end().then(() => true),
        () => false,
      ),
  );
  return { through, stop: () => child.kill() && once(child, "exit") };
}
