FROM node:24-slim AS build
WORKDIR /opt/spillway
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/bundle.ts scripts/
COPY src src
# The bundle leaves out the Kubernetes client, which it loads only for some kubeconfigs.
RUN npm run build && npm prune --omit=dev --ignore-scripts && chmod -R a+rX .

FROM node:24-slim
COPY --from=build /opt/spillway/package.json /opt/spillway/
COPY --from=build /opt/spillway/node_modules /opt/spillway/node_modules
COPY --from=build /opt/spillway/dist /opt/spillway/dist
RUN ln -s /opt/spillway/dist/spillway.js /usr/local/bin/spillway
# Flink's user, so that a guard and its job can change each other's files. Any other works too.
USER 9999:9999
ENTRYPOINT ["spillway"]
CMD ["--help"]
