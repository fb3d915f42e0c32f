-- $1 matches pgsounder's own statements, whichever process sent them.
SELECT sum(calls) AS transactions FROM :"schema".pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND query LIKE $1
  AND query LIKE 'BEGIN %'
