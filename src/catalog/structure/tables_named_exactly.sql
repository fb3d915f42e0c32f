-- $1: names as the catalog spells them. OFFSET 0 keeps each lookup on its index.
SELECT c.oid, c.relkind, c.relnamespace::regnamespace AS schema, c.relname
FROM (SELECT DISTINCT unnest($1::text[])::name) given(name),
     LATERAL (SELECT * FROM pg_class WHERE relname = given.name OFFSET 0) c,
     LATERAL (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace OFFSET 0) n
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
ORDER BY n.nspname IN ('pg_catalog', 'information_schema'), n.nspname, c.relname
