# docker build -t valkey-baton:dev .
FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN scripts/build-image --root /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/baton"]
