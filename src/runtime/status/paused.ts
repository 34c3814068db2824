import type { KubeObject } from '../../schema/object.ts';

export const PAUSED_ANNOTATION = 'spillway.dev/paused';

export function isPaused({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[PAUSED_ANNOTATION] === 'true';
}
