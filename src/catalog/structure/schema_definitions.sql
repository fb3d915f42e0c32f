-- $4, $5, $6: of columns, of indexes, of constraints. Only a check or an exclusion constraint needs its table's lock.
SELECT s.oid AS relation, d.*
FROM (SELECT oid, oid NOT IN (SELECT oid FROM locked) AS is_free FROM scope WHERE is_asked OFFSET 0) s,
LATERAL (
    SELECT 'd' AS kind, adnum::bigint AS id, pg_get_expr(adbin, adrelid, true) AS definition, NULL AS predicate,
           NULL::text[] AS keys
    FROM pg_attrdef WHERE $4::bool AND s.is_free AND adrelid = s.oid
    UNION ALL
    SELECT 'i', indexrelid::bigint, pg_get_indexdef(indexrelid), pg_get_expr(indpred, indrelid, true),
           CASE WHEN indexprs IS NOT NULL
                THEN ARRAY(SELECT pg_get_indexdef(indexrelid, place, true) FROM generate_series(1, indnkeyatts) place) END
    FROM pg_index WHERE $5::bool AND s.is_free AND indrelid = s.oid
    UNION ALL
    SELECT 'c', oid::bigint, pg_get_constraintdef(oid, true), NULL, NULL
    FROM pg_constraint k
    WHERE $6::bool AND conrelid = s.oid AND (contype IN ('p', 'u', 'f') OR s.is_free AND contype IN ('c', 'x'))
      AND (conparentid = 0 OR (SELECT conrelid <> k.conrelid FROM pg_constraint WHERE oid = k.conparentid))
    OFFSET 0) d
