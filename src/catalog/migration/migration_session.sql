-- Runs with the caller's search_path, so every name is qualified.
SELECT pg_catalog.current_setting('server_version_num') AS version, current_user AS role,
       pg_catalog.current_setting('TimeZone') AS time_zone, pg_catalog.current_schemas(false) AS search_path,
       ARRAY(SELECT nspname FROM pg_catalog.pg_namespace) AS schemas
