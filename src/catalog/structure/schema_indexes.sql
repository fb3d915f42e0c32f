-- Each operator class comes as its name, after a 1 if it is the default and otherwise a 0.
SELECT s.oid AS relation, i.*, c.*
FROM scope s,
LATERAL (SELECT indexrelid AS oid, indisunique, indisprimary, indisvalid, indisreplident, indnkeyatts,
                indpred IS NOT NULL AS is_partial, indoption::int2[] AS options, indcollation::oid[] AS collations,
                ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = s.oid AND attnum = number)
                      FROM (SELECT unnest(indkey)) key(number)) AS columns,
                ARRAY(SELECT (SELECT jsonb_object_agg(oid, opcdefault::int::text || opcname) FROM pg_opclass)
                             ->> unnest(indclass)::text) AS opclasses,
                indisprimary OR indisexclusion OR indisunique
                    AND indexrelid IN (SELECT conindid FROM pg_constraint WHERE contype IN ('u', 'f')) AS backs_constraint,
                pg_stat_get_numscans(indexrelid) AS scans
         FROM pg_index WHERE indrelid = s.oid OFFSET 0) i,
LATERAL (SELECT relname, relkind = 'I' AS is_partitioned,
                (SELECT jsonb_object_agg(oid, amname) FROM pg_am) ->> relam::text AS method,
                CASE WHEN relispartition THEN (SELECT inhparent FROM pg_inherits WHERE inhrelid = i.oid) END AS parent,
                greatest(relpages, 0) * (SELECT current_setting('block_size')::bigint) AS size_bytes
         FROM pg_class WHERE oid = i.oid OFFSET 0) c
