-- One row for each name.
SELECT min(p.oid::bigint) AS oid, n.nspname AS schema, p.proname AS name, bool_or(p.provolatile = 'v') AS is_volatile,
       count(*) > 1 AS is_overloaded
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
GROUP BY n.nspname, p.proname
