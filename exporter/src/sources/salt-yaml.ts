import { parse } from 'yaml';

/** Parses YAML as Salt reads and writes it, which is version 1.1. The parser is slow to load, so import this late. */
export const parseSaltYaml = (text: string): unknown =>
  parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' });
