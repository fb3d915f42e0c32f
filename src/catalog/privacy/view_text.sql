SELECT pg_get_viewdef($1::oid) AS definition
