FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/setup scripts/setup
RUN scripts/setup packages
COPY . .
RUN cmake -S . -B build && cmake --build build --parallel "$(nproc)" && cpack --config build/CPackConfig.cmake -B /packages

FROM debian:12-slim
# Installed as a package, so that scanners see each library's version.
RUN --mount=type=bind,from=build,source=/packages,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/*.deb ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --shell /usr/sbin/nologin pgsounder

ARG REPOSITORY=OWNER/REPOSITORY
LABEL org.opencontainers.image.source="https://github.com/$REPOSITORY" \
      org.opencontainers.image.licenses="MIT" \
      io.modelcontextprotocol.server.name="io.github.$REPOSITORY"

USER 10001
# With this, a file mounted at /etc/pgsounder/config.toml is read.
ENV XDG_CONFIG_HOME=/etc
ENV PGSOUNDER_HTTP_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=3s --start-period=5s \
    CMD curl -fsS --noproxy '*' "http://127.0.0.1:${PGSOUNDER_HTTP_LISTEN##*:}/healthz" || exit 1
ENTRYPOINT ["pgsounder"]
CMD ["serve", "--http"]
