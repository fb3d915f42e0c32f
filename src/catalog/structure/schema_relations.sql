-- $4: with comments; $5: with sizes; $6: the reader adds those of the indexes itself.
-- Before PostgreSQL 14, a table that was never analyzed looks like an empty one.
SELECT s.oid, s.is_asked, c.relkind, c.relname, c.relrowsecurity, c.relispopulated, c.relhassubclass,
       c.relnamespace::regnamespace AS schema, c.relpersistence = 'u' AS is_unlogged,
       c.relrowsecurity AND row_security_active(s.oid) AS hides_rows,
       has_table_privilege(s.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE') AS is_readable,
       CASE WHEN c.relispartition THEN (SELECT inhparent FROM pg_inherits WHERE inhrelid = s.oid) END AS parent,
       CASE WHEN $4::bool THEN (SELECT description FROM pg_description
                                WHERE objoid = s.oid AND classoid = 'pg_class'::regclass AND objsubid = 0) END AS comment,
       CASE WHEN c.reltuples > 0 THEN c.reltuples::float8
            WHEN c.reltuples = 0 AND c.relkind IN ('r', 'm') AND pg_stat_get_live_tuples(s.oid) = 0
                 AND (c.relpages > 0 OR (SELECT current_setting('server_version_num')::int >= 140000)
                      OR pg_stat_get_analyze_count(s.oid) + pg_stat_get_autoanalyze_count(s.oid) > 0) THEN 0
       END AS rows,
       pg_stat_get_live_tuples(s.oid) AS live_rows,
       CASE WHEN c.relkind IN ('r', 'm') THEN c.relpages * (SELECT current_setting('block_size')::bigint) END AS heap_bytes,
       CASE WHEN c.relkind IN ('r', 'm') AND $5::bool THEN (SELECT current_setting('block_size')::bigint) * (
           c.relpages::bigint
           + coalesce((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid AND c.reltoastrelid <> 0), 0)
           + coalesce((SELECT sum((SELECT relpages FROM pg_class WHERE oid = indexrelid))
                       FROM pg_index WHERE indrelid = s.oid AND c.relhasindex AND NOT $6::bool), 0)) END AS size_bytes
FROM scope s,
LATERAL (SELECT relkind, relname, relnamespace, relpersistence, relrowsecurity, relispopulated, relispartition,
                relhassubclass, relhasindex, reltuples, relpages, reltoastrelid
         FROM pg_class WHERE oid = s.oid OFFSET 0) c
