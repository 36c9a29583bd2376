import { chromium, type Browser } from 'playwright-core';
import { installSystemProgram } from './programs.ts';

/** Launches the system's Chromium, headless. End it with `close()`; Playwright also ends it when this process exits. */
export async function startChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: await installSystemProgram('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });
}
