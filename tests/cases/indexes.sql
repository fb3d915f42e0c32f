-- Tables for the index advisor: one column for each kind of index, and no index but the keys.
SELECT setseed(0.2);

CREATE TABLE jobs (
    id bigint PRIMARY KEY, email varchar(80), code text COLLATE ucs_basic, status varchar(20), kind text,
    created timestamptz, day date, doc jsonb, tags text[], body text, is_urgent bool, done_at timestamptz,
    owner int, team int, api_token text, price numeric(10, 2));
INSERT INTO jobs
SELECT n, 'User' || md5(n::text) || '@example.org', md5(n::text),
       CASE WHEN n % 200 = 0 THEN 'pending' WHEN n % 97 = 0 THEN 'failed' ELSE 'done' END, 'k' || n % 8,
       now() - (30000 - n) * interval '30 min', date '2024-01-01' + (random() * 1000)::int,
       jsonb_build_object('user', (random() * 3000)::int, 'type', 't' || n % 5, 'ref', md5(n::text)),
       ARRAY['t' || (random() * 1000)::int, 'u' || (random() * 50)::int],
       'word' || (random() * 2000)::int || ' other' || (random() * 300)::int || ' quick fox',
       n % 100 = 0, CASE WHEN n % 100 <> 0 THEN now() END, owner, owner / 2,
       CASE WHEN n % 100 = 0 THEN 'rare-secret' ELSE 'common-secret' END, random() * 1000
FROM (SELECT n, (random() * 3000)::int FROM generate_series(1, 30000) n) numbered(n, owner);

CREATE TABLE owners (id int PRIMARY KEY, name text, city int);
INSERT INTO owners SELECT n, md5(n::text), n % 300 FROM generate_series(0, 3000) n;
CREATE INDEX owners_by_city ON owners (city);

CREATE SCHEMA "Old Data";
CREATE TABLE readings (at date NOT NULL, sensor int, value int) PARTITION BY RANGE (at);
CREATE TABLE "Old Data".readings_2023 PARTITION OF readings FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
CREATE TABLE readings_2024 PARTITION OF readings FOR VALUES FROM ('2024-01-01') TO ('2025-01-01') PARTITION BY HASH (sensor);
CREATE TABLE readings_2024_a PARTITION OF readings_2024 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE readings_2024_b PARTITION OF readings_2024 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO readings SELECT date '2023-01-01' + n % 700, n % 1000, random() * 20000 FROM generate_series(1, 30000) n;

-- The name that an index on "Ref; No" would get is too long, and once cut it is taken.
CREATE TABLE "Old Data"."注文の明細と、とても長い名前の""表""です" AS
SELECT n AS "Ref; No", n % 7 AS "order", md5(n::text) AS note FROM generate_series(1, 10000) n;
CREATE TABLE "Old Data"."注文の明細と、とても長い名前の""表""です_Ref_idx" ();

-- Stored in the order of `at`, and spread over 11 MB.
CREATE TABLE ticks WITH (fillfactor = 10) AS
SELECT timestamp '2024-01-01' + n * interval '1 min' AS at, n AS value FROM generate_series(1, 26000) n;

CREATE TABLE tiny AS SELECT n AS id FROM generate_series(1, 50) n;
CREATE TABLE audit AS SELECT n AS actor, md5(n::text) AS what FROM generate_series(1, 5000) n;
CREATE MATERIALIZED VIEW owner_totals AS SELECT id, owner, price FROM jobs;
CREATE VIEW open_jobs AS SELECT id, team AS crew FROM jobs;

CREATE FUNCTION team_load(crew int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    total bigint;
    job record;
    started timestamp with time zone;
BEGIN
    FOR job IN SELECT id FROM jobs WHERE team = crew LOOP
        PERFORM 1 FROM readings WHERE value = job.id;
    END LOOP;
    SELECT count(*) INTO STRICT total FROM tiny WHERE id = crew;
    RETURN total;
END $$;

CREATE ROLE reader LOGIN IN ROLE pg_monitor;
GRANT USAGE ON SCHEMA "Old Data" TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA public, "Old Data" TO reader;
CREATE TABLE forbidden (id int);
CREATE EXTENSION pg_stat_statements;
VACUUM ANALYZE;
