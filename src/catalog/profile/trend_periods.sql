-- periods.c fills the braces, and the result goes through the guard.
-- {clock} is timestamp, the time on the wall, so that days survive a change of the clocks; but for the hours of a
-- timestamptz it is timestamptz, since such a change skips or repeats an hour on the wall.
-- There is always a row, for the facts; without periods its label is NULL.
WITH filled AS MATERIALIZED (
    SELECT CASE WHEN isfinite(at) THEN date_trunc('{unit}', at::{clock}) END AS opens,
           count(*) AS n, sum(v) AS total, avg(v) AS mean, min(at)::{clock} AS first_row, max(at)::{clock} AS last_row
    FROM (SELECT {date}, {value} FROM {table} WHERE {filter}) t(at, v)
    GROUP BY 1
), bounds AS MATERIALIZED (
    SELECT date_trunc('{unit}', coalesce({since}::{clock}, min(opens))) AS first_opens,
           coalesce({until}::{clock} - interval '1 microsecond', max(opens)) AS last_opens,
           sum(n) FILTER (WHERE opens IS NULL) AS undated
    FROM filled
), periods AS (
    -- A full join, because a zone that shifts by half an hour leaves hours that the series does not hit.
    SELECT opens, opens + interval '{step}' AS closes, n, total, mean, first_row, last_row
    FROM (SELECT generate_series(first_opens, last_opens, interval '{step}') FROM bounds LIMIT {limit}) every(opens)
         FULL JOIN (SELECT * FROM filled WHERE opens IS NOT NULL) f USING (opens)
)
SELECT opens::{label} AS label, opens::{column_clock} AS opens, closes::{column_clock} AS closes, n, total, mean,
       extract(epoch FROM first_row - opens) / extract(epoch FROM closes - opens) AS first_at,
       extract(epoch FROM last_row - opens) / extract(epoch FROM closes - opens) AS last_at,
       closes > now()::{clock} OR opens < {since}::{clock} OR closes > {until}::{clock} AS is_partial,
       undated, current_setting('TimeZone') AS zone, {since} >= {until} AS is_backwards,
       first_opens::date || ' to ' || last_opens::date AS span
FROM bounds LEFT JOIN periods ON true
ORDER BY periods.opens
LIMIT {limit}
