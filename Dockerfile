FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /image/usr/bin/gateway ./cmd/gateway
# SQLite needs a temporary directory for large sorts.
RUN install -d -m 1777 /image/tmp \
    && mkdir /data \
    && install -D -m 644 -t /image/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt \
    && install -m 644 LICENSE /image/

FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
# A configuration file overrides the variable, but its default, ./data, is the same place.
WORKDIR /
ENV GATEWAY_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["/usr/bin/gateway", "health"]
ENTRYPOINT ["/usr/bin/gateway"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
