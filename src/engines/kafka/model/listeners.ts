// A cluster's listeners, and how each broker is reached through the external ones.
import type { FieldPath } from '../../../schema/finding.ts';
import type { Labels } from '../../../schema/object.ts';

export type SecurityProtocol = 'plaintext' | 'ssl' | 'sasl_plaintext' | 'sasl_ssl';

/** A user's Secret with keystore.jks, truststore.jks and password, and the field that names it. */
export interface Keystore {
  secret: string;
  field: FieldPath;
}

export interface Listener {
  name: string;
  field: FieldPath;
  type: SecurityProtocol;
  /** The port on which Kafka listens. */
  port: number;
  isExternal: boolean;
  /** The spec marks it for traffic between brokers. Of several, Kafka replicates through the first. */
  isInterBroker: boolean;
  /** The user's keystore, for a listener with TLS. With none, brokers show the certificate that the operator issues. */
  keystore?: Keystore;
  clientAuth: 'required' | 'requested' | 'none';
  /** For an internal listener that advertises an external one's host, with `firstPort` plus the broker's id. */
  advertisesAs?: { listener: string; firstPort: number };
}

interface BrokerService {
  nodeId: number;
  listener: Listener;
  /** The API's name for the set of Service settings that this broker uses, if a listener can have several. */
  variant?: string;
  /** The name of the broker's own Service. */
  service: string;
  serviceType: 'LoadBalancer' | 'NodePort' | 'ClusterIP';
  annotations: Labels;
  trafficPolicy?: 'Cluster' | 'Local';
  sourceRanges?: string[];
  /** The advertised host, if the user gave one. */
  host?: string;
}

export interface NodePortExposure extends BrokerService {
  method: 'NodePort';
  /** Undefined lets Kubernetes pick it. */
  nodePort?: number;
  externalIP?: string;
}

export interface LoadBalancerExposure extends BrokerService {
  method: 'LoadBalancer';
  port: number;
  /** The Service that leads to any broker. Under a given `host` it also leads to each, by the broker's port. */
  bootstrap: { service: string; port: number; loadBalancerIP?: string };
}

/** How clients outside reach one broker through one listener. */
export type BrokerExposure = NodePortExposure | LoadBalancerExposure;

export const usesTls = ({ type }: Pick<Listener, 'type'>): boolean => type.endsWith('ssl');
export const usesSasl = ({ type }: Pick<Listener, 'type'>): boolean => type.startsWith('sasl');
export const usesOurCertificate = (listener: Listener): boolean => usesTls(listener) && !listener.keystore;
