import { plural } from '../contract/wording/runs.ts';
import { printable } from '../printable.ts';
import type { Settings } from '../settings/table.ts';
import type { Check } from './doctor/check.ts';
import {
  checkCollector,
  checkDataFolder,
  checkExporter,
  checkLogStore,
  checkSource,
  checkStderr,
} from './doctor/exporter.ts';
import { checkNotifications } from './doctor/notifications.ts';
import { checkInstallation, checkMasterSettings } from './doctor/salt.ts';
import { progress } from './terminal/progress.ts';
import { colors, fit, STATUS_LOOK, terminalWidth, wrap } from './terminal/text.ts';

const LOOK = { ok: STATUS_LOOK.success, note: STATUS_LOOK.incomplete, error: STATUS_LOOK.failure };
const SUBJECT_WIDTH = 14;
const INDENT = ' '.repeat(SUBJECT_WIDTH + 2);

function checkText({ subject, level, found, fix }: Check): string {
  const folded = (text: string): string => wrap(printable(text), terminalWidth() - INDENT.length).join(`\n${INDENT}`);
  const { paint, mark } = LOOK[level];
  const head = `${paint(mark)} ${colors.bold(fit(subject, SUBJECT_WIDTH))}${folded(found)}\n`;
  return fix ? `${head}${INDENT}${colors.dim(folded(fix))}\n` : head;
}

/** `saltscope doctor`. */
export async function doctor(settings: Settings, flags: { notify?: boolean }): Promise<void> {
  const pending = [
    ...settings.source.map((url) => checkSource(url, settings)),
    checkInstallation(),
    checkMasterSettings(settings.saltConfig),
    checkCollector(settings),
    checkLogStore(),
    checkNotifications(settings, flags.notify === true),
    checkDataFolder(settings),
    checkStderr(settings),
    checkExporter(settings),
  ];
  let problems = 0;
  for (const each of pending) {
    for (const check of [await progress.during('Checking', async () => each)].flat()) {
      process.stdout.write(checkText(check));
      if (check.level === 'error') problems++;
    }
  }
  process.stdout.write(`\n${problems === 0 ? 'Saltscope can work here.' : `${plural(problems, 'problem')} to fix.`}\n`);
  process.exitCode = problems === 0 ? 0 : 1;
}
