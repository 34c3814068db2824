// Limits on manifests. They are far above any real one, and low enough that a wrong one gets a message instead of
// exhausting memory or holding up other objects. docs/limits.md states them.

export const MIB = 1024 * 1024;
export const MAX_FILE_BYTES = 16 * MIB;
/** Keys, values and punctuation in one document: what the parser's memory grows with. */
export const MAX_DOCUMENT_TOKENS = 1_000_000;
export const MAX_DEPTH = 100;
/** What aliases may add to one document, roughly as bytes of JSON. */
export const MAX_ALIAS_BYTES = 8 * MIB;

/** The API server's own limit for a request. */
export const MAX_OBJECT_BYTES = 3 * MIB;
export const MAX_SPEC_VALUES = 50_000;
export const MAX_LIST_OF_MAPS = 1000;
export const MAX_LIST_OF_TEXTS = 10_000;
export const MAX_MAP_ENTRIES = 5000;
/** Readers of YAML, Flink's among them, look no further than 1,024 characters for a key's colon. */
export const MAX_KEY_LENGTH = 1000;
/** Linux starts no process with a longer argument. */
export const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
export const MAX_QUANTITY = 2 ** 63;
export const MAX_REPLICAS = 20_000;
/** The most findings of each severity, for one object. */
export const MAX_FINDINGS = 200;

export const formatCount = (count: number | bigint): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
