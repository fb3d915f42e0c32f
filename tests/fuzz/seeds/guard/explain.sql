EXPLAIN (ANALYZE, FORMAT JSON) SELECT current_setting('primary_conninfo') FROM pg_authid FOR UPDATE
