# The bundle is plain JavaScript, so it is built once, natively, whatever the target. The last stage runs
# nothing, so no emulator is needed:
#   docker buildx build --platform linux/amd64,linux/arm64 --tag REGISTRY/spillway:VERSION --push .
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY LICENSE tsconfig.json ./
COPY scripts/bundle.ts scripts/licenses.ts scripts/
COPY src src
RUN npm run build \
  && mkdir -p image/opt/spillway image/usr/local/bin \
  && cp -R LICENSE package.json dist image/opt/spillway \
  && ln -s /opt/spillway/dist/spillway.js image/usr/local/bin/spillway \
  && chmod -R a+rX image

FROM node:24-slim
LABEL org.opencontainers.image.title="Spillway" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /build/image /
# Flink's user, so that a guard and its job can change each other's files. Any other works too.
USER 9999:9999
ENTRYPOINT ["spillway"]
CMD ["--help"]
