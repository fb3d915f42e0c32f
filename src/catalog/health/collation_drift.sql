-- Only collations that an index uses are looked up: there are hundreds.
WITH used AS MATERIALIZED (
    SELECT c.oid, format('%s.%I', c.collnamespace::regnamespace, c.collname) AS name, c.collversion AS recorded,
           array_agg(DISTINCT i.indexrelid::regclass::text) FILTER (WHERE r.relkind = 'i') AS indexes
    FROM pg_index i JOIN pg_class r ON r.oid = i.indexrelid, unnest(i.indcollation::oid[]) k(oid)
         JOIN pg_collation c USING (oid)
    WHERE c.collversion IS NOT NULL
    GROUP BY 1, 2, 3)
SELECT name, recorded, actual, indexes FROM used, pg_collation_actual_version(oid) actual WHERE actual <> recorded
