-- $4: of each index too; $5: measure none if there are more relations than this, unless it is 0.
, stored AS NOT MATERIALIZED (SELECT oid FROM scope s WHERE (SELECT relkind IN ('r', 'm') FROM pg_class WHERE oid = s.oid))
SELECT s.oid AS relation, pg_relation_size(s.oid) AS heap_bytes, pg_total_relation_size(s.oid) AS size_bytes,
       CASE WHEN $4::bool THEN ARRAY(SELECT indexrelid || ' ' || pg_relation_size(indexrelid)
                                     FROM pg_index WHERE indrelid = s.oid) END AS indexes
FROM stored s
WHERE s.oid NOT IN (SELECT oid FROM locked) AND ($5::bigint = 0 OR NOT EXISTS (SELECT FROM stored OFFSET $5::bigint))
