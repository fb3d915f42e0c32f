-- The least-privilege role that pgsounder uses in the demo: it reads the shop and the statistics, and nothing else.
-- `pgsounder grants` prints the same for any database.
\set ON_ERROR_STOP on
SELECT 'CREATE ROLE sounder LOGIN CONNECTION LIMIT 20'
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'sounder') \gexec
SET client_min_messages = warning;
GRANT pg_monitor TO sounder;
GRANT USAGE ON SCHEMA shop TO sounder;
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO sounder;
ALTER ROLE sounder SET default_transaction_read_only = on;
ALTER ROLE sounder SET statement_timeout = '30s';

-- For explain_function. PostgreSQL 15 and later can grant a setting.
SELECT 'GRANT SET ON PARAMETER auto_explain.log_min_duration, auto_explain.log_nested_statements, '
       'auto_explain.log_analyze, auto_explain.log_timing, auto_explain.log_buffers, auto_explain.log_format, '
       'auto_explain.log_level, auto_explain.log_verbose, auto_explain.log_parameter_max_length, '
       'auto_explain.sample_rate, track_functions, pg_stat_statements.track TO sounder'
WHERE current_setting('server_version_num')::int >= 150000 \gexec
