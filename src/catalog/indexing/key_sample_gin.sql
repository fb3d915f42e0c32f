-- {keys} gives the keys of the one value {columns}, which it knows as `value`.
SELECT sum(n) AS entries, count(*) AS "distinct", count(*) FILTER (WHERE n = 1) AS seen_once, avg(bytes) AS width
FROM (SELECT count(*), pg_column_size(key)
      FROM (SELECT {columns} FROM {source}) sampled(value), LATERAL (SELECT DISTINCT key FROM {keys}) own
      GROUP BY key) keys(n, bytes)
