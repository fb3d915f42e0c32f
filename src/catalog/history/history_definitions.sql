-- The objects with the oids $2, all of the SubjectKind $1. Printing a definition locks its table for a moment, so it is
-- NULL for a table that is locked, and for all if $3 is false.
-- The subquery hides the number of oids, for which the planner would read all of pg_class in every batch.
WITH asked AS MATERIALIZED (SELECT unnest((SELECT $2::oid[])) AS oid),
locked AS MATERIALIZED (SELECT relation FROM pg_locks WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'),
relations AS NOT MATERIALIZED (
    SELECT c.oid, relname, relkind, relispartition, relforcerowsecurity, nspname,
           format('%I.%I', nspname, relname) AS qualified, $3 AND c.oid NOT IN (SELECT * FROM locked) AS is_free
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace)
SELECT oid, qualified AS name, relname AS bare_name, nspname AS scope,
       (SELECT p.qualified FROM pg_inherits JOIN relations p ON p.oid = inhparent
        WHERE inhrelid = r.oid AND inhseqno = 1) AS owner,
       ARRAY(SELECT unnest(ARRAY[attname::text, format_type(atttypid, atttypmod)]) FROM pg_attribute
             WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)::text AS definition,
       NULL::text AS detail, false AS is_inherited, relkind = 'p' AS is_partitioned, false AS backs_constraint
FROM asked JOIN relations r USING (oid) WHERE $1 = 'r'
UNION ALL
SELECT oid, qualified, relname, nspname, qualified, CASE WHEN relforcerowsecurity THEN 'forced' ELSE 'enabled' END,
       NULL, false, false, false
FROM asked JOIN relations USING (oid) WHERE $1 = 'l'
UNION ALL
SELECT oid, qualified, relname, nspname, NULL, CASE WHEN is_free THEN pg_get_viewdef(oid) END, NULL, false, false, false
FROM asked JOIN relations USING (oid) WHERE $1 = 'v'
UNION ALL
SELECT i.oid, i.qualified, i.relname, i.nspname, t.qualified, CASE WHEN t.is_free THEN pg_get_indexdef(i.oid) END,
       CASE WHEN t.is_free THEN pg_get_indexdef(i.oid, 1, false) END, i.relispartition, i.relkind = 'I',
       indisunique OR indisexclusion
FROM asked JOIN relations i USING (oid) JOIN pg_index ON indexrelid = i.oid JOIN relations t ON t.oid = indrelid
WHERE $1 = 'i'
UNION ALL
SELECT p.oid, p.oid::regprocedure::text, proname, nspname, NULL, CASE WHEN $3 THEN pg_get_functiondef(p.oid) END,
       nullif(prosrc, ''), false, false, false
FROM asked JOIN pg_proc p USING (oid) JOIN pg_namespace n ON n.oid = pronamespace WHERE $1 = 'f'
UNION ALL
SELECT g.oid, format('%I on %s', tgname, qualified), tgname, nspname, qualified,
       CASE WHEN is_free THEN pg_get_triggerdef(g.oid) END, NULL, relispartition, false, false
FROM asked JOIN pg_trigger g USING (oid) JOIN relations t ON t.oid = tgrelid WHERE $1 = 't'
UNION ALL
SELECT p.oid, format('%I on %s', polname, qualified), polname, nspname, qualified,
       CASE WHEN is_free THEN concat(
           CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE ' END, 'FOR ',
           CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE'
                       ELSE 'ALL' END,
           ' TO ' || array_to_string(nullif(polroles, '{0}')::regrole[], ', '),
           ' USING (' || pg_get_expr(polqual, polrelid) || ')',
           ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')') END, NULL, false, false, false
FROM asked JOIN pg_policy p USING (oid) JOIN relations t ON t.oid = polrelid WHERE $1 = 'p'
UNION ALL
SELECT c.oid, format('%I on %s', conname, qualified), conname, nspname, qualified,
       CASE WHEN is_free THEN regexp_replace(pg_get_constraintdef(c.oid), ' NOT VALID$', '') END,
       (SELECT f.qualified FROM relations f WHERE f.oid = confrelid), false, false, false
FROM asked JOIN pg_constraint c USING (oid) JOIN relations t ON t.oid = conrelid WHERE $1 = 'c'
UNION ALL
SELECT s.oid, format('%s.%I', stxnamespace::regnamespace, stxname), stxname, nspname, qualified,
       CASE WHEN is_free THEN pg_get_statisticsobjdef(s.oid) END, NULL, false, false, false
FROM asked JOIN pg_statistic_ext s USING (oid) JOIN relations t ON t.oid = stxrelid WHERE $1 = 'x'
UNION ALL
SELECT oid, quote_ident(extname), extname, NULL, NULL, 'version ' || extversion, NULL, false, false, false
FROM asked JOIN pg_extension USING (oid) WHERE $1 = 'e'
