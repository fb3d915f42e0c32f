import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { awkward } from "./support/fixtures.js";
import { connect, findings, records } from "./support/pgsounder.js";
import { Server } from "./support/postgres.js";

let server, database, tools;
before(async () => {
  server = await Server.start();
  database = awkward(server);
  database.psql(`
    CREATE TABLE sales AS
    SELECT timestamptz '2023-01-01' + (month - 1) * interval '1 month' + g * interval '27 days' / n AS at,
           CASE WHEN month = 12 THEN 1.25 ELSE 10.25 END AS amount
    FROM unnest('{100,104,98,101,20,99,0,0,103,400,100,102,97}'::int[]) WITH ORDINALITY m(n, month), generate_series(1, n) g;
    INSERT INTO sales VALUES (NULL, 1), ('infinity', 1);
    CREATE TABLE hourly AS SELECT timestamptz '2018-01-01' + g * interval '1 hour' AS at, 9007199254740993 AS n,
           timestamp '2018-01-01' + g * interval '1 hour' AS wall, now() AS token FROM generate_series(0, 8759) g;
    CREATE TABLE strays AS SELECT at FROM hourly UNION ALL VALUES (timestamptz '1970-01-01'), ('1970-01-01'), ('2081-01-01');
    CREATE TABLE running AS SELECT now() - g * interval '1 hour' AS at FROM generate_series(0, 400) g;`);
  tools = await connect(database.url());
});
after(async () => {
  await tools.close();
  await server.stop();
});

const trend = (table, args) => tools.json("trend", { table, date_column: "at", ...args });
const periods = async (table, args) => records(await trend(table, args), "periods");
const counts = async (table, args) => (await periods(table, args)).map((row) => row.count);

test("empty periods are zero, and undated rows are counted apart", async () => {
  const report = await trend("sales", { value_column: "amount" });
  const rows = records(report, "periods");
  assert.deepEqual(
    rows.map((row) => row.count),
    [100, 104, 98, 101, 20, 99, 0, 0, 103, 400, 100, 102, 97],
  );
  assert.deepEqual(rows[1], { period: "2023-02-01", count: 104, sum: 1066, avg: 10.25, change_pct: 4, partial: false });
  assert.deepEqual(rows[7], { period: "2023-08-01", count: 0, sum: 0, avg: null, change_pct: null, partial: false });
  assert.match(report.notes[0], /NULL or infinite: 2/);
});

test("drops, spikes and gaps are findings, whose sql returns their count", async () => {
  const found = findings(await trend("sales", { value_column: "amount", timezone: "Asia/Tokyo" }));
  assert.deepEqual(found.map(({ code, message }) => `${message.slice(0, 10)} ${code}`).sort(), [
    "2023-05-01 TREND_DROP",
    "2023-07-01 TREND_GAP",
    "2023-10-01 TREND_SPIKE",
    "2023-12-01 TREND_DROP",
  ]);
  for (const { sql, count = 0 } of found)
    assert.equal((await tools.json("query", { sql })).tables.rows.rows.length, count, sql);
});

test("a period that is running, or cut by since or until, is partial and no drop", async () => {
  const running = await trend("running", { period: "day" });
  assert.deepEqual(
    records(running, "periods")
      .slice(-2)
      .map((row) => row.partial),
    [false, true],
  );
  assert.deepEqual(findings(running), []);
  const cut = await trend("sales", { since: "2023-01-20", until: "2023-04-03" });
  assert.deepEqual(
    records(cut, "periods").map((row) => row.partial),
    [true, false, false, true],
  );
  assert.deepEqual(findings(cut), []);
});

test("bounds set the range, and take years, months and spans", async () => {
  assert.deepEqual(await counts("sales", { since: "2022-11", until: "2023-03" }), [0, 0, 100, 104]);
  assert.deepEqual(await counts("sales", { since: "2023", until: "2024", period: "quarter" }), [302, 220, 103, 602]);
  assert.deepEqual(await counts("sales", { since: "2010", until: "2012", period: "year" }), [0, 0]);
  for (const since of ["2 days", " 48 Hours ago"])
    assert.equal(
      (await counts("running", { since })).reduce((a, b) => a + b),
      48,
    );
});

test("bounds take quarters and the calendar's words", async () => {
  assert.deepEqual(await counts("sales", { since: "2023-Q2", until: "q3 2023" }), [101, 20, 99]);
  assert.equal(
    (await counts("running", { since: "last 2 days" })).reduce((a, b) => a + b),
    48,
  );
  for (const period of ["week", "month", "quarter", "year"]) {
    const rows = await periods("running", { period, since: `Last ${period}`, until: `this ${period}` });
    const span = period === "quarter" ? "3 months" : `1 ${period}`;
    const start = database.psql(`SELECT (date_trunc('${period}', now()) - interval '${span}')::date`);
    assert.deepEqual(
      rows.map((row) => [row.period, row.partial]),
      [[start, false]],
    );
  }
});

test("a few rows far from the rest make no gap, and a note gives the bounds that skip them", async () => {
  const report = await trend("strays");
  assert.deepEqual(findings(report), []);
  assert.match(
    report.notes.join(" "),
    /before the rest: 2\..*since to 2018-01-01.*after the rest: 1\..*until to 2019-01-01/,
  );
});

test("days and hours follow the time zone through changes of the clocks", async () => {
  const days = (timezone, since, until) => counts("hourly", { period: "day", timezone, since, until });
  assert.deepEqual(await days("America/New_York", "2018-03-10", "2018-03-13"), [24, 23, 24]);
  assert.deepEqual(await days("America/Sao_Paulo", "2018-11-03", "2018-11-06"), [24, 23, 24]);
  const hours = { period: "hour", timezone: "Europe/Berlin", since: "2018-10-28", until: "2018-10-29" };
  assert.deepEqual(await counts("hourly", hours), Array(25).fill(1));
  for (const timezone of ["+02:00", "UTC+2", "+0200", "africa/johannesburg"])
    assert.deepEqual(await days(timezone, undefined, "2018-01-02"), [22], timezone);
  const wall = {
    date_column: "wall",
    period: "day",
    timezone: "America/New_York",
    since: "2018-03-10",
    until: "2018-03-13",
  };
  assert.deepEqual(await counts("hourly", wall), [24, 24, 24]);
});

test("sums keep their digits", async () => {
  assert.match(
    await tools.text("trend", { table: "hourly", date_column: "at", value_column: "n", period: "year" }),
    new RegExp(`\\|${9007199254740993n * 8760n}\\|`),
  );
});

test("takes awkward names, partitions and tables without rows", async () => {
  assert.deepEqual(await counts("注文", { date_column: "注文日", value_column: '"金額"' }), [30, 29, 1]);
  assert.equal(
    (await counts("events", { date_column: "AT", period: "week" })).reduce((a, b) => a + b),
    3000,
  );
  assert.deepEqual(await counts("sales", { since: "2200" }), []);
});

test("mistakes name their cause", async () => {
  const failure = (args) => tools.error("trend", { table: "hourly", date_column: "at", ...args });
  assert.match(await failure({ date_column: "n" }), /must be a date.*Choose from at, wall/s);
  assert.match(await failure({ value_column: "wall" }), /must be a number/);
  assert.match(await failure({ date_column: "token" }), /redacted/);
  assert.match(await failure({ timezone: "Mars/Olympus" }), /Europe\/Berlin/);
  assert.match(await failure({ since: "x'); --" }), /since and until take/);
  assert.match(await failure({ since: "2019", until: "2018" }), /since must come before/);
  assert.match(await failure({ since: "1900", period: "hour" }), /more than 50,000 periods/);
  assert.match(await failure({ table: "events", period: "hour" }), /no hours/);
});
