-- `kind` is a HolderKind. A snapshot matters in its own database only; a transaction id matters in all of them, and
-- wins a tie, since it is what the others' snapshots are waiting for.
SELECT kind, name, pid, state, transactions, extract(epoch FROM now() - since) AS held_s
FROM (SELECT 1, usename::text, pid, state, xact_start, age(backend_xid) >= coalesce(age(backend_xmin), 0),
             greatest(age(backend_xid), CASE WHEN datname = current_database() THEN age(backend_xmin) END)
      FROM pg_stat_activity
      WHERE datid IS NOT NULL AND usename IS NOT NULL AND pid <> pg_backend_pid()
        AND backend_type IS DISTINCT FROM 'parallel worker' AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
      UNION ALL
      SELECT 2, gid, NULL, NULL, prepared, true, age(transaction) FROM pg_prepared_xacts
      UNION ALL
      SELECT 3, slot_name::text, NULL, NULL, NULL, false, age(xmin) FROM pg_replication_slots
      UNION ALL
      SELECT 4, application_name, pid, NULL, NULL, false, age(backend_xmin) FROM pg_stat_replication
     ) h(kind, name, pid, state, since, is_writer, transactions)
WHERE transactions > 0
ORDER BY transactions DESC, is_writer IS TRUE DESC, since
LIMIT 1
