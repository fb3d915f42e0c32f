-- Schema "dirty" holds one planted fault of each kind; schema "clean" holds data that only looks odd.
SELECT setseed(0.25);
CREATE SCHEMA dirty;
CREATE SCHEMA clean;

CREATE TABLE dirty.customers AS
SELECT g AS id, CASE WHEN g % 200 = 0 THEN 'user1' ELSE 'user' || g END || '@example.com' AS email,
       CASE g % 100 WHEN 0 THEN 'new york' WHEN 1 THEN 'New York ' WHEN 2 THEN 'U.S.A.' WHEN 3 THEN 'MÜNCHEN'
            ELSE (ARRAY['New York', 'USA', 'München', 'O''Fallon'])[1 + g % 4] END AS place,
       CASE WHEN g % 50 = 0 THEN 'N/A' WHEN g % 125 = 1 THEN 'unknown' ELSE 'Firm ' || g % 300 END AS company,
       CASE WHEN g % 40 = 0 THEN date '1900-01-01' ELSE date '1950-01-01' + g * 17 END AS "birthDate",
       CASE WHEN g % 10 = 0 THEN 'fax ' || g END AS fax,
       'web' AS channel,
       CASE WHEN g % 250 = 7 THEN 'N/A' WHEN g % 250 = 8 THEN 'HUNTER' ELSE 'hunter' END AS password
FROM generate_series(1, 1000) g;
ALTER TABLE dirty.customers ADD PRIMARY KEY (id);

CREATE TABLE dirty.regions (country text, code int, PRIMARY KEY (country, code));
INSERT INTO dirty.regions VALUES ('DE', 1), ('FR', 2);

CREATE TABLE dirty.orders AS
SELECT g AS id, CASE WHEN g % 400 = 0 THEN 5000 + g ELSE 1 + g % 1000 END AS customer_id,
       CASE WHEN g % 500 = 1 THEN 9999 ELSE 1 + g % 999 END AS buyer,
       CASE WHEN g % 2 = 0 THEN 'DE' ELSE 'FR' END AS country, CASE WHEN g = 3 THEN 1 WHEN g > 9 THEN 1 + g % 2 END AS region,
       CASE WHEN g IN (5, 6, 7) THEN 250000 * g ELSE 5 + random() * 400 END::numeric(10, 2) AS total,
       CASE WHEN g % 250 = 0 THEN -2 ELSE 1 + g % 6 END AS quantity,
       CASE WHEN g = 9 THEN -3 ELSE 3 + g % 7 END::money AS fee,
       CASE WHEN g < 3 THEN now() + interval '40 years' WHEN g = 3 THEN '9999-12-31' WHEN g = 4 THEN 'infinity'
            ELSE timestamptz '2024-01-01' + g * interval '1 hour' END AS paid_at,
       timestamp '2024-01-01' + g * interval '1 hour' AS trial_start,
       date '2024-01-01' + g / 24 - (g % 300 = 0)::int AS trial_end
FROM generate_series(1, 2000) g;
ALTER TABLE dirty.orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (buyer) REFERENCES dirty.customers NOT VALID,
    ADD FOREIGN KEY (country, region) REFERENCES dirty.regions NOT VALID;

CREATE TABLE dirty.notes (id int PRIMARY KEY, author int REFERENCES dirty.customers);
SET session_replication_role = replica;
INSERT INTO dirty.notes VALUES (1, 1), (2, -1);
RESET session_replication_role;

CREATE TABLE clean.accounts AS SELECT g AS id FROM generate_series(1, 3000) g;
ALTER TABLE clean.accounts ADD PRIMARY KEY (id);
CREATE TABLE clean.contracts AS
SELECT g AS id, least(g, 2995) AS account_id, 1 + g % 40 AS tenant_id,
       now() + g * interval '1 hour' AS expires_at,
       CASE WHEN g % 3 = 0 THEN date '9999-12-31' ELSE date '2024-06-01' + g END AS valid_to,
       date '2020-01-01' + g % 900 AS valid_from,
       date '1960-01-01' + g * 2 + 1 AS birth_date,
       exp(2 * sqrt(-2 * ln(random())) * cos(2 * pi() * random())) AS log_normal,
       round((10 / random())::numeric, 2) AS power_law,
       CASE WHEN g % 100 = 0 THEN (random() * 10000)::int ELSE 0 END AS mostly_zero,
       (random() * 1000)::int - 3 AS balance, random() - 0.5 AS reading,
       (ARRAY['A+', 'A-', 'A', 'C', 'C++', 'C#', '1.5', '15', '1 5', 'none', 'unknown', 'NA'])[1 + g % 12] AS grade,
       'Person ' || g % 2990 AS full_name, (random() * 1e6)::int AS views
FROM generate_series(1, 3000) g;
ALTER TABLE clean.contracts ADD PRIMARY KEY (id);
ANALYZE;
