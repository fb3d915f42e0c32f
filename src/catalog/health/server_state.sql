-- The checkpoint counters moved in PostgreSQL 17; :"checkpoints" is the view that has them.
SELECT quote_ident(d.datname) AS database, d.blks_hit * block AS hit_bytes, d.blks_read * block AS read_bytes,
       pg_size_bytes(current_setting('shared_buffers')) AS shared_buffers_bytes,
       pg_size_bytes(current_setting('max_wal_size')) AS max_wal_bytes,
       c.:"timed" AS timed_checkpoints, c.:"requested" AS requested_checkpoints, a.failed_count,
       CASE WHEN current_setting('archive_mode') <> 'off' AND a.last_failed_time > coalesce(a.last_archived_time, '-infinity')
            THEN a.last_failed_wal END AS failing_wal,
       quote_ident(w.datname) AS oldest_database, w.age, w.freeze_max_age,
       CASE WHEN w.datname = d.datname THEN (
           SELECT coalesce((SELECT oid FROM pg_class WHERE reltoastrelid = t.oid AND t.relkind = 't'), t.oid)::regclass
           FROM (SELECT oid, relkind FROM pg_class WHERE relkind IN ('r', 'm', 't')
                 ORDER BY greatest(age(relfrozenxid), mxid_age(relminmxid)) DESC LIMIT 1) t) END AS oldest_table
FROM pg_stat_database d, :"checkpoints" c, pg_stat_archiver a, CAST(current_setting('block_size') AS bigint) block,
     (SELECT datname, age(datfrozenxid), current_setting('autovacuum_freeze_max_age') AS freeze_max_age,
             datname = current_database() AS is_here
      FROM pg_database
      UNION ALL
      SELECT datname, mxid_age(datminmxid), current_setting('autovacuum_multixact_freeze_max_age'),
             datname = current_database()
      FROM pg_database
      ORDER BY 2 DESC, 4 DESC LIMIT 1) w
WHERE d.datname = current_database()
