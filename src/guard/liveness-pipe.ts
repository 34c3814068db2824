// A named pipe that the start script and Flink hold open. It shows that both have died even where the script
// could not say so, as when the kernel kills a whole container that has run out of memory.
import { closeSync, constants, openSync, readSync } from 'node:fs';

function isHeldOpen(pipe: string): boolean | undefined {
  let file: number | undefined;
  try {
    file = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
    return readSync(file, Buffer.alloc(1)) > 0;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' || undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Returns a test of whether both have died. Where a runtime shares no pipes between containers, it is always false. */
export function watchLivenessPipe(pipe: string): () => boolean {
  const isShared = isHeldOpen(pipe);
  return () => isShared === true && isHeldOpen(pipe) === false;
}
