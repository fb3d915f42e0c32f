-- $1: words in lower case. Comments count: many frameworks name the route or the job in one.
SELECT DISTINCT queryid
FROM :"schema".pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND queryid IS NOT NULL
  AND EXISTS (SELECT FROM unnest($1::text[]) word WHERE strpos(lower(query), word) > 0)
