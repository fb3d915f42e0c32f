SELECT queryid, NOT :"top" AS is_nested, 1000 * sum(:"exec_user_time" + :"exec_system_time") AS cpu_ms,
       sum(:"exec_reads") AS disk_bytes
FROM :"schema".pg_stat_kcache(), (SELECT true AS yes) absent
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
GROUP BY 1, 2
