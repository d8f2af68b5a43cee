import { el, setText } from './dom.js';

/** The line under a control that tells how its action went. */
export class Feedback {
  readonly element = el('div', { className: 'mcp-hub-feedback', ariaLive: 'polite' });
  isBusy = false;

  /** Shows the text that `action` gives, or its error. A second press while it runs does nothing. */
  run(action: () => string | void | Promise<string | void>): void {
    if (this.isBusy) return;
    this.isBusy = true;
    this.show('');
    void (async () => action())()
      .then(
        (text) => this.show(text ?? ''),
        (error: Error) => this.show(error.message, true),
      )
      .finally(() => (this.isBusy = false));
  }

  show(text: string, isError = false): void {
    this.element.classList.toggle('mcp-hub-error', isError);
    setText(this.element, text);
  }
}
