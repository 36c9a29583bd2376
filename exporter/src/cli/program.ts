/** The commands and their flags. Each command's code is loaded only when it runs. */
import { Command, Option } from 'commander';
import { DEFAULT_CONFIG_FILE, type Flags, resolveSettings } from '../settings/resolve.ts';
import { ALL_SETTINGS, type CommandName, keyOf, type Setting, type Settings } from '../settings/table.ts';
import { VERSION } from '../version.ts';

const collect = (value: string, earlier: string[] | undefined): string[] => [...(earlier ?? []), value];

function optionsOf(name: string, { placeholder, help, defaults, separator, group }: Setting): Option[] {
  const key = keyOf(name);
  if (placeholder === undefined) {
    const isOn = defaults[0] === 'true';
    const on = new Option(`--${key}`, help).hideHelp(isOn);
    const off = new Option(`--no-${key}`, `do not ${help}`).hideHelp(!isOn);
    return [on.helpGroup(`${group}:`), off.helpGroup(`${group}:`)];
  }
  const notes = [separator && 'repeatable', defaults.length > 0 && `default: ${defaults.join(', ')}`].filter(Boolean);
  const option = new Option(`--${key} <${placeholder}>`, notes.length > 0 ? `${help} (${notes.join('; ')})` : help);
  if (separator) option.argParser(collect);
  return [option.helpGroup(`${group}:`)];
}

const output = (help: string, choices: string[]): Option =>
  new Option('-o, --output <FORM>', help).choices(choices).default(choices[0]);

/** The command line. A command that has a result of its own sets `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command('saltscope')
    .description('Traces, metrics and live per-node progress for SaltStack orchestrations.')
    .version(VERSION)
    .showHelpAfterError('Add --help for the commands and flags.')
    .exitOverride();

  const command = <Args extends unknown[], Own>(
    usage: `${CommandName}${string}`,
    summary: string,
    own: Option[],
    load: () => Promise<(settings: Settings, own: Own, ...args: Args) => Promise<void>>,
  ): void => {
    const added = program.command(usage).description(summary);
    const name = added.name() as CommandName;
    for (const option of own) added.addOption(option);
    added.option('-c, --config <FILE>', `a YAML file of settings (default: ${DEFAULT_CONFIG_FILE}, if it is there)`);
    for (const [key, setting] of ALL_SETTINGS) {
      if (setting.secret || !setting.commands.includes(name)) continue;
      for (const option of optionsOf(key, setting)) added.addOption(option);
    }
    added.addHelpText('after', '\nEach setting is also a variable (SALTSCOPE_DATA_DIR) and a YAML key (data-dir).');
    added.action(async () => {
      const settings = await resolveSettings(name, added.opts<Flags>(), process.env);
      const perform = await load();
      await perform(settings, added.opts() as Own, ...(added.processedArgs as Args));
    });
  };

  command(
    'run',
    'Listen to a master, send traces to where OTEL_EXPORTER_OTLP_ENDPOINT says, and serve metrics and progress.',
    [],
    async () => (await import('./run.ts')).run,
  );
  command(
    'replay <PATH>',
    'Trace a saved run in any form, or a job cache. "-" is standard input.',
    [
      output('print a tree, send OTLP, or print OTLP/JSON', ['tree', 'otlp', 'otlp-json']),
      new Option('--full', 'print every node and state of the tree'),
      new Option('--now', 'move each run so that it ends now, where a search for recent traces finds it'),
    ],
    async () => (await import('./replay.ts')).replay,
  );
  command(
    'explain <PATH|JID>',
    'Say why a run failed or was slow: a saved one, or one that the running exporter knows.',
    [
      output('for people, or for programs', ['text', 'json']),
      new Option('--full', 'print every finding, also past one screen'),
      new Option('--history <PATH>', 'compare a saved run with the runs saved here (repeatable)').argParser(collect),
    ],
    async () => (await import('./explain.ts')).explain,
  );
  command(
    'watch [JID]',
    'Show live progress for each node. With a jid, wait for that run and exit 0 only if it succeeded.',
    [],
    async () => (await import('./watch.ts')).watch,
  );
  command(
    'record <FILE>',
    'Save the bus for a later replay, until Ctrl-C. The file can hold secrets.',
    [],
    async () => (await import('./record.ts')).record,
  );
  command(
    'doctor',
    'Check the source, Salt, the collector and the data folder, and say how to mend what is wrong.',
    [],
    async () => (await import('./doctor.ts')).doctor,
  );
  return program;
}
