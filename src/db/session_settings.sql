-- $1: for this transaction only; otherwise for the session.
-- A stricter timeout of the role or the server holds. Zero means none.
-- It runs before search_path is pinned, so every name is qualified.
SELECT pg_catalog.pg_backend_pid() AS backend,
       pg_catalog.set_config('default_transaction_read_only', 'on', $1),
       pg_catalog.set_config('statement_timeout',
                             CASE WHEN theirs.statement OPERATOR(pg_catalog.=) '0'
                                       OR theirs.statement::interval OPERATOR(pg_catalog.>) $2::text::interval
                                  THEN $2 ELSE theirs.statement END, $1),
       pg_catalog.set_config('idle_in_transaction_session_timeout', $2, $1),
       pg_catalog.set_config('lock_timeout',
                             CASE WHEN theirs.lock OPERATOR(pg_catalog.=) '0'
                                       OR theirs.lock::interval OPERATOR(pg_catalog.>) $3::text::interval
                                  THEN $3 ELSE theirs.lock END, $1),
       pg_catalog.set_config('client_encoding', $4, $1),
       pg_catalog.set_config('standard_conforming_strings', 'on', $1),
       pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', $1),
       pg_catalog.set_config('DateStyle', 'ISO', $1),
       pg_catalog.set_config('IntervalStyle', 'postgres', $1),
       pg_catalog.set_config('extra_float_digits', '1', $1),
       pg_catalog.set_config('bytea_output', 'hex', $1),
       pg_catalog.set_config('jit', 'off', $1),
       -- A scan would otherwise start where the last one stopped, and the pages of one query would skip rows.
       pg_catalog.set_config('synchronize_seqscans', 'off', $1),
       -- Stops a statement whose client was killed. PostgreSQL 14 and later; not every system supports it.
       CASE WHEN pg_catalog.current_setting('client_connection_check_interval', true) IS NOT NULL
                 AND pg_catalog.strpos(pg_catalog.version(), 'linux')::boolean
            THEN pg_catalog.set_config('client_connection_check_interval', '500', $1) END
FROM (SELECT pg_catalog.current_setting('statement_timeout'),
             pg_catalog.current_setting('lock_timeout') OFFSET 0) theirs(statement, lock)
