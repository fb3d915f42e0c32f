// Installs the other PostgreSQL MCP servers, and says how each is started and asked.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { binary } from "../../tests/e2e/support/pgsounder.js";
import { root } from "../../tests/e2e/support/postgres.js";

const folder = `${root}/.cache/peers`;
const packages = ["@toolbox-sdk/server@1.12.0", "@modelcontextprotocol/server-postgres@0.6.2", "@bytebase/dbhub@2.1.0"];

const dbhubConfig = `[[sources]]
id = "default"
dsn = "\${PEER_URL}"
[[tools]]
name = "execute_sql"
source = "default"
readonly = true
[[tools]]
name = "search_objects"
source = "default"
`;

function install() {
  const node22 = execFileSync(`${root}/scripts/conda`, ["nodejs", "22"], { encoding: "utf8" }).trim();
  if (!fs.existsSync(`${folder}/dbhub.toml`)) {
    fs.mkdirSync(folder, { recursive: true });
    execFileSync("npm", ["install", "--ignore-scripts", "--save-exact", "--prefix", folder, ...packages]);
    fs.writeFileSync(`${folder}/dbhub.toml`, dbhubConfig);
  }
  return `${node22}/node`;
}

const values = (objects) => objects.map((row) => Object.values(row).map(String));

/** `rows` gives arrays of strings; `schema` gives all the text that it takes to see every table with its columns. */
export function contenders(database) {
  const node = install();
  const modules = `${folder}/node_modules`;
  const url = `${database.url("postgres:x")}?sslmode=disable`;
  return [
    {
      name: "pgsounder",
      command: binary,
      args: [url],
      tool: "query",
      rows: ([text]) =>
        text
          .split("\n")
          .slice(1)
          .map((line) => line.split("|")),
      async schema(server) {
        const pages = [];
        for (let offset = 0; offset !== undefined; offset = /^next_offset: (\d+)/m.exec(pages.at(-1))?.[1])
          pages.push(...(await server.call("schema", { offset })));
        return pages;
      },
    },
    {
      name: "Toolbox 1.12.0",
      canWrite: true,
      command: `${modules}/@toolbox-sdk/server-${process.platform}-${process.arch}/bin/toolbox`,
      args: ["--prebuilt", "postgres", "--stdio", "--disable-version-check"],
      env: {
        POSTGRES_HOST: "127.0.0.1",
        POSTGRES_PORT: database.server.port,
        POSTGRES_DATABASE: database.name,
        POSTGRES_USER: "postgres",
        POSTGRES_PASSWORD: "x",
      },
      tool: "execute_sql",
      rows: (texts) => values(texts.map((text) => JSON.parse(text))),
      schema: (server) => server.call("list_tables", {}),
    },
    {
      name: "Reference 0.6.2",
      command: node,
      args: [`${modules}/@modelcontextprotocol/server-postgres/dist/index.js`, url],
      tool: "query",
      rows: ([text]) => values(JSON.parse(text)),
      async schema(server) {
        const texts = [];
        for (const { uri } of (await server.request("resources/list")).result.resources)
          texts.push(uri, (await server.request("resources/read", { uri })).result.contents[0].text);
        return texts;
      },
    },
    {
      name: "DBHub 2.1.0",
      command: node,
      args: [`${modules}/@bytebase/dbhub/dist/index.js`, "--transport", "stdio", "--config", `${folder}/dbhub.toml`],
      env: { PEER_URL: url },
      tool: "execute_sql",
      rows: ([text]) => values(JSON.parse(text).data.statements[0].rows),
      // It stops at 1,000 tables and has no offset, so it is asked for each half by name.
      async schema(server) {
        const half = (pattern) =>
          server.call("search_objects", { object_type: "table", detail_level: "full", limit: 1000, pattern });
        return [...(await half("table_0%")), ...(await half("table_1%"))];
      },
    },
  ];
}
