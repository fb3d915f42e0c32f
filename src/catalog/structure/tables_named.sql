-- $1: names in any letter case; NULL for every relation.
SELECT c.oid, c.relkind, c.relnamespace::regnamespace AS schema, c.relname
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
  AND CASE WHEN $1::text[] IS NULL THEN NOT c.relispartition AND has_schema_privilege(n.oid, 'USAGE')
           ELSE lower(c.relname COLLATE "default") = ANY (ARRAY(SELECT lower(name) FROM unnest($1::text[]) name)) END
ORDER BY n.nspname IN ('pg_catalog', 'information_schema'), n.nspname, c.relname
