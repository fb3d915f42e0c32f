SELECT pid, command, relid::regclass AS relation, phase, round(100.0 * done / nullif(total, 0), 1) AS done_pct
FROM (SELECT pid, datname, 'VACUUM', relid, phase,
             CASE phase WHEN 'vacuuming heap' THEN heap_blks_vacuumed ELSE heap_blks_scanned END, heap_blks_total
      FROM pg_stat_progress_vacuum
      UNION ALL
      SELECT pid, datname, command, relid, phase, CASE WHEN tuples_total > 0 THEN tuples_done ELSE blocks_done END,
             CASE WHEN tuples_total > 0 THEN tuples_total ELSE blocks_total END
      FROM pg_stat_progress_create_index
      UNION ALL
      SELECT pid, datname, command, relid, phase, heap_blks_scanned, heap_blks_total FROM pg_stat_progress_cluster
     ) p(pid, datname, command, relid, phase, done, total)
WHERE datname = current_database()
ORDER BY pid
