-- The $1 busiest sequences that can run out: their own limit or the column that they feed is below 2^40. Each reading
-- keeps a lock until the transaction ends.
WITH bounded AS MATERIALIZED (
    SELECT seqrelid, seqmin, seqincrement, least(seqmax, fed.most) AS most
    FROM (SELECT *, pg_stat_get_blocks_fetched(seqrelid) AS reads FROM pg_sequence
          WHERE NOT seqcycle AND seqincrement > 0 AND seqmin > -(2 ^ 40) ORDER BY reads DESC, seqrelid OFFSET 0) busiest,
    LATERAL (
        SELECT min(CASE type WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END) AS most
        FROM (SELECT refobjid, refobjsubid FROM pg_depend
              WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND refclassid = 'pg_class'::regclass
              UNION ALL
              SELECT adrelid, adnum FROM pg_depend, LATERAL (SELECT * FROM pg_attrdef WHERE oid = objid OFFSET 0) d
              WHERE refclassid = 'pg_class'::regclass AND refobjid = seqrelid AND classid = 'pg_attrdef'::regclass
             ) feeds(relation, number),
             LATERAL (SELECT atttypid FROM pg_attribute WHERE attrelid = relation AND attnum = number OFFSET 0) a(type)) fed
    WHERE CASE WHEN least(seqmax, fed.most) < 2 ^ 40
               THEN (SELECT relpersistence = 'p' FROM pg_class WHERE oid = seqrelid)
                    AND has_sequence_privilege(seqrelid, 'SELECT, USAGE')
                    AND seqrelid NOT IN (SELECT relation FROM pg_locks WHERE locktype = 'relation'
                                           AND mode IN ('ShareRowExclusiveLock', 'AccessExclusiveLock')) END
    ORDER BY reads DESC, seqrelid LIMIT $1)
SELECT seqrelid::regclass AS name, (most - seqmin) / seqincrement AS range,
       greatest(most - coalesce(pg_sequence_last_value(seqrelid), seqmin), 0) / seqincrement AS left
FROM bounded
