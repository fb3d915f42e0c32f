-- The relations that bear one of the names in $1, with all that their views read, and the functions named in $2 that
-- return rows. Built-in objects (oid under 16384) are left out. OFFSET 0 keeps each lookup on its index.
WITH RECURSIVE reached(oid) AS (
    SELECT c.oid
    FROM unnest((SELECT $1::name[])) n,
         LATERAL (SELECT oid FROM pg_class
                  WHERE relname = n AND oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f') OFFSET 0) c
    UNION
    SELECT d.refobjid
    FROM reached r,
         LATERAL (SELECT oid FROM pg_rewrite WHERE ev_class = r.oid OFFSET 0) w,
         LATERAL (SELECT refobjid FROM pg_depend
                  WHERE classid = 'pg_rewrite'::regclass AND objid = w.oid AND refclassid = 'pg_class'::regclass
                    AND refobjid >= 16384 OFFSET 0) d
)
SELECT s.oid, s.kind, s.name, s.hides_rows,
       coalesce(s.columns, ARRAY(SELECT CASE WHEN NOT attisdropped THEN attname::text END FROM pg_attribute
                                 WHERE attrelid = s.shape AND attnum > 0 ORDER BY attnum)) AS columns
FROM (SELECT c.*
      FROM reached r,
           LATERAL (SELECT oid, relkind, relname, relrowsecurity AND row_security_active(oid), oid, NULL::text[]
                    FROM pg_class WHERE oid = r.oid OFFSET 0) c
      UNION ALL
      SELECT p.*
      FROM unnest((SELECT $2::name[])) n,
           LATERAL (SELECT oid, 'F'::"char", proname, false, (SELECT typrelid FROM pg_type WHERE oid = prorettype),
                           CASE WHEN prorettype = 'record'::regtype THEN proargnames END
                    FROM pg_proc WHERE proname = n AND oid >= 16384 OFFSET 0) p
     ) s(oid, kind, name, hides_rows, shape, columns)
