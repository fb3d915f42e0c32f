-- From PostgreSQL 15, stats_reset is NULL until someone resets the counters. They outlive a clean restart.
SELECT date_trunc('second', since) AS since, extract(epoch FROM now() - since) AS age_s,
       stats_reset IS NOT NULL AS was_reset, pg_is_in_recovery() AS is_standby,
       current_setting('track_counts')::bool AS is_counting, current_setting('autovacuum')::bool AS has_autovacuum,
       current_setting('block_size') AS block_bytes,
       (SELECT count(*) FROM pg_stat_replication JOIN pg_stat_activity USING (pid) WHERE datid IS NULL) AS standbys
FROM pg_stat_database, coalesce(stats_reset, pg_postmaster_start_time()) since
WHERE datname = current_database()
