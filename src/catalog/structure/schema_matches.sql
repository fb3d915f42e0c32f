-- $4: a LIKE pattern; $5: the same without wildcards; $6: limit; $7: its words, in lower case.
-- Whole names rank before parts, names before comments, and those before names that only hold the words: whatever
-- separates them (e-mail finds email), and some of them perhaps in the name of the table (customer email).
SELECT n.nspname, m.relname, m.relkind, m.attname, format_type(m.atttypid, m.atttypmod) AS type_name,
       CASE WHEN m.comment COLLATE "default" ILIKE $4::text THEN m.comment END AS comment
FROM (
    SELECT a.*, named.*, coalesce(named.attname, a.relname) COLLATE "default" AS name,
           (SELECT description FROM pg_description
            WHERE objoid = a.oid AND classoid = 'pg_class'::regclass AND objsubid = named.attnum) AS comment
    FROM asked a,
    LATERAL (SELECT 0 AS attnum, NULL::name AS attname, NULL::oid AS atttypid, NULL::int AS atttypmod
             UNION ALL
             SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute
             WHERE attrelid = a.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) named
    OFFSET 0) m,
LATERAL (SELECT nspname FROM pg_namespace WHERE oid = m.relnamespace OFFSET 0) n
WHERE m.name ILIKE $4::text OR m.comment COLLATE "default" ILIKE $4::text
   OR strpos($5::text, '.') > 0
      AND CASE WHEN m.attnum = 0 THEN (SELECT nspname FROM pg_namespace WHERE oid = m.relnamespace) ELSE m.relname END
          || '.' || m.name ILIKE $4::text
   OR cardinality($7::text[]) > 0
      AND (strpos(translate(lower(m.name), '_- ', ''), array_to_string($7::text[], '')) > 0
           OR cardinality($7::text[]) > 1
              AND (SELECT bool_or(strpos(translate(lower(m.name), '_- ', ''), word) > 0)
                          AND bool_and(strpos(translate(lower(m.relname || '.' || m.name), '_- ', ''), word) > 0)
                          AND (m.attnum = 0 OR bool_or(strpos(translate(lower(m.relname), '_- ', ''), word) = 0))
                   FROM unnest($7::text[]) word))
ORDER BY lower(m.name) <> lower($5::text), m.name NOT ILIKE $4::text,
         (m.name ILIKE $4::text OR m.comment COLLATE "default" ILIKE $4::text) IS NOT TRUE, m.attnum > 0, n.nspname, m.relname, m.attnum
LIMIT $6::bigint
