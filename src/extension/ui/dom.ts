// Everything shown is built from nodes and text, so that nothing from a tool or server is read as HTML.

export type Child = Node | string | false | undefined;

type Properties<Element> = Partial<Omit<Element, 'innerHTML' | 'outerHTML' | 'style'>>;

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** SillyTavern clicks a focused control on Enter, and so does the browser with a real button. Once is enough. */
export function keepEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter') event.stopPropagation();
}

/** Without `onClick`, it submits its form. */
export function button(label: string, onClick?: (event: MouseEvent) => void): HTMLButtonElement {
  const type = onClick ? 'button' : 'submit';
  return el('button', { type, className: 'menu_button', onclick: onClick, onkeydown: keepEnter }, label);
}

export const box = (className: string, ...children: Child[]): HTMLDivElement =>
  el('div', { className }, ...children);

export const row = (...children: Child[]): HTMLDivElement => box('mcp-hub-row', ...children);

export const hint = (text?: string): HTMLElement => el('small', { className: 'mcp-hub-hint' }, text);

/** For names, codes and addresses, which a phone must not correct. */
export function input(properties: Properties<HTMLInputElement> = {}): HTMLInputElement {
  const verbatim = { autocomplete: 'off', autocapitalize: 'off', spellcheck: false } as const;
  return el('input', { className: 'text_pole', ...verbatim, ...properties });
}

export const jsonArea = (properties: Properties<HTMLTextAreaElement>): HTMLTextAreaElement =>
  el('textarea', {
    className: 'text_pole monospace',
    autocapitalize: 'off',
    spellcheck: false,
    ...properties,
  });

export const select = (...options: HTMLOptionElement[]): HTMLSelectElement =>
  el('select', { className: 'text_pole' }, ...options);

export function checkbox(label: string, onChange: (isOn: boolean) => void): HTMLInputElement {
  const control = el('input', { type: 'checkbox', ariaLabel: label });
  control.onchange = () => onChange(control.checked);
  return control;
}

let fieldCount = 0;

/** A labelled control, and what goes beside it. */
export function field(label: string, control: HTMLElement, ...beside: Child[]): HTMLDivElement {
  control.id = `mcp-hub-field-${++fieldCount}`;
  return box('mcp-hub-field', el('label', { htmlFor: control.id }, label), row(control, ...beside));
}

export function form(onSubmit: () => void, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return el('form', { onsubmit }, ...children);
}

/** Leaves the same text alone, so that a selection survives and a screen reader stays quiet. */
export function setText(element: HTMLElement, text = ''): void {
  if (element.textContent !== text) element.textContent = text;
}
