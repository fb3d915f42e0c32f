-- $4: with comments; $5: in full.
-- A look-up for each column would take most of the time, so the common types, whose oids never change, get none.
SELECT s.oid AS relation, a.*
FROM (SELECT oid, has_table_privilege(oid, 'SELECT') AS is_readable,
             $4::bool AND EXISTS (SELECT FROM pg_description WHERE objoid = scope.oid OFFSET 0) AS has_comments
      FROM scope WHERE is_asked OFFSET 0) s,
LATERAL (
    SELECT attname, attnum, atttypid, attnotnull,
           CASE WHEN $5::bool OR attnotnull THEN format_type(atttypid, atttypmod) END AS type_name,
           CASE WHEN $5 THEN atttypmod END AS atttypmod, CASE WHEN $5 THEN attcollation END AS attcollation,
           CASE WHEN $5 THEN attlen END AS attlen,
           CASE WHEN $5 THEN CASE attalign WHEN 'c' THEN 1 WHEN 's' THEN 2 WHEN 'i' THEN 4 ELSE 8 END END AS alignment,
           CASE WHEN $5 THEN atthasdef END AS atthasdef, CASE WHEN $5 THEN attidentity END AS attidentity,
           CASE WHEN $5 THEN attgenerated END AS attgenerated,
           CASE WHEN atttypid IN (23, 20, 1700, 21, 701) THEN 'N'
                WHEN atttypid IN (25, 1043, 1042) THEN 'S'
                WHEN atttypid IN (1184, 1114, 1082) THEN 'D'
                WHEN atttypid = 16 THEN 'B'
                WHEN atttypid IN (2950, 3802) THEN 'U'
                ELSE (SELECT typcategory FROM pg_type WHERE oid = atttypid) END AS typcategory,
           s.is_readable OR has_column_privilege(attrelid, attnum, 'SELECT') AS is_readable,
           -- No type below 10000 is a domain.
           CASE WHEN atttypid >= 10000 THEN (
               WITH RECURSIVE beneath(type, depth) AS (
                   SELECT atttypid, 0
                   UNION ALL
                   SELECT (SELECT typbasetype FROM pg_type WHERE oid = type AND typtype = 'd'), depth + 1
                   FROM beneath WHERE type IS NOT NULL)
               SELECT type FROM beneath WHERE type IS NOT NULL ORDER BY depth DESC LIMIT 1) END AS base_type,
           CASE WHEN s.has_comments THEN (
               SELECT description FROM pg_description
               WHERE objoid = attrelid AND classoid = 'pg_class'::regclass AND objsubid = attnum) END AS comment
    FROM pg_attribute WHERE attrelid = s.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum OFFSET 0) a
