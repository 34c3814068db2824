// Both of Spark's kinds on a real API server. With no nodes, the tests report for the kubelet.
import { describe } from 'vitest';
import { sharedApiServer } from '../support/api-server.ts';
import { applications } from './spark/applications.ts';
import { existingResources } from './spark/existing-resources.ts';
import { clusters } from './spark/clusters.ts';
import { crashes } from './spark/crashes.ts';
import { secrets } from './spark/secrets.ts';
import { termination } from './spark/termination.ts';

const server = sharedApiServer();

describe('SparkApplication', () => applications(server));
describe('an attempt runs once', () => crashes(server));
describe('a node that is cut off', () => termination(server));
describe('objects that are there already', () => existingResources(server));
describe('secrets', () => secrets(server));
describe('SparkCluster', () => clusters(server));
