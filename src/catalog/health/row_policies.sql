-- $1: the one schema, or NULL. Of the built-in functions, only current_setting() costs enough to matter.
SELECT c.oid::regclass AS table_name, quote_ident(p.polname) AS name, c.relrowsecurity, c.reltuples,
       p.polqual::text AS condition, f.oids, f.names
FROM pg_policy p JOIN pg_class c ON c.oid = p.polrelid JOIN pg_namespace n ON n.oid = c.relnamespace,
LATERAL (SELECT array_agg(oid) AS oids,
                array_agg(CASE WHEN proname = 'current_setting' THEN proname::text
                               ELSE format('%s.%I', pronamespace::regnamespace, proname) END) AS names
         FROM pg_proc
         WHERE oid = ANY (ARRAY(SELECT m[1]::oid FROM regexp_matches(p.polqual::text, ':funcid (\d+)', 'g') m))
           AND provolatile <> 'i' AND (pronamespace <> 'pg_catalog'::regnamespace OR proname = 'current_setting')) f
WHERE coalesce(n.nspname = $1::name, n.nspname !~ '^pg_')
ORDER BY c.oid, p.polname
