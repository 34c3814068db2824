import { flinkImage } from './flink.ts';
import type { Layer, Recipe } from './image.ts';
import { mavenSource } from './maven.ts';

/** The Flink image with the S3 plugins that the official one has in `opt/`, and conda's packages lack. */
export function flinkS3Image(version: string): Recipe {
  const flink = flinkImage(version);
  const plugins: Layer = {
    name: `flink-s3-${version}`,
    sources: {
      PRESTO: mavenSource(`org.apache.flink:flink-s3-fs-presto:${version}`),
      HADOOP: mavenSource(`org.apache.flink:flink-s3-fs-hadoop:${version}`),
    },
    script: `
      mkdir -p opt/flink/opt
      install -m 644 "$PRESTO"/*.jar "$HADOOP"/*.jar opt/flink/opt
      chown -R 9999:9999 opt/flink
    `,
  };
  return { ...flink, name: `flink-s3:${version}`, layers: [...flink.layers, plugins] };
}
