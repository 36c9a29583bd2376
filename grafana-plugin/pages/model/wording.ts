import type { RowOf, StatusResponse } from '../../shared/api.ts';

export function disconnectedText(sources: StatusResponse['sources']): string {
  const masters = sources.map(({ master, error: why }) => (why ? `${master} (${why})` : master));
  return `The exporter is not connected to the Salt master ${masters.join(', ')}.`;
}

export function changedText({ changed, packages, values }: RowOf<'changes'>): string {
  const keys = changed.map((key) => (Object.hasOwn(values, key) ? `${key}=${values[key]}` : key));
  return (packages.length > 0 ? packages.map((each) => `${each.name} ${each.old} → ${each.new}`) : keys).join(', ');
}
