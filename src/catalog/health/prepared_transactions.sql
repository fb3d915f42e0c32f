SELECT gid, owner, extract(epoch FROM now() - prepared) AS age_s
FROM pg_prepared_xacts WHERE database = current_database()
