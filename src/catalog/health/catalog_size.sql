-- A megabyte of pg_class is about a thousand tables with their indexes and sequences.
SELECT pg_relation_size('pg_class') >= 1 << 20 AS is_large
