SELECT oid, relkind, relname, relnamespace::regnamespace AS schema FROM asked
