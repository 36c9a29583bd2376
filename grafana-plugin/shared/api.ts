/** The exporter's API types. The only exporter code in a plugin is `findings/wording.ts`. */
export type * from '../../exporter/src/api/types.ts';
