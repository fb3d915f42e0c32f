-- Goes before the statements that catalog_add_scoped sends. $1: oids, or NULL for all; $2: the one schema, or NULL;
-- $3: privileges do not matter.
-- Statistics on the catalogs are often stale, and a wrong guess would scan a whole one for each table. Hence, here and in
-- the statements that follow, LATERAL (... OFFSET 0): an index look-up for each relation.
WITH RECURSIVE asked AS NOT MATERIALIZED (
    SELECT c.oid, c.relkind, c.relnamespace, c.relname, c.relnatts
    FROM unnest($1::oid[]) given, LATERAL (SELECT * FROM pg_class WHERE oid = given OFFSET 0) c
    UNION ALL
    SELECT c.oid, c.relkind, c.relnamespace, c.relname, c.relnatts
    FROM pg_class c
    WHERE $1::oid[] IS NULL AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
      AND c.relnamespace = ANY (ARRAY(
          SELECT oid FROM pg_namespace
          WHERE coalesce(nspname = $2::name, nspname !~ '^pg_' AND nspname <> 'information_schema')
            AND ($3::bool OR has_schema_privilege(oid, 'USAGE'))))
      AND (c.relkind <> 'v' OR NOT EXISTS (
          SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e' OFFSET 0))
), scope AS NOT MATERIALIZED (
    -- As schema_members.sql left it.
    SELECT unnest((SELECT current_setting('pgsounder.asked')::oid[])) AS oid, true AS is_asked
    UNION ALL
    SELECT unnest((SELECT current_setting('pgsounder.partitions')::oid[])), false
), locked AS (
    -- Measuring a table opens its indexes too.
    SELECT coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = relation), relation) AS oid FROM pg_locks
    WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
)
