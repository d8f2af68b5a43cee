const MIN_DELETES_BETWEEN_COPIES = 256;

/**
 * A map whose entries come and go quickly. V8 moves a long-lived `Map` among its old objects, where ended calls
 * stay in memory until a full collection. A fresh copy now and then avoids that. With a plain `Map`, the
 * benchmark's row "100 B, 64 in flight" takes a quarter more CPU.
 */
export class ChurnMap<Key, Value> {
  private entries = new Map<Key, Value>();
  private deletes = 0;

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.entries.set(key, value);
  }

  delete(key: Key): void {
    this.entries.delete(key);
    if (++this.deletes < MIN_DELETES_BETWEEN_COPIES + 8 * this.entries.size) return;
    this.deletes = 0;
    this.entries = new Map(this.entries);
  }

  values(): Value[] {
    return [...this.entries.values()];
  }
}
