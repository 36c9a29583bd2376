import manifest from '../../package.json' with { type: 'json' };

/** Saltscope's version. */
export const VERSION: string = manifest.version;
