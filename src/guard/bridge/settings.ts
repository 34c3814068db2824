// What the bridge's file systems are configured with: Flink's properties, with these overrides.
import { tryParseLocation } from '../storage/schemes.ts';

const BUFFER_BYTES = String(256 * 1024);
const RETRIES = '2';

/** The defaults are for large files, and one stream would fill the bridge's heap. */
const SMALL_BUFFERS = {
  'fs.gs.outputstream.upload.chunk.size': BUFFER_BYTES,
  'fs.gs.outputstream.buffer.size': BUFFER_BYTES,
  'fs.gs.outputstream.pipe.buffer.size': BUFFER_BYTES,
  'fs.azure.read.request.size': BUFFER_BYTES,
  'fs.azure.read.readahead.blocksize': BUFFER_BYTES,
  'fs.azure.write.request.size': BUFFER_BYTES,
  'fs.s3a.fast.upload.buffer': 'disk',
};

/**
 * The guard tries again by itself. A plugin that retried past its deadline would hide the reason, such as a wrong
 * key.
 */
const FEW_RETRIES = {
  'fs.gs.http.max.retry': RETRIES,
  'fs.azure.io.retry.max.retries': RETRIES,
  'fs.s3a.attempts.maximum': RETRIES,
  'fs.s3a.retry.limit': RETRIES,
  'presto.s3.max-error-retries': RETRIES,
  'presto.s3.max-client-retries': RETRIES,
};

/** This cache goes on serving the status of a file that has been deleted. */
const NO_CACHES = { 'fs.gs.performance.cache.enable': 'false' };

/** A record is read in one request, so one that is replaced just before is whole all the same. */
const LATEST_VERSION = { 'fs.s3a.change.detection.mode': 'none' };

const FORCED = { ...SMALL_BUFFERS, ...FEW_RETRIES, ...NO_CACHES, ...LATEST_VERSION };

/** Scratch directories may be on volumes that only the JobManager has. */
const SCRATCH_DIRECTORIES = ['io.tmp.dirs', 'taskmanager.tmp.dirs', 's3.buffer.dir', 's3.staging-directory'];

/** Flink takes a plugin's key under several prefixes, and which of them wins is not defined. */
const shortSpelling = (key: string): string => key.replace(/^(fs|presto)\./, '').replace(/^s3a\./, 's3.');

/** An observer NameNode may lag behind another client's writes, unless it is made to catch up for each read. */
function freshReads(location: string): Record<string, string> {
  const place = tryParseLocation(location);
  if (place?.scheme !== 'hdfs' || !place.authority) return {};
  const [nameservice] = place.authority.split(':');
  return { [`flink.hadoop.dfs.client.failover.observer.auto-msync-period.${nameservice}`]: '0' };
}

/** `store` is where the guard's records are. */
export function bridgeProperties(properties: Record<string, string>, store: string): Record<string, string> {
  const dropped = new Set([...Object.keys(FORCED).map(shortSpelling), ...SCRATCH_DIRECTORIES]);
  const kept = Object.entries(properties).filter(([key]) => !dropped.has(shortSpelling(key)));
  return { ...Object.fromEntries(kept), ...FORCED, ...freshReads(store) };
}
