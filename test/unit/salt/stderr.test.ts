import { expect, test } from 'vitest';
import { DEFAULT_POLICY, Policy } from '../../../exporter/src/salt/policy.ts';
import { readMinionReturn } from '../../../exporter/src/salt/states.ts';

const optedIn = () => new Policy({ ...DEFAULT_POLICY, exportChanges: ['stderr'] });

function failedState(stderr, policy = optedIn()) {
  const state = { result: false, comment: 'Command "make" run', changes: { retcode: 2, stdout: 'output', stderr } };
  return readMinionReturn({ return: { 'cmd_|-build_|-make_|-run': state }, retcode: 2 }, true, policy).verdict;
}

const failedFunction = (fun, value, policy = optedIn()) =>
  readMinionReturn({ fun, return: value, retcode: 1 }, false, policy).verdict;

test('by default stderr is left out, and the verdict says so', () => {
  for (const verdict of [failedState('no disk', new Policy()), failedFunction('cmd.run', 'no disk', new Policy())]) {
    expect(verdict.stderrOmitted).toBe(true);
    expect(JSON.stringify(verdict)).not.toContain('no disk');
  }
  expect(failedState(' \n', new Policy()).stderrOmitted).toBeUndefined();
});

test('the last ten lines are kept, without colours or blank lines, and the reason stays as it is', () => {
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index}`);
  const verdict = failedState(`${lines.map((line) => `\u001b[31m${line}\u001b[0m`).join('\r\n\r\n')}\n`);
  expect(verdict.stderr).toBe(lines.slice(20).join('\n'));
  expect(verdict.reason).toBe('build: Command "make" run (exit code 2)');
});

test('the end of a very long stderr is kept', () => {
  const { stderr } = failedState(`${'x'.repeat(100_000)} the end`);
  expect(stderr).toMatch(/^…x+ the end$/);
  expect(stderr).toHaveLength(2000);
});

test('a secret is redacted, also where it starts above the last lines', () => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${'MIIEvQIBADANBgkq\n'.repeat(25)}-----END RSA PRIVATE KEY-----`;
  expect(failedState(`${key}\ncannot reach https://deploy:hunter2@db`).stderr).toBe(
    '[redacted]\ncannot reach https://deploy:[redacted]@db',
  );
});

test("of a function's return, only a command's stderr is kept", () => {
  expect(failedFunction('cmd.run', 'api not ready').stderr).toBe('api not ready');
  expect(failedFunction('cmd.run_all', { pid: 1, retcode: 1, stdout: 'a', stderr: 'b' }).stderr).toBe('b');
  for (const fun of ['cmd.run_stdout', 'pillar.get']) expect(failedFunction(fun, 'private').stderr).toBeUndefined();
});
