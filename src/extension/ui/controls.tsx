// The panel's building blocks, in SillyTavern's look.
import { useSignal, type Signal } from '@preact/signals';
import type { ComponentChildren, InputHTMLAttributes, TextareaHTMLAttributes, VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { t } from '../i18n/translate.js';

export const PAGE_SIZE = 50;

interface Parent {
  children?: ComponentChildren;
}

/** SillyTavern clicks a focused control on Enter, and so does the browser with a real button. Once is enough. */
export function keepEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter') event.stopPropagation();
}

interface ButtonProps extends Parent {
  /** Without it, the button submits its form. */
  onClick?: (event: MouseEvent) => void;
  disabled?: boolean;
  'aria-label'?: string;
  'aria-pressed'?: boolean;
}

export const Button = (props: ButtonProps): VNode => (
  <button type={props.onClick ? 'button' : 'submit'} class="menu_button" onKeyDown={keepEnter} {...props} />
);

export const Row = (props: Parent): VNode => <div class="mcp-hub-row" {...props} />;

/** With `isNote`, it takes a line of its own in a summary. */
export const Hint = ({ children, isNote }: Parent & { isNote?: boolean }): VNode | null =>
  children ? <small class={isNote ? 'mcp-hub-hint mcp-hub-note' : 'mcp-hub-hint'}>{children}</small> : null;

interface Typed {
  value: string;
  onType: (text: string) => void;
}

export const boundTo = (text: Signal<string>): Typed => ({
  value: text.value,
  onType: (typed) => (text.value = typed),
});

/** Names, codes, addresses and JSON are nothing for a phone to correct. */
const verbatim = ({ value, onType }: Typed): object => ({
  value,
  onInput: (event: InputEvent) => onType((event.target as HTMLInputElement).value),
  autocomplete: 'off',
  autocapitalize: 'off',
  spellcheck: false,
});

export const Input = ({ value, onType, ...rest }: Typed & InputHTMLAttributes): VNode => (
  <input class="text_pole" {...verbatim({ value, onType })} {...rest} />
);

export const CodeInput = (props: Typed & InputHTMLAttributes): VNode => (
  <Input placeholder="XXXX-XXXX" autocapitalize="characters" maxLength={40} {...props} />
);

export const JsonArea = ({ value, onType, ...rest }: Typed & TextareaHTMLAttributes): VNode => (
  <textarea class="text_pole monospace" {...verbatim({ value, onType })} {...rest} />
);

interface SelectProps {
  id: string;
  value: string;
  options: readonly (readonly [value: string, label: string])[];
  onChoose: (value: string) => void;
  disabled?: boolean;
}

export const Select = ({ options, onChoose, ...rest }: SelectProps): VNode => (
  <select class="text_pole" onChange={(event) => onChoose(event.currentTarget.value)} {...rest}>
    {options.map(([value, label]) => (
      <option key={value} value={value}>
        {label}
      </option>
    ))}
  </select>
);

interface CheckboxProps {
  label: string;
  checked: boolean;
  indeterminate?: boolean;
  onSwitch: (isOn: boolean) => void;
}

export const Checkbox = ({ label, onSwitch, ...rest }: CheckboxProps): VNode => (
  <input
    type="checkbox"
    aria-label={label}
    onChange={(event) => onSwitch(event.currentTarget.checked)}
    {...rest}
  />
);

/** A label, above the control that takes its id and what goes beside that. */
export function Field({ label, children }: { label: string; children: (id: string) => VNode }): VNode {
  const id = `mcp-hub-${useId()}`;
  return (
    <div class="mcp-hub-field">
      <label for={id}>{label}</label>
      <Row>{children(id)}</Row>
    </div>
  );
}

export function Form({ onSubmit, children }: Parent & { onSubmit: () => void }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return <form onSubmit={submit}>{children}</form>;
}

interface DetailsProps extends Parent {
  summary: ComponentChildren;
  title?: string;
  class?: string;
  /** For a parent that needs to know or set it. */
  isOpen?: Signal<boolean>;
}

/** The content is built when it first opens, and then stays, with what was typed in it. */
export function Details({ summary, title, children, isOpen: given, ...rest }: DetailsProps): VNode {
  const own = useSignal(false);
  const isOpen = given ?? own;
  const wasOpened = useRef(false);
  wasOpened.current ||= isOpen.value;
  return (
    <details open={isOpen.value} onToggle={(event) => (isOpen.value = event.currentTarget.open)} {...rest}>
      <summary title={title}>{summary}</summary>
      {wasOpened.current && children}
    </details>
  );
}

interface PagedProps<Item> {
  items: readonly Item[];
  children: (item: Item) => VNode;
}

/** Builds rows only for the start of a long list, and more on request. */
export function Paged<Item>({ items, children: row }: PagedProps<Item>): VNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const count = items.length - limit;
  return (
    <div>
      {items.slice(0, limit).map(row)}
      {count > 0 && (
        <Button onClick={() => setLimit(limit + PAGE_SIZE)}>
          {t('Show more ({count} left)', { count })}
        </Button>
      )}
    </div>
  );
}
