export interface View<Item> {
  readonly element: HTMLElement;
  update(item: Item): void;
}

/** A list whose rows stay in place between updates, with their focus, typed text and open details. */
export class KeyedList<Item> {
  readonly element = document.createElement('div');
  private views = new Map<unknown, View<Item>>();

  constructor(
    private readonly keyOf: (item: Item) => unknown,
    private readonly create: (item: Item) => View<Item>,
  ) {}

  update(items: readonly Item[]): void {
    const before = this.views;
    this.views = new Map();
    for (const item of items) {
      const key = this.keyOf(item);
      const view = before.get(key) ?? this.create(item);
      this.views.set(key, view);
      view.update(item);
    }
    for (const [key, view] of before) if (!this.views.has(key)) view.element.remove();
    let next = this.element.firstChild;
    for (const { element } of this.views.values()) {
      if (element === next) next = next.nextSibling;
      else this.element.insertBefore(element, next);
    }
  }
}
