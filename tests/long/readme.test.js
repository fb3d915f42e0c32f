// The README's first screen, as a newcomer runs it. Its other command is the one that runs this file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { root, scratchFolder } from "../e2e/support/postgres.js";

test("./scripts/demo runs at full size, and again without loading", (t) => {
  assert.match(fs.readFileSync(`${root}/README.md`, "utf8"), /^\.\/scripts\/demo .*\n\.\/scripts\/test /m);
  const folder = scratchFolder();
  fs.chmodSync(folder, 0o755);
  const env = { ...process.env, PGSOUNDER_DEMO_DIR: `${folder}/demo` };
  const demo = (...args) => execFileSync("./scripts/demo", args, { cwd: root, env, encoding: "utf8" });
  t.after(() => demo("remove"));
  assert.match(demo(), /Loading the shop.*MISSING_INDEX shop\.order_items.*claude mcp add.*\.\/scripts\/demo stop\n$/s);
  assert.match(demo(), /loaded already.*MISSING_INDEX/s);
});
