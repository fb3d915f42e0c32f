-- One page of the relations, by name. $5: a LIKE pattern, or NULL; $6: offset; $7: limit; $8: bytes of the reply.
-- The page ends about where the reply will be full, so that few columns are read in vain: a column takes 16 bytes
-- of it at the least, and the rest of a row 32.
, listed AS MATERIALIZED (
    SELECT a.oid, n.nspname, a.relname, a.relnatts
    FROM asked a, LATERAL (SELECT nspname FROM pg_namespace WHERE oid = a.relnamespace LIMIT 1) n
    WHERE $5::text IS NULL OR a.relname COLLATE "default" ILIKE $5::text
       OR (n.nspname || '.' || a.relname) COLLATE "default" ILIKE $5::text
), page AS (
    SELECT oid, row_number() OVER running AS place, sum(32 + 16 * relnatts) OVER running AS bytes
    FROM (SELECT * FROM listed ORDER BY nspname, relname OFFSET $6::bigint LIMIT $7::bigint) ordered
    WINDOW running AS (ROWS UNBOUNDED PRECEDING)
)
SELECT p.oid, c.names, c.types, (SELECT count(*) FROM listed) AS total,
       CASE WHEN p.place = 1 AND $6::bigint = 0 THEN ARRAY(
           SELECT format('%I (%s)', nspname, count(*)) FROM listed GROUP BY nspname ORDER BY count(*) DESC, nspname)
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
WHERE p.place = 1 OR p.bytes <= $8::numeric
