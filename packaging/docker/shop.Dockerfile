# PostgreSQL 18 with hypopg and the demo shop, for compose.yaml.
FROM postgres:18
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-18-hypopg \
    && rm -rf /var/lib/apt/lists/*
COPY demo /demo
COPY --chmod=755 packaging/docker/load-shop.sh /docker-entrypoint-initdb.d/
