-- $1 matches pgsounder's own statements. A replication connection is always active, even with nothing to send.
SELECT coalesce(wait_event_type || ':' || wait_event, 'CPU') AS wait_event, query
FROM pg_stat_activity
WHERE datname = current_database() AND state = 'active' AND backend_type <> 'walsender' AND pid <> pg_backend_pid()
  AND application_name <> 'pgsounder' AND query NOT LIKE $1
