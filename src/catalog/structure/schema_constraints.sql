-- $4: those that refer to the relations, in place of their own. A foreign key to a partitioned table has a copy for
-- each partition of its target: only that partition lists it.
-- $5: the reader has the columns of the relations asked for, so a constraint among those needs no names.
-- Nor is a target named that the reader has. $6: all of them in full; otherwise foreign keys, without the target's columns.
SELECT k.relation, k.oid, k.contype, k.conname, k.convalidated, k.conindid, k.confdeltype, k.is_inherited, k.other_oid,
       other.relkind, other.relname, other.relnamespace::regnamespace AS schema, k.has_names,
       CASE WHEN NOT k.has_names THEN k.conkey::text
            ELSE ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = number)
                       FROM (SELECT unnest(k.conkey)) key(number) WHERE number > 0)::text END AS columns,
       CASE WHEN NOT $6::bool THEN NULL
            WHEN NOT k.has_names OR k.contype <> 'f' THEN k.confkey::text
            ELSE ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = number)
                       FROM (SELECT unnest(k.confkey)) key(number))::text END AS target_columns
FROM (SELECT relation, oid, contype, conname, convalidated, conindid, confdeltype, conrelid, conkey, confrelid, confkey,
             conparentid <> 0 OR NOT conislocal AS is_inherited,
             CASE WHEN $4::bool THEN conrelid ELSE confrelid END AS other_oid,
             $4::bool OR contype = 'f' AND confrelid NOT IN (SELECT oid FROM scope) AS is_other_unread,
             $4::bool OR NOT $5::bool OR NOT is_asked
                 OR contype = 'f' AND confrelid NOT IN (SELECT oid FROM scope WHERE is_asked) AS has_names
      FROM (SELECT s.oid AS relation, s.is_asked, own.*
            FROM scope s, LATERAL (SELECT * FROM pg_constraint WHERE conrelid = s.oid OFFSET 0) own WHERE NOT $4::bool
            UNION ALL
            SELECT confrelid, confrelid IN (SELECT oid FROM scope WHERE is_asked), * FROM pg_constraint
            WHERE $4::bool AND (confrelid IN (SELECT oid FROM scope)) IS TRUE) found
      WHERE (contype = 'f' OR $6::bool AND contype IN ('p', 'u', 'c', 'x')) AND (is_asked OR contype = 'f' AND conparentid = 0)
        AND (conparentid = 0
             OR $4::bool = (SELECT conrelid = found.conrelid FROM pg_constraint WHERE oid = found.conparentid))
      OFFSET 0) k
LEFT JOIN LATERAL (SELECT relkind, relname, relnamespace FROM pg_class
                   WHERE k.is_other_unread AND oid = k.other_oid OFFSET 0) other ON true
