SELECT dealloc, date_trunc('second', stats_reset) AS since, extract(epoch FROM now() - stats_reset) AS age_s
FROM :"schema".pg_stat_statements_info()
