import fc from 'fast-check';
import { expect, it } from 'vitest';
import { resolveSettings, SETTINGS } from './settings.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

it('by default manages every namespace, with no listener and no lease', () => {
  expect(resolveSettings({}, {})).toMatchObject({ namespaces: [], httpPort: undefined, leaderElect: false });
});

it('prefers a flag to a variable, and takes an empty variable as unset', () => {
  const env = {
    SPILLWAY_HTTP_PORT: 'never read',
    SPILLWAY_LEADER_ELECT: 'false',
    SPILLWAY_LOG_LEVEL: 'debug',
    SPILLWAY_LEASE_NAME: '',
  };
  expect(resolveSettings({ httpPort: '0', leaderElect: true }, env)).toMatchObject({
    httpPort: 0,
    leaderElect: true,
    logLevel: 'debug',
    leaseName: 'spillway',
  });
});

it('trims namespaces, and names each once', () => {
  expect(resolveSettings({ namespaces: 'a, b-1,a' }, {}).namespaces).toEqual(['a', 'b-1']);
});

it.each([
  [{ concurrency: '0' }, {}, '--concurrency is "0", but must be a whole number from 1 to 1024'],
  [{}, { SPILLWAY_HTTP_PORT: '80.5' }, 'SPILLWAY_HTTP_PORT is "80.5", but must be a whole number'],
  [{ httpPort: '' }, {}, '--http-port is "", but must be a whole number'],
  [{}, { SPILLWAY_LEADER_ELECT: 'yes' }, 'must be true or false'],
  [{ logLevel: 'loud' }, {}, 'must be one of debug, info, warn, error'],
  [{ leaseName: '' }, {}, 'must be not empty'],
  // An empty list would mean every namespace.
  [{ namespaces: '' }, {}, 'must be namespace names'],
  [{ namespaces: 'a,,b' }, {}, 'must be namespace names'],
  [{ namespaces: 'Prod' }, {}, 'must be namespace names'],
])('refuses %j %j', (flags, env, message) => {
  expect(() => resolveSettings(flags, env)).toThrow(message);
});

it('takes every port, and no other number', () => {
  const number = fc.oneof(fc.integer({ min: -70_000, max: 140_000 }), fc.constantFrom(-1, 0, 65_535, 65_536));
  const property = fc.property(number, (port) => {
    const read = () => resolveSettings({ httpPort: String(port) }, {}).httpPort;
    if (port >= 0 && port <= 65_535) expect(read()).toBe(port);
    else expect(read).toThrow('--http-port');
  });
  fc.assert(property);
});

it('would accept each default if it were written out', () => {
  const written = SETTINGS.filter((setting) =>
    ['string', 'number', 'boolean'].includes(typeof setting.default),
  );
  const env = Object.fromEntries(written.map((setting) => [setting.variable, String(setting.default)]));
  expect(env).toHaveProperty('SPILLWAY_LEASE_SECONDS');
  expect(resolveSettings({}, env)).toEqual(resolveSettings({}, {}));
});
