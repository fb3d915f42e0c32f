-- A concurrent build is invalid until it ends. pg_locks names its table even to a role without pg_monitor.
SELECT DISTINCT relation FROM pg_locks JOIN pg_stat_progress_create_index USING (pid)
WHERE locktype = 'relation' AND datname = current_database()
