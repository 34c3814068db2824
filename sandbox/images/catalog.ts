// The images that the sandbox can build, by name.
import { flinkS3Image } from './flink-s3.ts';
import { flinkStoresImage } from './flink-stores.ts';
import { flinkFromPypi, flinkImage } from './flink.ts';
import type { Recipe } from './image.ts';
import { jmxExporterImage, kafkaImage } from './kafka.ts';
import { pyflinkImage } from './pyflink.ts';
import { registryImage } from './registry.ts';
import { seaweedfsImage } from './seaweedfs.ts';
import { sparkImage } from './spark.ts';
import { spillwayImage } from './spillway.ts';

const defaults = [flinkImage('1.20.0'), flinkImage('2.1.0'), spillwayImage];
const recipes = [
  ...defaults,
  flinkImage('2.3.0', flinkFromPypi('2.3.0')),
  flinkS3Image('1.20.0'),
  flinkStoresImage('1.20.0'),
  pyflinkImage('1.20.0'),
  seaweedfsImage,
  registryImage,
  sparkImage,
  kafkaImage('3.9.1'),
  kafkaImage('4.1.1'),
  jmxExporterImage,
];

export const defaultImageNames = defaults.map(({ name }) => name);
export const imageNames = recipes.map(({ name }) => name);

export function recipeFor(name: string): Recipe {
  const recipe = recipes.find((each) => each.name === name);
  if (!recipe) throw new Error(`The sandbox has no image ${name}; it has ${imageNames.join(', ')}.`);
  return recipe;
}
