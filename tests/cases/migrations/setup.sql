-- The database that the other scripts of this folder migrate.
CREATE TYPE "Role" AS ENUM ('USER', 'ADMIN', 'GUEST');
CREATE TABLE "User" (id int PRIMARY KEY, email text, role "Role" NOT NULL DEFAULT 'USER', "createdAt" timestamp(3));
CREATE TABLE customers (id int PRIMARY KEY, email varchar(80), name text, deleted_at timestamptz);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total numeric(10, 2), status varchar(20) DEFAULT 'new', note text);
CREATE VIEW order_totals AS SELECT id, total FROM orders;
CREATE TABLE events (id int NOT NULL, customer_id int, at date NOT NULL) PARTITION BY RANGE (at);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE events_2025 (LIKE events);
INSERT INTO "User" SELECT g, 'u' || g || '@example.com' FROM generate_series(1, 50) g;
INSERT INTO customers SELECT g, 'c' || g || '@example.com', 'Customer ' || g FROM generate_series(1, 200) g;
INSERT INTO orders SELECT g, 1 + g % 200, g FROM generate_series(1, 10000) g;
INSERT INTO events SELECT g, 1, '2024-06-01' FROM generate_series(1, 100) g;
INSERT INTO events_2025 SELECT g, 1, '2025-06-01' FROM generate_series(1, 100) g;
ANALYZE;
