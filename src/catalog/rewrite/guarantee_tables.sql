-- $1: relations. A view or a policy is stored as a tree, whose text shows the functions that it calls and the clauses
-- that may pick other rows at each reading.
-- OFFSET 0 keeps each look-up on its index: the planner cannot estimate the recursion, and would read whole catalogs.
WITH RECURSIVE reached(root, oid, kind) AS (
    SELECT oid, oid, relkind FROM pg_class WHERE oid = ANY ($1::oid[])
    UNION
    SELECT r.root, d.refobjid, (SELECT relkind FROM pg_class WHERE oid = d.refobjid)
    FROM reached r,
         LATERAL (SELECT oid FROM pg_rewrite WHERE ev_class = r.oid OFFSET 0) w,
         LATERAL (SELECT refobjid FROM pg_depend
                  WHERE classid = 'pg_rewrite'::regclass AND objid = w.oid AND refclassid = 'pg_class'::regclass OFFSET 0) d
    WHERE r.kind = 'v'
), trees(root, tree) AS (
    SELECT r.root, t.tree
    FROM reached r,
         LATERAL (SELECT ev_action::text FROM pg_rewrite WHERE ev_class = r.oid AND r.kind = 'v'
                  UNION ALL
                  SELECT polqual::text FROM pg_policy WHERE polrelid = r.oid OFFSET 0) t(tree)
)
SELECT c.oid, c.relkind <> 'v' AS is_table, c.relrowsecurity,
       greatest(c.reltuples, (SELECT sum((SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = t.relid))
                              FROM pg_partition_tree(c.oid) t WHERE t.isleaf AND c.relkind = 'p')) AS rows,
       -- Constraints bind neither heirs nor the rows of a foreign table.
       CASE c.relkind
           WHEN 'r' THEN NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)
           WHEN 'm' THEN true
           WHEN 'p' THEN NOT EXISTS (SELECT FROM pg_partition_tree(c.oid) t
                                     WHERE (SELECT relkind = 'f' FROM pg_class WHERE oid = t.relid))
           ELSE false
       END AS is_constrained,
       NOT EXISTS (SELECT FROM reached r WHERE r.root = c.oid AND r.kind = 'f')
       AND NOT EXISTS (
           SELECT FROM trees t
           WHERE t.root = c.oid
             AND (t.tree ~ ':(limitCount|limitOffset|tablesample) \{|:(hasDistinctOn|hasWindowFuncs) true'
                  OR EXISTS (SELECT FROM regexp_matches(t.tree, ':(?:funcid|opfuncid) (\d+)', 'g') m
                             JOIN pg_proc p ON p.oid = m[1]::oid WHERE p.provolatile = 'v'))) AS is_repeatable,
       c.relkind = 'v' AND EXISTS (
           SELECT FROM trees t
           WHERE t.root = c.oid
             AND (t.tree ~ '\{COERCEVIAIO|:funcformat 1 |:subLinkType 4 '
                  OR EXISTS (SELECT FROM regexp_matches(t.tree, ':(?:funcid|opfuncid) (\d+)', 'g') m
                             JOIN pg_proc p ON p.oid = m[1]::oid
                             WHERE p.pronamespace <> 'pg_catalog'::regnamespace
                                OR p.proname ~ '(div|mod)$|^to_(date|number|timestamp)$'))) AS may_fail
FROM pg_class c
WHERE c.oid = ANY ($1::oid[]) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
