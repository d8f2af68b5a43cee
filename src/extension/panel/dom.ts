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

export function button(label: string, onClick: () => void): HTMLButtonElement {
  return el('button', { type: 'button', className: 'menu_button', onclick: onClick }, label);
}
