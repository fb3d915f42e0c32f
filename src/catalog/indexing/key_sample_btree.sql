-- {keys}, {columns} and {source} are composed from the catalog. A row has a header of 24 bytes, and then the same
-- layout as an index entry.
SELECT sum(n) AS entries, count(*) AS "distinct", count(*) FILTER (WHERE n = 1) AS seen_once, sum(bytes) / sum(n) AS width
FROM (SELECT count(*), sum(greatest((pg_column_size(ROW({columns})) - 17) / 8 * 8, 8))
      FROM {source} GROUP BY {keys}) keys(n, bytes)
