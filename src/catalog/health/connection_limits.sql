-- Without pg_monitor the type of a backend is hidden, but only clients have both a role and a database.
WITH clients AS (
    SELECT datid, usesysid, state = 'idle' AS is_idle FROM pg_stat_activity
    WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND coalesce(backend_type = 'client backend', true))
SELECT 'max_connections' AS object, 'the server' AS setting, count(*) AS used, count(*) FILTER (WHERE is_idle) AS idle,
       current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
           - coalesce(current_setting('reserved_connections', true)::int, 0) AS allowed
FROM clients
UNION ALL
SELECT quote_ident(datname), 'the database''s CONNECTION LIMIT', count(*), count(*) FILTER (WHERE is_idle), datconnlimit
FROM clients JOIN pg_database d ON d.oid = datid
WHERE datname = current_database() AND datconnlimit > 0 GROUP BY datname, datconnlimit
UNION ALL
-- A role with one or two connections is meant to use them all, and pgsounder's own pool is no finding.
SELECT quote_ident(rolname), 'the role''s CONNECTION LIMIT', count(*), count(*) FILTER (WHERE is_idle), rolconnlimit
FROM clients JOIN pg_roles r ON r.oid = usesysid
WHERE rolconnlimit > 2 AND NOT rolsuper AND rolname <> session_user GROUP BY rolname, rolconnlimit
