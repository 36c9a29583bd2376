/** What the rest of the exporter needs to know of the annotation, without loading the Kubernetes client. */

/** The annotation that holds the jid of a Node's active run. */
export const DEFAULT_ANNOTATION = 'metalk8s.scality.com/active-orchestration';

const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;
const KEY_NAME = /^[a-z\d](?:[\w.-]{0,61}[a-z\d])?$/i;

/** Whether Kubernetes allows a Node to have this name. */
export const isNodeName = (name: string): boolean => DNS_SUBDOMAIN.test(name);

/** Whether Kubernetes allows an annotation to have this name. */
export function isAnnotationName(name: string): boolean {
  const slash = name.indexOf('/');
  return KEY_NAME.test(name.slice(slash + 1)) && (slash < 0 || DNS_SUBDOMAIN.test(name.slice(0, slash)));
}
