-- The demo shop, with its faults planted. Run by a superuser in an empty database:
--     psql -v scale=0.1 -f shop.sql
-- Scale 1 is about 4.5 million rows. The data is the same on every run, with dates counted back from today.
\set ON_ERROR_STOP on
\if :{?scale}
\else
    \set scale 1
\endif
SELECT ceil(200000 * :scale)::int AS customers, ceil(20000 * :scale)::int AS products,
       ceil(1000000 * :scale)::int AS orders, ceil(300000 * :scale)::int AS reviews \gset

SET client_min_messages = warning;
SET maintenance_work_mem = '256MB';
SELECT setseed(0.42) AS seeded \gset

CREATE EXTENSION pg_stat_statements;
CREATE EXTENSION pg_trgm;
SELECT 'CREATE EXTENSION hypopg' FROM pg_available_extensions WHERE name = 'hypopg' \gexec
CREATE SCHEMA shop;

\echo '  customers and products'
CREATE TABLE shop.customers (
    id integer NOT NULL,
    email text NOT NULL,
    country text NOT NULL,
    password_hash text NOT NULL,
    created_at timestamptz NOT NULL);
INSERT INTO shop.customers
SELECT n, substr(md5('mail' || n), 1, 10) || '@example.' || (ARRAY['com', 'org', 'net'])[1 + n % 3],
       (ARRAY['US', 'DE', 'GB', 'FR', 'JP', 'BR', 'IN', 'CA'])[1 + floor(8 * random() ^ 2)],
       md5('secret' || n), current_date - 1095 + interval '365 days' * n / :customers
FROM generate_series(1, :customers) n;

CREATE TABLE shop.products (
    id integer NOT NULL,
    name text NOT NULL,
    category text NOT NULL,
    price numeric(10, 2) NOT NULL);
INSERT INTO shop.products
SELECT n, (ARRAY['Oak', 'Steel', 'Linen', 'Glass', 'Copper', 'Wool', 'Stone'])[1 + n % 7] || ' '
          || (ARRAY['lamp', 'chair', 'kettle', 'blanket', 'planter'])[1 + n % 5] || ' ' || n,
       (ARRAY['lighting', 'furniture', 'kitchen', 'bedroom', 'garden'])[1 + n % 5], 5 + n * 37 % 195 + 0.99
FROM generate_series(1, :products) n;

\echo '  orders'
-- Fault: autovacuum is off, and the abandoned carts deleted below stay behind as 20% dead rows.
CREATE TABLE shop.orders (
    id bigint NOT NULL,
    customer_id integer NOT NULL,
    status text NOT NULL,
    total numeric(10, 2) NOT NULL,
    created_at timestamptz NOT NULL,
    shipped_at timestamptz) WITH (autovacuum_enabled = false);
INSERT INTO shop.orders
SELECT n, 1 + floor(random() * :customers),
       CASE WHEN n > :orders THEN 'abandoned' WHEN n > :orders * 0.995 THEN 'pending'
            WHEN n % 40 = 0 THEN 'cancelled' ELSE 'shipped' END,
       20 + 400 * random() ^ 2, placed,
       CASE WHEN n <= :orders * 0.995 AND n % 40 <> 0 THEN placed + interval '1 day' END
FROM generate_series(1, :orders * 5 / 4) n,
     LATERAL (SELECT now() - interval '730 days' * (1 - least(n::float8 / :orders, 1) ^ 0.8)) t(placed);

\echo '  order items'
CREATE TABLE shop.order_items (
    id bigint NOT NULL,
    order_id bigint NOT NULL,
    product_id integer NOT NULL,
    quantity integer NOT NULL,
    unit_price numeric(10, 2) NOT NULL);
INSERT INTO shop.order_items
SELECT n, (n + 2) / 3, product, 1 + n % 4, 5 + product * 37 % 195 + 0.99
FROM (SELECT n, 1 + floor(random() * :products)::int FROM generate_series(1, :orders * 3) n) i(n, product);

\echo '  reviews'
CREATE TABLE shop.reviews (
    id integer NOT NULL,
    product_id integer NOT NULL,
    customer_id integer NOT NULL,
    rating smallint NOT NULL CHECK (rating BETWEEN 1 AND 5),
    body text,
    created_at timestamptz NOT NULL);
INSERT INTO shop.reviews
SELECT n, 1 + floor(random() * :products), 1 + floor(random() * :customers), 5 - floor(5 * random() ^ 2),
       (ARRAY['As described.', 'Arrived late.', 'Would buy again.', 'Smaller than expected.', NULL])[1 + n % 5],
       now() - interval '700 days' * (1 - n::float8 / :reviews)
FROM generate_series(1, :reviews) n;

\echo '  keys and indexes'
ALTER TABLE shop.customers ADD PRIMARY KEY (id);
ALTER TABLE shop.products ADD PRIMARY KEY (id);
ALTER TABLE shop.orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES shop.customers;
DELETE FROM shop.orders WHERE status = 'abandoned';
-- Fault: the foreign keys order_items.order_id and reviews.product_id have no index.
ALTER TABLE shop.order_items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES shop.orders,
    ADD FOREIGN KEY (product_id) REFERENCES shop.products;
ALTER TABLE shop.reviews ADD PRIMARY KEY (id), ADD FOREIGN KEY (product_id) REFERENCES shop.products,
    ADD FOREIGN KEY (customer_id) REFERENCES shop.customers;
CREATE INDEX order_items_product_id_idx ON shop.order_items (product_id);
CREATE INDEX reviews_customer_id_idx ON shop.reviews (customer_id);
CREATE INDEX orders_customer_id_idx ON shop.orders (customer_id);
-- Fault: the same index a second time.
CREATE INDEX orders_by_customer ON shop.orders (customer_id);
-- Fault: no statement uses this one.
CREATE INDEX orders_shipped_at_idx ON shop.orders (shipped_at);

-- Fault: it only reads, yet is left VOLATILE, and it scans the reviews once for each product.
CREATE FUNCTION shop.average_rating(product integer) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    average numeric;
BEGIN
    SELECT avg(rating) INTO average FROM shop.reviews WHERE product_id = product;
    RETURN round(average, 1);
END $$;

COMMENT ON TABLE shop.orders IS 'One row for each checkout';
COMMENT ON COLUMN shop.orders.total IS 'In US dollars, with tax and delivery';

-- A session reports its row counts when it ends; reconnecting keeps them from being added after ANALYZE has counted.
\connect
\echo '  statistics'
VACUUM ANALYZE shop.customers, shop.products, shop.order_items, shop.reviews;
ANALYZE shop.orders;
