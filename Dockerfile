# `make image BUILD=host` runs this stage's RUN line on the host, and puts the result in the stage's place.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
ENV STATIC_DIR=/
RUN make static

# No certificates or time zones are needed: the pod gets the cluster's CA, and the binary has its own zones.
FROM scratch
LABEL org.opencontainers.image.title="proportional-scaler" \
      org.opencontainers.image.description="A Kubernetes operator that sizes workloads in proportion to the cluster" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE /LICENSE
COPY --from=build /proportional-scaler /proportional-scaler
# A number, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/proportional-scaler"]
CMD ["run", "--http-address=[::]:8080"]
