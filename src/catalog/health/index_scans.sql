SELECT schemaname, indexrelname, idx_scan FROM pg_stat_user_indexes WHERE idx_scan > 0
