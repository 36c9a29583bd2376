import { expect, test, vi } from 'vitest';
import { listenerOf } from '../../../exporter/src/daemon/sinks.ts';

test.each([
  ['spans', (listener) => listener.send({ root: { jid: '7' }, tree: null })],
  ['spans', (listener) => listener.sendLate({ root: { jid: '7' }, jid: '7', result: {} })],
  ['metrics', (listener) => listener.started({ jid: '7' }, 1, true)],
])('an exception in %s is counted and logged with the jid, and does not reach the tracker', (stage, act) => {
  const sinks = { budget: 1e6, metrics: { internalError: vi.fn() }, log: { often: vi.fn() } };
  act(listenerOf(() => sinks));
  expect(sinks.metrics.internalError.mock.calls).toEqual([[stage]]);
  expect(sinks.log.often.mock.calls[0][1]).toMatch(/^internal error .*\(jid 7\): TypeError/);
});
