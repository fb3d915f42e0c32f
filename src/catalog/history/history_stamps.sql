-- The key of each object (its SubjectKind and oid), a number that changes when its catalog rows are written, and its
-- table. VACUUM and ANALYZE write in place, and leave xmin alone. Takes no lock on any of them.
WITH relations AS MATERIALIZED (
    SELECT c.oid, relkind, relrowsecurity, hashtext(c.xmin::text || nspname)::int8 AS stamp
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm', 'f', 'v') AND relpersistence <> 't'),
extension_members AS (SELECT objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e')
SELECT ascii(kind)::int8 << 32 | oid::int8, stamp & 9223372036854775807, relation
FROM (
    SELECT 'r', oid, stamp + (SELECT coalesce(sum(hashname(attname) # hashint8(atttypid::int8 * attnum + atttypmod)), 0)
                              FROM pg_attribute WHERE attrelid = relations.oid AND attnum > 0), 0::oid
    FROM relations WHERE relkind <> 'v'
  UNION ALL
    SELECT 'l', oid, 0, oid FROM relations WHERE relrowsecurity
  UNION ALL
    SELECT 'v', r.oid, stamp + w.xmin::text::int8, 0 FROM relations r JOIN pg_rewrite w ON ev_class = r.oid
    WHERE relkind = 'v' AND rulename = '_RETURN' AND r.oid NOT IN (SELECT * FROM extension_members)
  UNION ALL
    SELECT 'i', c.oid, c.xmin::text::int8, indrelid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE indisvalid AND indrelid IN (SELECT oid FROM relations) AND relname NOT LIKE '%\_ccnew'
      AND relname NOT LIKE '%\_ccold'
  UNION ALL
    SELECT 'f', oid, xmin::text::int8, 0 FROM pg_proc
    WHERE oid >= 16384 AND prokind IN ('f', 'p') AND oid NOT IN (SELECT * FROM extension_members)
      AND pronamespace NOT IN (SELECT oid FROM pg_namespace WHERE nspname LIKE 'pg\_temp%')
  UNION ALL
    SELECT 't', oid, xmin::text::int8, tgrelid FROM pg_trigger
    WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgrelid IN (SELECT oid FROM relations)
  UNION ALL
    SELECT 'p', oid, xmin::text::int8, polrelid FROM pg_policy WHERE polrelid IN (SELECT oid FROM relations)
  UNION ALL
    SELECT 'c', oid, xmin::text::int8, conrelid FROM pg_constraint
    WHERE contype IN ('f', 'c') AND conislocal AND conparentid = 0 AND conrelid IN (SELECT oid FROM relations)
  UNION ALL
    SELECT 'x', oid, xmin::text::int8, stxrelid FROM pg_statistic_ext WHERE stxrelid IN (SELECT oid FROM relations)
  UNION ALL
    SELECT 'e', oid, xmin::text::int8, 0 FROM pg_extension
) objects(kind, oid, stamp, relation)
