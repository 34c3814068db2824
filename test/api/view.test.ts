// One file, so that its parts share two API servers.
import { describe } from 'vitest';
import { useStage } from './view/stage.ts';
import { statusOfACluster, statusOfAHub } from './view/status.ts';

const stage = useStage();

describe('status', () => statusOfACluster(stage));
describe('status on a hub', () => statusOfAHub(stage));
