/** The libraries in a bundle, and their licences. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A package whose code Saltscope carries. */
export interface Library {
  name: string;
  version: string;
  /** An SPDX expression. */
  license: string;
}

/** The file that lists a bundle's libraries as `Library[]`, for the SBOM. */
export const LIBRARIES_FILE = 'libraries.json';
/** The file with their licences' texts. */
export const LICENCES_FILE = 'LICENSES.txt';
/** Whether a file's name is that of a licence, or of a notice that a licence asks to pass on. */
export const LICENCE_NAME = /^(?:(?:un)?licen[sc]e|copying|notice)(?!.*\.[cm]?[jt]s$)/i;

/** The package in a folder. Throws if it names no licence. */
export function libraryIn(folder: string): Library {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Library;
  if (typeof license !== 'string') throw new Error(`${name} names no licence, so it cannot be shipped`);
  return { name, version, license };
}

/** The two files that go beside a bundle, by name. `inputs` are the paths of its sources, as in esbuild's metafile. */
export function licenceFiles(inputs: readonly string[]): Record<string, string> {
  const folders = new Set(inputs.flatMap((path) => /(?<=^|:)[^:]*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const byId = new Map(
    [...folders].map((folder) => {
      const library = libraryIn(folder);
      return [`${library.name} ${library.version}`, { folder, library }];
    }),
  );
  const sorted = [...byId].sort(([a], [b]) => (a < b ? -1 : 1));
  const texts = sorted.map(([id, { folder, library }]) => {
    const files = readdirSync(folder, { withFileTypes: true }).filter(
      (file) => file.isFile() && LICENCE_NAME.test(file.name),
    );
    return [
      `== ${id} (${library.license})\n`,
      ...files.map(({ name }) => readFileSync(join(folder, name), 'utf8')),
    ].join('\n');
  });
  const libraries = sorted.map(([, { library }]) => library);
  return { [LICENCES_FILE]: texts.join('\n'), [LIBRARIES_FILE]: `${JSON.stringify(libraries, null, 2)}\n` };
}
