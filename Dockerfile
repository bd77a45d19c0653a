FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin intentgate

FROM debian:bookworm-slim
# Webhooks, Redis and MCP servers over TLS need the certificates; the health check needs curl.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --no-create-home intentgate \
    && install --directory --owner intentgate --mode 0700 /data /keys
COPY --from=build /source/target/release/intentgate /usr/local/bin/intentgate
USER 10001
ENV INTENTGATE_SERVER__LISTEN=0.0.0.0:8080 INTENTGATE_SERVER__DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=5s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["intentgate"]
CMD ["serve"]
