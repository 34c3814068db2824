import { flinkImage } from './flink.ts';
import type { Recipe } from './image.ts';
import { registryImage } from './registry.ts';

const recipes = [flinkImage('1.20.0'), flinkImage('2.1.0'), registryImage];

export const imageNames = recipes.map(({ name }) => name);

export function recipeFor(name: string): Recipe {
  const recipe = recipes.find((each) => each.name === name);
  if (!recipe) throw new Error(`The sandbox has no image ${name}; it has ${imageNames.join(', ')}.`);
  return recipe;
}
