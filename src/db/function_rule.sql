-- Fails, so that the statement queued behind it is skipped, if a name can reach a function with side effects.
-- $1: names before a parenthesis. $2: names after a dot. $3: allow_functions. $4: deny_functions.
-- Names match in every schema and with every overload, since only the server knows which one it will choose.
-- Parameters sit in subqueries and lookups behind OFFSET 0 so that the plan is generic and uses the indexes.
-- Objects with an oid under 16384 are built in.
WITH RECURSIVE reached(oid, named) AS (
    SELECT p.oid, p.proname
    FROM (SELECT unnest((SELECT $1::name[])), true UNION ALL SELECT unnest((SELECT $2::name[])), false) n(name, called),
         LATERAL (SELECT oid, proname FROM pg_proc
                  WHERE proname = n.name AND (n.called OR 1 BETWEEN pronargs - pronargdefaults AND pronargs)
                  OFFSET 0) p
    UNION
    SELECT callee.oid, r.named
    FROM reached r,
         LATERAL (SELECT p.oid, p.prokind, (SELECT lanpltrusted FROM pg_language WHERE oid = p.prolang) AS readable
                  FROM pg_proc p
                  WHERE p.oid = r.oid AND r.oid >= 16384 AND p.proname <> ALL ((SELECT $3::name[])::name[])
                  OFFSET 0) caller,
         LATERAL (SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn,
                                      aggmfinalfn]::oid[])
                  FROM pg_aggregate WHERE aggfnoid = caller.oid
                  UNION ALL
                  -- Strings and comments are searched too: dynamic SQL is a string. Dollar quotes, and the
                  -- schema before a table's name, are taken out first.
                  SELECT p.oid
                  FROM (SELECT regexp_replace(pg_get_functiondef(caller.oid),
                                              '\$\w*\$|\m(from|join)\s+(\w+|"[^"]+")\.', ' ', 'gi')
                        WHERE caller.readable AND caller.prokind <> 'a' OFFSET 0) source(text),
                       LATERAL (SELECT lower(m[1] COLLATE "C"), true
                                FROM regexp_matches(source.text, '([\w$]+)"?\s*(?:\(|/\*|--)', 'g') m
                                UNION
                                SELECT m[1], true FROM regexp_matches(source.text, '"([^"]+)(?="\s*[(/-])', 'g') m
                                UNION
                                SELECT lower(m[1] COLLATE "C"), false
                                FROM regexp_matches(source.text, '(?:\.|\*/)\s*"?([\w$]+)', 'g') m) n(name, called),
                       LATERAL (SELECT oid FROM pg_proc
                                WHERE proname = n.name::name
                                  AND (n.called OR 1 BETWEEN pronargs - pronargdefaults AND pronargs)
                                OFFSET 0) p) callee(oid)
)
SELECT ('<<pgsounder denied ' || p.proname || '()'
        || CASE WHEN p.proname <> r.named THEN ', which ' || r.named || '() calls,' ELSE '' END || '>>')::int
FROM reached r,
     LATERAL (SELECT p.proname, p.provolatile, p.prosecdef,
                     p.oid < 16384 OR NOT (SELECT lanpltrusted FROM pg_language WHERE oid = p.prolang) AS native
              FROM pg_proc p
              -- TABLESAMPLE methods are volatile, and cannot be called.
              WHERE p.oid = r.oid AND 'internal'::regtype <> ALL (p.proargtypes)
              OFFSET 0) p
WHERE p.proname = ANY ((SELECT $4::name[])::name[])
   OR p.proname <> ALL ((SELECT $3::name[])::name[])
      AND CASE WHEN NOT p.native THEN p.provolatile = 'v' AND p.prosecdef
               -- These use up a transaction id, or run SQL or read relations that are named in a string.
               WHEN p.provolatile <> 'v'
               THEN p.proname IN ('txid_current', 'pg_current_xact_id', 'connectby', 'xpath_table')
                    OR p.proname ~ '^((table|schema|database)_to_xml|crosstab)'
               ELSE p.proname <> ALL ('{random, random_normal, array_sample, array_shuffle, clock_timestamp, timeofday,
                   gen_random_uuid, uuidv4, uuidv7, uuid_generate_v1, uuid_generate_v1mc, uuid_generate_v4,
                   gen_random_bytes, current_query, pg_relation_size, pg_table_size, pg_indexes_size,
                   pg_total_relation_size, pg_database_size, pg_tablespace_size, pg_partition_tree,
                   pg_partition_ancestors, pg_blocking_pids, pg_safe_snapshot_blocking_pids, pg_lock_status,
                   pg_is_in_recovery, pg_is_wal_replay_paused, pg_get_wal_replay_pause_state, pg_current_wal_lsn,
                   pg_current_wal_flush_lsn, pg_current_wal_insert_lsn, pg_last_wal_receive_lsn,
                   pg_last_wal_replay_lsn, pg_last_xact_replay_timestamp, pg_sequence_last_value, pg_xact_status,
                   txid_status, pg_xact_commit_timestamp, pg_jit_available, pg_collation_actual_version,
                   pg_database_collation_actual_version, pg_notification_queue_usage}'::name[]) END
