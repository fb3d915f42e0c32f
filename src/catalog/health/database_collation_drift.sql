-- PostgreSQL 15 and later.
SELECT NULL AS name, datcollversion AS recorded, actual, NULL AS indexes
FROM pg_database, pg_database_collation_actual_version(oid) actual
WHERE datname = current_database() AND actual <> datcollversion
