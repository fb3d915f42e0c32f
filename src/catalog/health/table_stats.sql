-- $1: relations; $2: the least size at which the width of a row is worth looking up. Takes no lock on them.
-- A setting in a subquery is read once, and not for each table.
SELECT s.oid, pg_stat_get_live_tuples(s.oid) AS counted_rows, pg_stat_get_dead_tuples(s.oid) AS dead_rows,
       pg_stat_get_tuples_inserted(s.oid) AS inserted_rows, pg_stat_get_tuples_updated(s.oid) AS updated_rows,
       pg_stat_get_tuples_hot_updated(s.oid) AS hot_updated_rows, c.relreplident = 'f' AS has_full_identity,
       toast.relpages * (SELECT current_setting('block_size')::bigint) AS toast_bytes,
       greatest(toast.reltuples, pg_stat_get_live_tuples(toast.oid)) + pg_stat_get_dead_tuples(toast.oid) AS toast_chunks,
       pg_stat_get_tuples_deleted(s.oid) AS deleted_rows, pg_stat_get_mod_since_analyze(s.oid) AS changed_rows,
       pg_stat_get_numscans(s.oid) AS seq_scans, pg_stat_get_tuples_returned(s.oid) AS seq_rows,
       CASE WHEN c.relhasindex THEN (SELECT coalesce(sum(pg_stat_get_numscans(indexrelid)::float8), 0)
                                     FROM pg_index WHERE indrelid = s.oid) ELSE 0 END AS index_scans,
       date_trunc('second', c.vacuumed) AS last_vacuum, date_part('epoch', now() - c.vacuumed) AS vacuum_age_s,
       date_trunc('second', c.analyzed) AS last_analyze, date_part('epoch', now() - c.analyzed) AS analyze_age_s,
       greatest(c.reltuples, 0)::float8 AS recorded_rows, c.bytes AS recorded_bytes,
       coalesce((c.options ->> 'autovacuum_enabled')::bool, true) AS has_autovacuum,
       coalesce((c.options ->> 'fillfactor')::float8, 100) AS fillfactor,
       coalesce((c.options ->> 'autovacuum_vacuum_threshold')::float8,
                (SELECT current_setting('autovacuum_vacuum_threshold')::float8))
           + greatest(c.reltuples, 0) * coalesce((c.options ->> 'autovacuum_vacuum_scale_factor')::float8,
                                                 (SELECT current_setting('autovacuum_vacuum_scale_factor')::float8))
           AS vacuum_trigger,
       s.oid IN (SELECT objid FROM pg_depend
                 WHERE refclassid = 'pg_extension'::regclass AND classid = 'pg_class'::regclass AND deptype = 'e')
           AS is_of_extension,
       -- A reset forgets the time of ANALYZE but not its results, which only a role that may read the table sees.
       CASE WHEN c.analyzed IS NOT NULL THEN true
            WHEN c.relkind = 'p' AND (c.reltuples > 0 OR current_setting('server_version_num')::int < 140000) THEN true
            WHEN c.reltuples <= 0 THEN false
            WHEN c.is_hidden THEN true
            ELSE EXISTS (SELECT FROM pg_stats WHERE tablename = c.relname
                           AND schemaname = (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) OFFSET 0)
       END AS has_statistics, c.is_hidden,
       CASE WHEN c.bytes >= $2::bigint THEN (
           SELECT sum((1 - null_frac) * avg_width) FROM pg_stats
           WHERE schemaname = (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) AND tablename = c.relname
             AND NOT inherited
           HAVING count(*) = (SELECT count(*) FROM pg_attribute
                              WHERE attrelid = s.oid AND attnum > 0 AND NOT attisdropped)) END AS row_width
FROM (SELECT unnest((SELECT $1::oid[])) AS oid ORDER BY 1) s,
LATERAL (SELECT relname, relnamespace, relkind, reltuples, reltoastrelid, relreplident, relhasindex,
                greatest(pg_stat_get_last_vacuum_time(oid), pg_stat_get_last_autovacuum_time(oid)) AS vacuumed,
                greatest(pg_stat_get_last_analyze_time(oid), pg_stat_get_last_autoanalyze_time(oid)) AS analyzed,
                greatest(relpages, 0) * (SELECT current_setting('block_size')::bigint) AS bytes,
                relrowsecurity AND row_security_active(oid) OR NOT has_table_privilege(oid, 'SELECT') AS is_hidden,
                CASE WHEN reloptions IS NOT NULL
                     THEN (SELECT jsonb_object_agg(option_name, option_value) FROM pg_options_to_table(reloptions))
                END AS options
         FROM pg_class WHERE oid = s.oid AND relkind IN ('r', 'm', 'p') OFFSET 0) c
LEFT JOIN LATERAL (SELECT oid, relpages, reltuples FROM pg_class
                   WHERE c.reltoastrelid <> 0 AND oid = c.reltoastrelid AND relpages > 0 OFFSET 0) toast ON true
ORDER BY s.oid
