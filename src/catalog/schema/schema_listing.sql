-- One page of the relations, by name. $5: a LIKE pattern, or NULL; $6: offset; $7: limit; $8: bytes of the reply.
-- The page ends about where the reply will be full, so that few columns are read in vain: a column takes about 18
-- bytes of it, and the rest of a row 40.
, listed AS NOT MATERIALIZED (
    SELECT * FROM asked
    WHERE $5::text IS NULL OR relname COLLATE "default" ILIKE $5::text
       OR ((SELECT nspname FROM pg_namespace WHERE oid = relnamespace) || '.' || relname) COLLATE "default" ILIKE $5::text
), page AS (
    SELECT oid, row_number() OVER running AS place, sum(40 + 18 * relnatts) OVER running AS bytes, count(*) OVER () AS ahead
    FROM (SELECT oid, relnatts FROM listed
          ORDER BY array_position(ARRAY(SELECT oid FROM pg_namespace ORDER BY nspname), relnamespace), relname
          OFFSET $6::bigint LIMIT $7::bigint + 1) ordered
    WINDOW running AS (ROWS UNBOUNDED PRECEDING)
)
SELECT p.oid, p.ahead, c.names, c.types,
       CASE WHEN p.place = 1 AND $6::bigint = 0 THEN (SELECT count(*) FROM listed) END AS total,
       CASE WHEN p.place = 1 AND $6::bigint = 0 THEN ARRAY(
           SELECT format('%s (%s)', relnamespace::regnamespace, count(*)) FROM listed
           GROUP BY relnamespace ORDER BY count(*) DESC, 1)
       END AS schemas,
       CASE WHEN p.place = 1 AND $6::bigint = 0 THEN ARRAY(
           SELECT format('%s_* (%s)', prefix, count(*))
           FROM (SELECT split_part(relname, '_', 1) FROM listed WHERE strpos(relname, '_') > 1) s(prefix)
           GROUP BY prefix HAVING count(*) >= 10 ORDER BY count(*) DESC, prefix)
       END AS prefixes
FROM page p,
LATERAL (SELECT array_agg(attname) AS names, array_agg(format_type(atttypid, atttypmod)) AS types
         FROM (SELECT attname, atttypid, atttypmod FROM pg_attribute
               WHERE attrelid = p.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) ordered) c
WHERE p.place = 1 OR p.place <= $7::bigint AND p.bytes <= $8::numeric
