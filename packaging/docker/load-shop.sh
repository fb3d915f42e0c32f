#!/usr/bin/env bash
# The postgres image runs this once, on its new database: it loads the shop and plays the workload.
set -euo pipefail
demo=${PGSOUNDER_DEMO_SOURCE:-/demo}
export PGUSER=$POSTGRES_USER PGDATABASE=$POSTGRES_DB

psql -Xq -v ON_ERROR_STOP=1 -v scale="$PGSOUNDER_DEMO_SCALE" -f "$demo/shop.sql" -f "$demo/role.sql" -f - <<'SQL'
\getenv password SOUNDER_PASSWORD
SET pg_stat_statements.track = none;
ALTER ROLE sounder PASSWORD :'password';
SELECT pg_stat_statements_reset() AS reset \gset
SQL
"$demo/workload" "$POSTGRES_DB"
