-- Advisory locks outlive ROLLBACK, and a transaction id is assigned only by a write.
SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.txid_current_if_assigned() IS NOT NULL AS wrote
