\echo start
SELECT set_config('search_path', 'public', false);
COPY t FROM stdin;
1	'
\.
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
DO $$ BEGIN IF true THEN UPDATE p x SET id = 1 WHERE id > 2; END IF; END $$;
DELETE FROM p WHERE id = 1 \g
-- +goose Down
