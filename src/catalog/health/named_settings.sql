SELECT name, reset_val, source FROM pg_settings WHERE name = ANY ($1::text[])
