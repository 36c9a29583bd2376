import type { Browser, Locator, Page } from 'playwright-core';

/** The exporter's pages in a browser's tab. */
export class Tab {
  readonly main: Locator;
  /**
   * What must never happen: an exception, an error in the console, a breach of the content security policy, a dialog, a
   * missing file, or a request outside `base`.
   */
  readonly faults: string[] = [];

  private constructor(
    readonly page: Page,
    private readonly base: string,
  ) {
    this.main = page.getByRole('main');
    page.on('pageerror', ({ message }) => this.faults.push(message));
    page.on('dialog', (dialog) => this.faults.push(`dialog ${dialog.message()}`));
    page.on('request', (request) => request.url().startsWith(base) || this.faults.push(`request ${request.url()}`));
    page.on('console', (message) => {
      const { url } = message.location();
      const isAnswer = message.text().startsWith('Failed to load') && /\/api\/|\/session$/.test(url);
      if (message.type() === 'error' && !isAnswer) this.faults.push(`${message.text()} ${url}`);
    });
  }

  /** Opens an empty tab for the pages at `base`, in a browser that is five and a half hours ahead of UTC. */
  static async open(browser: Browser, base: string): Promise<Tab> {
    const page = await browser.newPage({ timezoneId: 'Asia/Kolkata', reducedMotion: 'reduce' });
    page.setDefaultTimeout(30_000);
    return new Tab(page, base);
  }

  /** The address below the base. */
  get address(): string {
    return decodeURIComponent(this.page.url().slice(this.base.length));
  }

  /** Loads an address, as when it is pasted. */
  async load(path: string): Promise<void> {
    await this.page.goto(this.base + path);
  }

  /** Goes to an address as Forward does, which costs a tenth of loading it. Nothing stays of the page before. */
  async go(path: string): Promise<void> {
    for (const each of ['/nowhere', path]) {
      await this.page.evaluate(`
        history.pushState(null, '', ${JSON.stringify(this.base + each)});
        dispatchEvent(new PopStateEvent('popstate'));
      `);
    }
  }

  /** The text of each row's cell in a column of the first table. */
  column(title: string): Promise<string[]> {
    return this.main.locator('table').first().locator(`td[data-title="${title}"]`).allInnerTexts();
  }

  /** The nodes of a run that are in view, in the order shown. */
  nodes(): Promise<(string | undefined)[]> {
    return this.main.locator('[data-node]').evaluateAll((nodes) => nodes.map(({ dataset }) => dataset.node));
  }

  /** Presses Tab until this has the focus, and throws if the focus comes round without reaching it. */
  async tabTo(target: Locator): Promise<void> {
    await target.waitFor();
    const element = await target.elementHandle();
    for (let presses = 0; presses < 80; presses++) {
      if (await element!.evaluate((each) => each.matches(':focus'))) return;
      await this.page.keyboard.press('Tab');
    }
    throw new Error(`Tab does not reach ${String(target)}`);
  }
}
