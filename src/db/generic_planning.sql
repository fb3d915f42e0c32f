-- The parameters are bound to NULL, which would prune every partition.
SELECT pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
       pg_catalog.set_config('enable_partition_pruning', 'off', true)
