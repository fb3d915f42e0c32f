-- An index or a sequence has its table for a parent.
-- Sizes are as of the last VACUUM; the schema reader measures those that matter.
SELECT c.oid, n.nspname AS schema, c.relname AS name, translate(c.relkind::text, 'I', 'i') AS kind,
       nullif(c.reltuples, -1)::float8 AS rows, c.relpersistence = 'u' AS is_unlogged,
       CASE WHEN c.relkind IN ('r', 'm') THEN c.relpages * current_setting('block_size')::bigint END AS bytes,
       CASE WHEN c.relkind <> 'S' THEN coalesce(x.indrelid, h.inhparent) ELSE (
           SELECT refobjid FROM pg_depend
           WHERE classid = 'pg_class'::regclass AND objid = c.oid AND refobjsubid > 0 LIMIT 1) END AS parent
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_index x ON x.indexrelid = c.oid
LEFT JOIN pg_inherits h ON h.inhrelid = c.oid AND h.inhseqno = 1
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f', 'i', 'I', 'S') AND c.relpersistence <> 't' AND n.nspname <> 'pg_toast'
ORDER BY c.oid
