import { expect, test, vi } from 'vitest';
import { deliver } from '../../../exporter/src/traces/delivery.ts';

test('if sending throws, the spans are kept and sent again', async () => {
  const stop = new AbortController();
  const queue = { peek: async () => [{ id: 1, items: [{}] }], remove: () => stop.abort() };
  const send = vi.fn().mockRejectedValueOnce(new Error('no SDK')).mockResolvedValue({ kind: 'accepted', rejected: 0 });
  const observer = { sent: vi.fn(), failed: vi.fn(), dropped: expect.unreachable };
  await deliver(queue, send, observer, stop.signal);
  expect([observer.failed.mock.calls, observer.sent.mock.calls]).toEqual([[['Error: no SDK']], [[1]]]);
});
