/** The settings of `/metrics`. */
export interface MetricsSettings {
  /** Whether there are series with a `node` label. */
  nodeMetrics: boolean;
  /** How long a node's series are kept after it was last seen. */
  nodeExpiryMillis: number;
  /** How many step names each orchestration may have. */
  maxStepNames: number;
  /** The metadata keys that become labels of runs and steps. */
  metadataLabels: readonly string[];
  /** The first master's `pki_dir`, in which its accepted keys are counted. */
  pkiDir?: string;
  /** Where people open the pages. The alert rules make their links from it. */
  externalUrl?: string;
}

/** The defaults. */
export const DEFAULT_METRICS_SETTINGS: MetricsSettings = {
  nodeMetrics: true,
  nodeExpiryMillis: 7 * 24 * 3_600_000,
  maxStepNames: 100,
  metadataLabels: [],
};

/** The label for each metadata key. Throws if two keys would share one. */
export function metadataLabelNames(keys: readonly string[]): Map<string, string> {
  const keyOf = new Map<string, string>();
  for (const key of keys) {
    const label = `metadata_${key.replace(/\W/g, '_')}`;
    const other = keyOf.get(label) ?? key;
    if (other !== key) throw new Error(`the metadata keys "${other}" and "${key}" would both be the label ${label}`);
    keyOf.set(label, key);
  }
  return keyOf;
}
