-- Whether the database's own collation orders UTF-8 by its bytes. datlocprovider came in PostgreSQL 15.
SELECT extract(epoch FROM now()) AS now,
       current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII') AS has_same_bytes,
       datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c' AS orders_by_bytes
FROM pg_database d
WHERE datname = current_database()
