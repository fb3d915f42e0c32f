-- $1: the one schema, or NULL; the first $3 after oid $2. Each reading keeps a lock until the transaction ends, and
-- too many at once would fill the server's lock table.
WITH page AS MATERIALIZED (
    SELECT s.*, has_sequence_privilege(s.seqrelid, 'SELECT, USAGE') AS is_readable,
           s.seqrelid IN (SELECT relation FROM pg_locks
                          WHERE locktype = 'relation' AND mode IN ('ShareRowExclusiveLock', 'AccessExclusiveLock')
                            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
               AS is_locked
    FROM (SELECT s.*, relnamespace::regnamespace AS schema
          FROM (SELECT * FROM pg_sequence WHERE seqrelid > $2::oid AND NOT seqcycle ORDER BY seqrelid OFFSET 0) s,
               LATERAL (SELECT relnamespace, relpersistence FROM pg_class WHERE oid = seqrelid OFFSET 0) c
          WHERE (relnamespace IN (SELECT oid FROM pg_namespace WHERE coalesce(nspname = $1::name, nspname !~ '^pg_'))) IS TRUE
            AND (relpersistence = 'p' OR NOT pg_is_in_recovery())
          ORDER BY seqrelid LIMIT $3) s),
read AS MATERIALIZED (
    SELECT *, CASE WHEN is_readable AND NOT is_locked THEN pg_sequence_last_value(seqrelid) END AS last_value FROM page)
SELECT seqrelid AS oid, seqrelid::regclass AS name, schema, is_readable, is_locked, last_value,
       CASE WHEN seqincrement > 0 THEN seqmin ELSE seqmax END AS start,
       CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END AS own_limit,
       sign(seqincrement) * 2 ^ (8 * CASE seqtypid WHEN 'int2'::regtype THEN 2 WHEN 'int4'::regtype THEN 4 ELSE 8 END - 1)
           - (seqincrement > 0)::int AS type_limit,
       fed.attrelid::regclass AS table_name, quote_ident(fed.attname) AS column_name,
       sign(seqincrement) * 2 ^ (8 * fed.attlen - 1) - (seqincrement > 0)::int AS column_limit
FROM read LEFT JOIN LATERAL (
    SELECT attrelid, attname, attlen
    FROM (SELECT refobjid, refobjsubid FROM pg_depend
          WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND refclassid = 'pg_class'::regclass
          UNION ALL
          SELECT adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid AND classid = 'pg_attrdef'::regclass
          WHERE refclassid = 'pg_class'::regclass AND refobjid = seqrelid) c(relation, number)
    JOIN pg_attribute ON attrelid = relation AND attnum = number
    -- A domain has the output function of its base type.
    WHERE (SELECT typoutput FROM pg_type WHERE oid = atttypid) IN ('int2out'::regproc, 'int4out'::regproc) AND attinhcount = 0
      -- No column is near its end sooner.
      AND (last_value > 10000 OR last_value < -10000)
    ORDER BY attlen LIMIT 1) fed ON true
ORDER BY seqrelid
