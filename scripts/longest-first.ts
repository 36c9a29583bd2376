import { basename } from 'node:path';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Starts these test files first, so that no core is idle at the end while one of them runs alone. */
export const longestFirst = (...names: string[]): typeof BaseSequencer =>
  class extends BaseSequencer {
    override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
      const rank = ({ moduleId }: TestSpecification): number =>
        names.toReversed().indexOf(basename(moduleId, '.test.ts'));
      return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a));
    }
  };
