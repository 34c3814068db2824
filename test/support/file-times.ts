// A reporter that ends a run with the time of each file, so that a slow one is noticed when it is added.
import { relative } from 'node:path';
import type { Reporter, TestModule } from 'vitest/node';

const SHOWN_FROM_SECONDS = 1;

export default class FileTimesReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    if (modules.length < 2) return;
    const times = modules
      .map((module) => {
        const { collectDuration, duration } = module.diagnostic();
        return { file: relative('.', module.moduleId), seconds: (collectDuration + duration) / 1000 };
      })
      .sort((a, b) => b.seconds - a.seconds);
    const quick = times.filter(({ seconds }) => seconds < SHOWN_FROM_SECONDS);
    const rows = times.slice(0, times.length - quick.length);
    if (quick.length > 0)
      rows.push({
        file: `${quick.length} other files`,
        seconds: quick.reduce((sum, { seconds }) => sum + seconds, 0),
      });
    const lines = rows.map(({ file, seconds }) => `${seconds.toFixed(1).padStart(8)}  ${file}`);
    console.log(`Seconds for each file, with its imports and hooks:\n${lines.join('\n')}\n`);
  }
}
