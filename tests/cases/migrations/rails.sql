SELECT pg_try_advisory_lock(4137120);
BEGIN;
CREATE TABLE "refunds" ("id" bigserial primary key, "order_id" bigint NOT NULL, "amount" decimal(10,2) DEFAULT 0.0, "created_at" timestamp(6) NOT NULL, CONSTRAINT "fk_rails_1" FOREIGN KEY ("order_id") REFERENCES "orders" ("id"));
CREATE INDEX "index_refunds_on_order_id" ON "refunds" ("order_id");
ALTER TABLE "customers" ADD "locale" character varying DEFAULT 'en';
UPDATE "customers" SET "name"='unknown' WHERE "name" IS NULL;
ALTER TABLE "customers" ALTER COLUMN "name" SET NOT NULL;
COMMIT;
CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS "index_customers_on_email" ON "customers" USING btree (lower(email)) WHERE (deleted_at IS NULL);
