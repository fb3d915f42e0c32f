-- $1: the one schema, or NULL. Types that share their operators and range, such as text and varchar, are alike.
-- Nearly all keys have one type on both sides, so nothing else is looked up until that is known.
SELECT DISTINCT k.conrelid::regclass::text AS table_name, quote_ident(a.attname) AS column_name,
       k.confrelid::regclass || '.' || quote_ident(b.attname) AS target,
       format_type(a.atttypid, a.atttypmod) AS type, format_type(b.atttypid, b.atttypmod) AS target_type,
       t.own IN ('int2'::regtype, 'int4'::regtype) AND t.other IN ('int4'::regtype, 'int8'::regtype)
           AND a.attlen < b.attlen AS is_narrower
FROM (SELECT * FROM (SELECT conrelid, confrelid, unnest(conkey) AS own, unnest(confkey) AS other FROM pg_constraint
                     WHERE contype = 'f' AND conparentid = 0
                       AND (connamespace IN (SELECT oid FROM pg_namespace
                                             WHERE coalesce(nspname = $1::name, nspname !~ '^pg_'))) IS TRUE) pairs
      WHERE (SELECT atttypid FROM pg_attribute WHERE attrelid = conrelid AND attnum = own)
            <> (SELECT atttypid FROM pg_attribute WHERE attrelid = confrelid AND attnum = other) OFFSET 0) k,
     LATERAL (SELECT * FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = k.own OFFSET 0) a,
     LATERAL (SELECT * FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = k.other OFFSET 0) b,
     LATERAL (SELECT (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = a.atttypid) AS own,
                     (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = b.atttypid) AS other
              OFFSET 0) t
WHERE t.own <> t.other
  -- A wider integer holds every key, and shares its operators.
  AND NOT (ARRAY[t.own, t.other] <@ '{int2,int4,int8}'::regtype[]::oid[] AND a.attlen > b.attlen)
  AND NOT ARRAY[t.own, t.other] <@ ARRAY['text'::regtype::oid, 'varchar'::regtype::oid]
ORDER BY 1, 2
