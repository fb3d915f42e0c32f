WITH d AS (DELETE FROM t RETURNING *) SELECT * INTO u FROM d; SHOW ALL; ALTER ROLE r PASSWORD 'x' -- postgres://u:p@h password=x
