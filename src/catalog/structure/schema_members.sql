-- Finds the relations and their partitions once, and leaves them in two settings for the statements that follow in the
-- transaction. $4: partitions count as asked for.
, tree(oid, is_partitioned, is_asked) AS (
    SELECT oid, relkind = 'p', true FROM asked
    UNION ALL
    SELECT i.inhrelid, i.inhrelid IN (SELECT partrelid FROM pg_partitioned_table), $4::bool
    FROM tree t, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = t.oid OFFSET 0) i
    WHERE t.is_partitioned
)
SELECT set_config('pgsounder.asked', coalesce(array_agg(oid) FILTER (WHERE is_asked), '{}')::text, true) IS NULL,
       set_config('pgsounder.partitions', coalesce(array_agg(oid) FILTER (WHERE NOT is_asked), '{}')::text, true) IS NULL
FROM (SELECT oid, bool_or(is_asked) AS is_asked FROM tree GROUP BY oid ORDER BY oid) members
