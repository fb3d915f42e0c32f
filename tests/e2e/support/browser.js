// The Chromium on PATH, or the one that PGSOUNDER_TEST_CHROMIUM names.
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
const executablePath = process.env.PGSOUNDER_TEST_CHROMIUM ?? onPath.find((file) => fs.existsSync(file));

/** Options for test(). */
export const needsBrowser = executablePath ? {} : { skip: "no chromium on PATH" };
export const launchBrowser = () => chromium.launch({ executablePath, args: ["--disable-quic"] });
