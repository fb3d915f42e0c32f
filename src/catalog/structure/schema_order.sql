-- The relations by name, and what there is of them. $4: a LIKE pattern, or NULL.
, listed AS MATERIALIZED (
    SELECT * FROM asked
    WHERE $4::text IS NULL OR relname COLLATE "default" ILIKE $4::text
       OR ((SELECT nspname FROM pg_namespace WHERE oid = relnamespace) || '.' || relname) COLLATE "default" ILIKE $4::text
)
SELECT array_agg(oid) AS oids, array_agg(relnatts) AS column_counts,
       ARRAY(SELECT format('%s (%s)', relnamespace::regnamespace, count(*)) FROM listed
             GROUP BY relnamespace ORDER BY count(*) DESC, 1) AS schemas,
       ARRAY(SELECT format('%s_* (%s)', prefix, count(*))
             FROM (SELECT split_part(relname, '_', 1) FROM listed WHERE strpos(relname, '_') > 1) s(prefix)
             GROUP BY prefix HAVING count(*) >= 10 ORDER BY count(*) DESC, prefix) AS prefixes
FROM (SELECT l.oid, relnatts FROM listed l JOIN pg_namespace n ON n.oid = relnamespace ORDER BY nspname, relname) ordered
