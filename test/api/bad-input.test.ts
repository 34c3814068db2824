// What users may write, against the programs that read it in the end.
import { describe } from 'vitest';
import { useApiServer } from '../support/api-server.ts';
import { javaParsers } from './bad-input/java-parsers.ts';
import { kubernetesParsers } from './bad-input/kubernetes-parsers.ts';
import { oversized } from './bad-input/oversized.ts';
import { requests } from './bad-input/requests.ts';
import { text } from './bad-input/text.ts';

const server = useApiServer();

describe('as Java reads it', () => javaParsers());
describe('as Kubernetes reads it', () => kubernetesParsers(server));
describe('text stays text', () => text(server));
describe('text in requests', () => requests());
describe('beyond a limit', () => oversized(server));
