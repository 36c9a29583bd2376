/** The exporter's types, by one path. No code of the exporter goes into a plugin. */
export type * from '../../exporter/src/api/types.ts';
