BEGIN;
--
-- Add field channel to order
--
ALTER TABLE "orders" ADD COLUMN "channel" varchar(10) DEFAULT 'web' NOT NULL;
ALTER TABLE "orders" ALTER COLUMN "channel" DROP DEFAULT;
--
-- Add field referrer to order
--
ALTER TABLE "orders" ADD COLUMN "referrer_id" integer NULL CONSTRAINT "orders_referrer_id_5d1c_fk" REFERENCES "customers"("id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "orders_referrer_id_5d1c_fk" IMMEDIATE;
ALTER TABLE "customers" ALTER COLUMN "email" TYPE varchar(254) USING "email"::varchar(254);
CREATE INDEX "orders_channel_like" ON "orders" ("channel" varchar_pattern_ops);
COMMIT;
