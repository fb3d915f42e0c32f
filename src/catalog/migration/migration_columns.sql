-- $1: the tables that a script names, with their partitions. $2: other relations, which recorded statements use.
-- The tables at the far end of foreign keys count among the others.
-- PostgreSQL 18 can name a NOT NULL, and leave it NOT VALID.
SELECT a.attrelid, a.attname, a.atttypid, a.atttypmod, a.attinhcount > 0 AS is_inherited, a.attnotnull,
       a.atthasdef OR a.attidentity <> '' AS fills_itself, a.attrelid NOT IN (SELECT unnest($1::oid[])) AS is_other,
       CASE WHEN a.attcollation <> 0 AND a.attcollation <> (SELECT typcollation FROM pg_type WHERE oid = a.atttypid)
            THEN (SELECT collname FROM pg_collation WHERE oid = a.attcollation) END AS collation,
       a.attacl IS NOT NULL OR a.attnum = ANY (wanted.in_statistics) AS has_attachments,
       k.conname AS not_null_name, k.convalidated AS not_null_is_valid
FROM (SELECT oid, ARRAY(SELECT unnest(stxkeys) FROM pg_statistic_ext WHERE stxrelid = named.oid) AS in_statistics
      FROM (SELECT unnest($1::oid[] || $2::oid[])
            UNION SELECT unnest(ARRAY[conrelid, confrelid]) FROM pg_constraint
                  WHERE contype = 'f' AND conparentid = 0
                    AND (conrelid IN (SELECT unnest($1::oid[])) OR confrelid IN (SELECT unnest($1::oid[])))) named(oid)
      ORDER BY oid OFFSET 0) wanted,
LATERAL (SELECT * FROM pg_attribute WHERE attrelid = wanted.oid AND attnum > 0 AND NOT attisdropped
         ORDER BY attnum OFFSET 0) a
LEFT JOIN LATERAL (SELECT conname, convalidated FROM pg_constraint
                   WHERE a.attnotnull AND contype = 'n' AND conrelid = a.attrelid AND conkey[1] = a.attnum OFFSET 0) k ON true
