# The image is one static binary and the public certificate authorities.
#
#   docker build -t flightroom .
#   docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=1.2.3 .
#
# With --build-arg FILES=prebuilt nothing is pulled or compiled. The context
# then holds prebuilt/ARCH/flightroom and prebuilt/ca-certificates.crt.
ARG FILES=compiled

FROM --platform=$BUILDPLATFORM golang:1.26 AS compiled
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X flightroom/internal/domain/version.release=$VERSION" -o /out/flightroom ./cmd/flightroom \
 && cp /etc/ssl/certs/ca-certificates.crt /out/
WORKDIR /empty

FROM scratch AS prebuilt
ARG TARGETARCH
WORKDIR /empty
COPY prebuilt/$TARGETARCH/flightroom prebuilt/ca-certificates.crt /out/

FROM $FILES AS files

FROM scratch
LABEL org.opencontainers.image.title="Flightroom" \
      org.opencontainers.image.description="Turns requests in plain words into reviewed changes to git repositories"
COPY --from=files /out/ca-certificates.crt /etc/ssl/certs/
COPY --from=files /out/flightroom /usr/local/bin/
# A new volume takes its owner from this folder.
COPY --from=files --chown=65532:65532 /empty /data
ENV PATH=/usr/local/bin \
    FLIGHTROOM_LISTEN=:8080 \
    FLIGHTROOM_DATA_DIR=/data \
    REPOSITORIES_FOLDER=/data/repositories
USER 65532:65532
# With no /tmp, SQLite sorts large results in the working folder.
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s CMD ["flightroom", "healthcheck"]
ENTRYPOINT ["flightroom"]
CMD ["serve"]
