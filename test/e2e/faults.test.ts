// Every fault at every write of every scenario, with a new seed each time. It needs no nodes.
import { randomInt } from 'node:crypto';
import { faultSuite } from '../support/fault-suite.ts';

faultSuite({ seed: String(randomInt(1e9)), points: Infinity, repeats: 4 });
