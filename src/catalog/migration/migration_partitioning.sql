-- A key that is an expression is NULL.
SELECT partrelid, partdefid,
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = partrelid AND attnum = number)
             FROM unnest(partattrs::int2[]) number) AS keys
FROM pg_partitioned_table
