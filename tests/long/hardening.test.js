import assert from "node:assert/strict";
import { test } from "node:test";
import { execFileSync } from "node:child_process";
import { binary } from "../e2e/support/pgsounder.js";

test("the release build is hardened", { skip: process.platform !== "linux" }, () => {
  const elf = execFileSync(
    "readelf",
    ["--wide", "--file-header", "--program-headers", "--dynamic", "--dyn-syms", binary],
    { encoding: "utf8" },
  );
  for (const mark of [
    /Position-Independent Executable/,
    /GNU_RELRO/,
    /BIND_NOW|Flags: NOW/,
    /__stack_chk_fail/,
    /__\w+printf_chk/,
    /GNU_STACK.* RW /,
  ])
    assert.match(elf, mark);
});
