/** Completion for bash, from the commands. */
import type { Command, Option } from 'commander';

/** The names of values that may be paths. */
const PATH = /FILE|DIR|PATH/;

const flagsOf = ({ short, long }: Option): string[] => [short, long].flatMap((flag) => flag ?? []);

function commandCase(command: Command): string[] {
  const options = command.createHelp().visibleOptions(command);
  const values = options
    .filter(({ required }) => required)
    .map((option) => {
      const action = PATH.test(option.flags) ? "words='' paths=yes" : `words='${option.argChoices?.join(' ') ?? ''}'`;
      return `      ${flagsOf(option).join(' | ')}) ${action} ;;`;
    });
  const flags = `words='${options.map(({ long }) => long).join(' ')}'`;
  return [
    `    ${command.name()}) case $previous in`,
    ...values,
    `      *) ${PATH.test(command.usage()) ? `if [[ $current == -* ]]; then ${flags}; else paths=yes; fi` : flags} ;;`,
    '    esac ;;',
  ];
}

/** The script for bash. */
export function bashCompletion(program: Command): string {
  const commands = program.commands.map((command) => command.name());
  return `# Completion of saltscope for bash.
_saltscope() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} words='' paths=''
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)); then
    words='${commands.join(' ')} --help --version'
  else case \${COMP_WORDS[1]} in
${program.commands.flatMap(commandCase).join('\n')}
  esac fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if [[ $paths ]]; then compopt -o default; fi
}
complete -F _saltscope saltscope
`;
}
