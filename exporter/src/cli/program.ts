/** The commands and their flags. Each command's code is loaded only when it runs. */
import { Command, Option } from 'commander';
import { isQuestion, type Question, QUESTION_NAMES, QUESTIONS } from '../contract/questions/table.ts';
import { DEFAULT_CONFIG_FILE, type Flags, resolveSettings } from '../settings/resolve.ts';
import { ALL_SETTINGS, type CommandName, keyOf, type Setting, type Settings } from '../settings/table.ts';
import { VERSION } from '../version.ts';
import { collect, filterOptions } from './filter-options.ts';
import { historyOptions } from './history/flags.ts';

/** Sentences that the descriptions of several commands share. */
export const PATH_HELP = 'Asks the running exporter, or reads a saved run or a job cache in PATH.';
export const ID_HELP = 'An ID is a trace id, the jid of a run or of any job in it, or "last".';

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
  new Option('-o, --output <FORMAT>', help).choices(choices).default(choices[0]);

/** The flags that `explain` and `report` share. */
const choiceOptions = (): Option[] => [
  new Option('--exit-code', 'exit with 0 if the run succeeded, 1 if it did not, and 3 if that is not known'),
  new Option('--history <PATH>', 'compare a saved run with the earlier runs in PATH (repeatable)').argParser(collect),
  ...filterOptions('node', 'orchestration', 'result', 'kind'),
];

/** The name under which the table of settings lists a command. */
const settingsNameOf = (command: string): CommandName =>
  isQuestion(command) ? 'history' : command === 'report' ? 'explain' : (command as CommandName);

/** Builds the CLI. A command reports its result in `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command('saltscope')
    .description('Traces, metrics and live per-node progress for SaltStack orchestrations.')
    .version(VERSION)
    .showHelpAfterError('Use --help to list the commands and flags.')
    .exitOverride();

  const command = <Args extends unknown[], OwnFlags>(
    usage: `${CommandName | Question | 'report'}${string}`,
    summary: string,
    ownOptions: Option[],
    load: () => Promise<(settings: Settings, flags: OwnFlags, ...args: Args) => Promise<void>>,
  ): void => {
    const subcommand = program.command(usage).description(summary);
    const name = settingsNameOf(subcommand.name());
    for (const option of ownOptions) subcommand.addOption(option);
    subcommand.option('-c, --config <FILE>', `a YAML file of settings (default: ${DEFAULT_CONFIG_FILE}, if it exists)`);
    for (const [key, setting] of ALL_SETTINGS) {
      if (setting.secret || !setting.commands.includes(name)) continue;
      for (const option of optionsOf(key, setting)) subcommand.addOption(option);
    }
    subcommand.addHelpText(
      'after',
      '\nEach setting is also an environment variable (SALTSCOPE_DATA_DIR) and a YAML key\n(data-dir).',
    );
    if (name === 'history') {
      const flags = ownOptions.map(({ long }) => long).join(', ');
      subcommand.showHelpAfterError(`Its flags are ${flags}. Use --help for more.`);
    }
    subcommand.action(async () => {
      const settings = await resolveSettings(name, subcommand.opts<Flags>(), process.env);
      const handler = await load();
      await handler(settings, subcommand.opts() as OwnFlags, ...(subcommand.processedArgs as Args));
    });
  };

  command(
    'run',
    "Read a master's events, export traces to OTEL_EXPORTER_OTLP_ENDPOINT, and serve metrics and progress.",
    [],
    async () => (await import('./run.ts')).run,
  );
  command(
    'replay <PATH>',
    'Build the trace of a saved run or a job cache. The format is detected. "-" reads standard input.',
    [
      output('print a tree, send OTLP, or print OTLP/JSON', ['tree', 'otlp', 'otlp-json']),
      new Option('--full', 'print every node and state of the tree'),
      new Option('--now', 'shift each run to end now, so that a search for recent traces finds it'),
    ],
    async () => (await import('./replay.ts')).replayCommand,
  );
  command(
    'explain <PATH|ID> [ID]',
    `Show why a run failed or was slow. Reads a saved run, or asks the running exporter. ${ID_HELP}`,
    [
      output('the output format', ['text', 'json']),
      new Option('--full', 'print every finding, even if they do not fit on one screen'),
      ...choiceOptions(),
    ],
    async () => (await import('./explain.ts')).explain,
  );
  command(
    'report <PATH|ID> [ID]',
    `Write a run to standard output for a ticket, a pull request or CI. Reads a saved run, or asks the running exporter. ${ID_HELP}`,
    [
      output('one HTML file, Markdown that fits a comment, or JUnit XML', ['html', 'markdown', 'junit']),
      ...choiceOptions(),
    ],
    async () => (await import('./report.ts')).report,
  );
  command(
    'watch [ID]',
    `Show live progress for each node. With an ID, wait for that run and exit 0 only if it succeeded. ${ID_HELP}`,
    filterOptions('node', 'orchestration', 'kind'),
    async () => (await import('./watch.ts')).watch,
  );
  for (const question of QUESTION_NAMES.filter(
    (name) => name !== 'problems' && name !== 'compare' && name !== 'summary',
  )) {
    command(
      `${question} [PATH...]`,
      `${QUESTIONS[question].summary} ${PATH_HELP}`,
      historyOptions(question),
      async () => (await import('./history/command.ts')).listCommand(question),
    );
  }
  command(
    'problems [ID|PATH...]',
    `${QUESTIONS.problems.summary} With an ID, show that problem. ${PATH_HELP}`,
    historyOptions('problems'),
    async () => (await import('./problems.ts')).problemsCommand,
  );
  command(
    'compare <A> <B> [PATH]',
    `${QUESTIONS.compare.summary} Each is an ID, or both are saved runs. A may be "last-success". ${PATH_HELP}`,
    historyOptions('compare'),
    async () => (await import('./history/command.ts')).compareCommand,
  );
  command(
    'summary [PATH...]',
    `${QUESTIONS.summary.summary} ${PATH_HELP}`,
    [
      output('the output format', ['markdown', 'html', 'json']),
      ...historyOptions('summary').filter(({ long }) => !['--output', '--only', '--limit', '--cursor'].includes(long!)),
    ],
    async () => (await import('./summary.ts')).summaryCommand,
  );
  command(
    'record <FILE>',
    'Record the event bus for replay, until Ctrl-C. The file may contain secrets.',
    [],
    async () => (await import('./record.ts')).recordCommand,
  );
  command(
    'backup <FILE>',
    "Copy the data folder's database to a new file. The exporter may be running.",
    [],
    async () => (await import('./backup.ts')).backup,
  );
  command(
    'doctor',
    'Check the source, Salt, the collector and the data folder, and suggest a fix for each problem.',
    [new Option('--notify', 'also send a test notification to the webhook')],
    async () => (await import('./doctor.ts')).doctor,
  );
  return program;
}
