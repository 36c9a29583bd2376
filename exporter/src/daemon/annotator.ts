import { badUsage } from '../failure.ts';
import type { Annotator } from '../kubernetes/annotator.ts';
import type { DaemonConfig } from './config.ts';

/** Starts the Kubernetes annotator if the settings ask for it. Its library is large, so it is loaded only then. */
export async function openAnnotator({ settings, log }: DaemonConfig, owner: string): Promise<Annotator | undefined> {
  if (!settings.annotateNodes) return undefined;
  const { Annotator } = await import('../kubernetes/annotator.ts');
  try {
    return new Annotator({ annotation: settings.annotation, kubeconfig: settings.kubeconfig, owner, log });
  } catch (error) {
    throw badUsage(`--annotate-nodes: ${(error as Error).message}`);
  }
}
