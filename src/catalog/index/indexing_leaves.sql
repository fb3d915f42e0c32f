-- $1, $2: the schemas and names of scanned relations. Gives every leaf of the tables that they are, or are part of.
-- Rows are counted as the planner does: the density at the last ANALYZE times the pages there are now.
WITH RECURSIVE tree(root, oid) AS (
    SELECT DISTINCT coalesce(pg_partition_root(c.oid)::oid, c.oid), coalesce(pg_partition_root(c.oid)::oid, c.oid)
    FROM unnest($1::name[], $2::name[]) scanned(schema, name)
    JOIN pg_namespace n ON n.nspname = scanned.schema
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = scanned.name
    WHERE c.relkind IN ('r', 'm') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    UNION ALL
    SELECT t.root, i.inhrelid
    FROM tree t, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = t.oid OFFSET 0) i
    WHERE (SELECT relkind FROM pg_class WHERE oid = t.oid) = 'p'
)
SELECT t.root, c.oid, n.nspname, c.relname, size.pages, least(c.relallvisible, size.pages) AS visible_pages,
       CASE WHEN c.relpages > 0 AND c.reltuples > 0 THEN c.reltuples::float8 / c.relpages * size.pages
            ELSE greatest(pg_stat_get_live_tuples(c.oid), size.pages * 50) END AS rows,
       pg_stat_get_numscans(c.oid) AS sequential_scans,
       pg_stat_get_tuples_updated(c.oid) - pg_stat_get_tuples_hot_updated(c.oid)
           + greatest(pg_stat_get_tuples_inserted(c.oid) - pg_stat_get_live_tuples(c.oid), 0) AS rewritten_rows,
       pg_stat_get_tuples_updated(c.oid) AS updated_rows, pg_stat_get_tuples_hot_updated(c.oid) AS hot_updated_rows,
       coalesce(pg_relation_size(nullif(c.reltoastrelid, 0)), 0) / current_setting('block_size')::int AS toast_pages,
       -- Either of these lets a value of over 2 kB stay in its row.
       c.reloptions::text LIKE '%toast_tuple_target%'
           OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attlen < 0 AND attstorage IN ('m', 'p')
                        AND attstorage <> (SELECT typstorage FROM pg_type WHERE oid = atttypid)) AS keeps_long_values,
       ARRAY(SELECT attname FROM pg_policy p, pg_depend d, pg_attribute a
             WHERE p.polrelid = t.root AND d.classid = 'pg_policy'::regclass AND d.objid = p.oid
               AND d.refobjid = t.root AND a.attrelid = t.root AND a.attnum = d.refobjsubid) AS policy_columns
FROM tree t, LATERAL (SELECT * FROM pg_class WHERE oid = t.oid OFFSET 0) c,
     LATERAL (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace OFFSET 0) n,
     LATERAL (SELECT coalesce(pg_relation_size(c.oid), 0) / current_setting('block_size')::int OFFSET 0) size(pages)
WHERE c.relkind IN ('r', 'm')
ORDER BY t.root, size.pages DESC
