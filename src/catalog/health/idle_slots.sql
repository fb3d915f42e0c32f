-- A slot synchronized to a standby (PostgreSQL 17) is never active there.
SELECT slot_name, to_jsonb(s) ->> 'wal_status' = 'lost' AS is_lost,
       CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn
           AS retained_bytes
FROM pg_replication_slots s
WHERE NOT active AND NOT (pg_is_in_recovery() AND to_jsonb(s) @> '{"synced": true}')
