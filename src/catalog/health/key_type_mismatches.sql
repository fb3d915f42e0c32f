-- $1: the one schema, or NULL. Types that share their operators and range, such as text and varchar, are alike.
SELECT DISTINCT k.conrelid::regclass::text AS table_name, quote_ident(a.attname) AS column_name,
       k.confrelid::regclass || '.' || quote_ident(b.attname) AS target,
       format_type(a.atttypid, a.atttypmod) AS type, format_type(b.atttypid, b.atttypmod) AS target_type,
       t.own IN ('int2'::regtype, 'int4'::regtype) AND t.other IN ('int4'::regtype, 'int8'::regtype)
           AND a.attlen < b.attlen AS is_narrower
FROM pg_constraint k JOIN pg_namespace n ON n.oid = k.connamespace, unnest(k.conkey, k.confkey) pair(own, other),
     pg_attribute a, pg_attribute b,
     LATERAL (SELECT (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = a.atttypid) AS own,
                     (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = b.atttypid) AS other) t
WHERE k.contype = 'f' AND k.conparentid = 0 AND coalesce(n.nspname = $1::name, n.nspname !~ '^pg_')
  AND (a.attrelid, a.attnum, b.attrelid, b.attnum) = (k.conrelid, pair.own, k.confrelid, pair.other)
  AND a.atttypid <> b.atttypid AND t.own <> t.other
  -- A wider integer holds every key, and shares its operators.
  AND NOT (ARRAY[t.own, t.other] <@ '{int2,int4,int8}'::regtype[]::oid[] AND a.attlen > b.attlen)
  AND NOT ARRAY[t.own, t.other] <@ ARRAY['text'::regtype::oid, 'varchar'::regtype::oid]
ORDER BY 1, 2
