-- A star schema of ticket sales, with primary keys and no other index. The data is the same on every run.
SELECT setseed(0.5);

CREATE TABLE days AS
SELECT n AS day_id, date '2021-01-01' + n AS day, extract(year FROM date '2021-01-01' + n)::int AS year,
       extract(month FROM date '2021-01-01' + n)::int AS month, n % 7 IN (1, 2) AS is_weekend
FROM generate_series(0, 1460) n;

CREATE TABLE venues AS
SELECT n AS venue_id, 'Venue ' || n AS name, 'City ' || n % 120 AS city, 'Region ' || n % 12 AS region,
       200 + n * 37 % 20000 AS seats
FROM generate_series(1, 600) n;

CREATE TABLE shows AS
SELECT n AS show_id, md5(n::text) AS title, 'Genre ' || floor(40 * random() ^ 2) AS genre,
       1 + floor(random() * 2500)::int AS artist_id, round((15 + random() * 120)::numeric, 2) AS list_price,
       repeat(md5(random()::text), 2) AS blurb
FROM generate_series(1, 20000) n;

CREATE TABLE buyers AS
SELECT n AS buyer_id, 'buyer' || n || '@example.org' AS email, 'City ' || floor(random() * 120) AS city,
       CASE WHEN n % 100 = 0 THEN 'gold' WHEN n % 10 = 0 THEN 'silver' ELSE 'basic' END AS tier,
       date '2018-01-01' + floor(random() * 2500)::int AS joined, md5(random()::text) AS address
FROM generate_series(1, 50000) n;

CREATE TABLE sales AS
SELECT n::bigint AS sale_id, (n::bigint * 1461 / 500001)::int AS day_id, 1 + floor(random() * 600)::int AS venue_id,
       1 + floor(random() * 20000)::int AS show_id, 1 + floor(random() * 50000)::int AS buyer_id,
       1 + floor(6 * random() ^ 2)::int AS tickets, round((15 + random() * 500)::numeric, 2) AS amount,
       CASE WHEN n % 150 = 0 THEN 'phone' WHEN n % 5 = 0 THEN 'door' ELSE 'web' END AS channel,
       md5(n::text) AS reference
FROM generate_series(1, 500000) n;

CREATE TABLE refunds AS
SELECT n AS refund_id, (n * 12 + floor(random() * 12))::bigint AS sale_id, 'Reason ' || floor(30 * random() ^ 3) AS reason,
       round((random() * 200)::numeric, 2) AS amount, md5(random()::text) AS remark
FROM generate_series(1, 40000) n;

ALTER TABLE days ADD PRIMARY KEY (day_id);
ALTER TABLE venues ADD PRIMARY KEY (venue_id);
ALTER TABLE shows ADD PRIMARY KEY (show_id);
ALTER TABLE buyers ADD PRIMARY KEY (buyer_id);
ALTER TABLE sales ADD PRIMARY KEY (sale_id);
ALTER TABLE refunds ADD PRIMARY KEY (refund_id);
VACUUM ANALYZE;
