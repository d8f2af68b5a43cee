import type { Page } from 'playwright-core';
import type { TestHub } from '../../support/hub.js';

declare const SillyTavern: { getContext(): any };

/** One page of SillyTavern, and what a user does there. */
export class Tab {
  /** Uncaught errors in the page. */
  readonly errors: Error[] = [];

  constructor(readonly page: Page) {
    page.on('pageerror', (error) => this.errors.push(error));
  }

  get panel() {
    return this.page.locator('#mcp-hub');
  }

  /** Without a URL, reloads. */
  async load(url = this.page.url()): Promise<this> {
    await this.page.goto(url);
    await this.page.waitForFunction(() => 'SillyTavern' in globalThis);
    await this.inTavern(
      ({ eventSource, eventTypes }) =>
        new Promise<void>((resolve) => eventSource.on(eventTypes.APP_READY, resolve)),
    );
    return this;
  }

  /** A second tab of the same profile, paired if this one is. */
  async duplicate(): Promise<Tab> {
    return new Tab(await this.page.context().newPage()).load(this.page.url());
  }

  /** Runs in the page, with `SillyTavern.getContext()` and one JSON value. It cannot see the test's variables. */
  inTavern<Result>(run: (context: any, value: any) => Result, value?: unknown): Promise<Awaited<Result>> {
    return this.page.evaluate(`(${run.toString()})(SillyTavern.getContext(), ${JSON.stringify(value)})`);
  }

  /** Runs a script as if it were typed, and resolves to its pipe. */
  script(text: string): Promise<string> {
    return this.inTavern(
      async (context, text) => (await context.executeSlashCommandsWithOptions(text)).pipe,
      text,
    );
  }

  /** Through "Install extension", as a user does. */
  async installExtension(url: string) {
    await this.showExtensions(true);
    await this.page.click('#third_party_extension_button');
    const popup = this.page.locator('dialog[open]').last();
    await popup.locator('.popup-input').fill(url);
    await popup.locator('.popup-button-ok').click();
    await this.page.getByText('Yes, install it').click();
    await this.page.getByText('has been installed successfully').waitFor();
    await this.page.locator('script[src$="/bin/extension/main.js"]').waitFor({ state: 'attached' });
    await this.clearToasts();
  }

  /** Pairs without the panel, as another tab would. `address` is the one that the extension will use. */
  async useToken(hub: TestHub, address = 'ws://localhost:5005') {
    const saved = JSON.stringify({ version: 1, tokens: { [address]: hub.token } });
    await this.page.evaluate((value) => {
      localStorage.setItem('mcp-hub', value);
      dispatchEvent(new StorageEvent('storage', { key: 'mcp-hub' }));
    }, saved);
  }

  /** Pairs through the panel, and leaves it open. */
  async pair(hub: TestHub) {
    const member = await hub.member([]);
    const { code } = (await member.request('create_pairing_code')).data;
    member.socket.close();
    await this.openPanel();
    await this.panel.getByLabel('Pairing code').fill(code);
    await this.panel.getByRole('button', { name: 'Pair', exact: true }).click();
    await this.untilState('connected');
  }

  untilState(state: 'connected' | 'unpaired' | 'offline' | 'insecure') {
    return this.page.locator(`#mcp-hub[data-state="${state}"]`).waitFor({ state: 'attached' });
  }

  async openPanel() {
    await this.showExtensions(true);
    const toggle = this.panel.locator('.inline-drawer-toggle');
    if ((await toggle.getAttribute('aria-expanded')) !== 'true') await toggle.click();
  }

  /** Opens or closes SillyTavern's Extensions drawer, which covers the chat. */
  async showExtensions(isWanted: boolean) {
    const isOpen = (await this.page.locator('#rm_extensions_block.openDrawer').count()) > 0;
    if (isOpen !== isWanted) await this.page.click('#extensions-settings-button .drawer-toggle');
  }

  /** Opens a character's chat. 0 is Seraphina, who comes with SillyTavern. */
  async selectCharacter(id = 0) {
    await this.page.waitForFunction(() => SillyTavern.getContext().onlineStatus !== 'no_connection');
    await this.inTavern((context, id) => context.selectCharacterById(id), id);
  }

  /** Sets keys of the Chat Completion settings, such as `function_calling`, `stream_openai` or `n`. */
  setCompletionSettings(settings: object) {
    return this.inTavern(
      (context, settings) => void Object.assign(context.chatCompletionSettings, settings),
      settings,
    );
  }

  /** Sends a message, and resolves once the turn has begun. */
  async startTurn(text: string) {
    await this.showExtensions(false);
    const before = await this.inTavern(({ chat }) => chat.length);
    await this.page.fill('#send_textarea', text);
    await this.page.click('#send_but');
    // SillyTavern ignores the button while it still saves the last turn, and then leaves the text in the box.
    const hasBegun = (length: number) => {
      if (document.querySelector<HTMLTextAreaElement>('#send_textarea')!.value)
        document.getElementById('send_but')!.click();
      return SillyTavern.getContext().chat.length > length;
    };
    await this.page.waitForFunction(hasBegun, before, { polling: 50 });
  }

  async untilReply(text: string) {
    await this.page.locator('#chat .last_mes .mes_text').getByText(text).first().waitFor();
    await this.untilIdle();
  }

  /** SillyTavern looks idle while it still saves a streamed reply, and a generation begun then never ends. */
  async untilIdle() {
    await this.page.locator('body:not([data-generating]) #send_but').waitFor();
    await this.untilStreamIsOver();
  }

  async untilStreamIsOver() {
    const isOver = () => SillyTavern.getContext().streamingProcessor?.isStopped ?? true;
    await this.page.waitForFunction(isOver, undefined, { polling: 20 });
  }

  /** A whole turn, which must end with the model saying `reply`. */
  async say(text: string, reply = 'OK.') {
    await this.startTurn(text);
    await this.untilReply(reply);
  }

  clearToasts() {
    return this.page.evaluate('toastr.remove()');
  }
}
