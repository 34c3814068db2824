// Two calls that the library lacks: its DescribeQuorum needs Kafka 3.9, and its ApiVersions drops features.
import { createAPI, Writer, type Reader } from '@platformatic/kafka';

interface QuorumResponse {
  errorCode: number;
  partitions: { errorCode: number; leaderId: number; voters: { id: number; caughtUpAt: number }[] }[];
}

function readReplica(reader: Reader): { id: number; caughtUpAt: number } {
  const id = reader.readInt32();
  // The log's end, and the time of the last fetch.
  reader.skip(16);
  return { id, caughtUpAt: Number(reader.readInt64()) };
}

function readQuorum(reader: Reader): QuorumResponse['partitions'][number] {
  const errorCode = reader.skip(4).readInt16();
  const leaderId = reader.readInt32();
  // The epoch and the high watermark.
  const voters = reader.skip(12).readArray(readReplica);
  reader.readArray(readReplica);
  return { errorCode, leaderId, voters };
}

export const describeQuorumV1 = createAPI<[], QuorumResponse>(
  55,
  1,
  () =>
    Writer.create()
      .appendArray(['__cluster_metadata'], (topic, name) =>
        topic.appendString(name).appendArray([0], (partition, index) => partition.appendInt32(index)),
      )
      .appendTaggedFields(),
  (...[, , , reader]) => ({
    errorCode: reader.readInt16(),
    partitions: reader
      .readArray((topic) => {
        topic.readString();
        return topic.readArray(readQuorum);
      })
      .flat(),
  }),
);

interface FeaturesResponse {
  errorCode: number;
  /** The highest level of each feature that this broker knows. */
  supported: Map<string, number>;
  finalized: Map<string, number>;
}

const SUPPORTED_TAG = 0;
const FINALIZED_TAG = 2;

function readFeatures(reader: Reader): FeaturesResponse {
  const response = { errorCode: reader.readInt16(), supported: new Map(), finalized: new Map() };
  if (response.errorCode !== 0) return response;
  reader.readArray((api) => api.skip(6));
  reader.skip(4);
  const readLevels = (): Map<string, number> =>
    reader.readMap((feature) => [feature.readString(), Math.max(feature.readInt16(), feature.readInt16())]);
  for (let tags = reader.readUnsignedVarInt(); tags > 0; tags--) {
    const [tag, size] = [reader.readUnsignedVarInt(), reader.readUnsignedVarInt()];
    if (tag === SUPPORTED_TAG) response.supported = readLevels();
    else if (tag === FINALIZED_TAG) response.finalized = readLevels();
    else reader.skip(size);
  }
  return response;
}

export const describeFeaturesV3 = createAPI<[], FeaturesResponse>(
  18,
  3,
  () => Writer.create().appendString('spillway').appendString('1').appendTaggedFields(),
  (...[, , , reader]) => readFeatures(reader),
  true,
  false,
);
