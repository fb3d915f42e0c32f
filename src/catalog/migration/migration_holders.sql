-- The oldest transaction first, with its strongest lock. What the sessions run is left out: it may hold data.
SELECT l.relation, l.pid, l.mode, l.granted, a.state,
       extract(epoch FROM clock_timestamp() - a.xact_start) * 1000 AS transaction_ms
FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
WHERE l.locktype = 'relation' AND l.pid IS DISTINCT FROM pg_backend_pid()
  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
ORDER BY a.xact_start, l.pid, l.mode = 'AccessExclusiveLock' DESC, l.mode = 'AccessShareLock'
