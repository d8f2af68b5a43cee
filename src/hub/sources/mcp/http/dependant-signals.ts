class SelfCleaningSet extends Set<WeakRef<AbortSignal>> {
  private readonly collected = new FinalizationRegistry<WeakRef<AbortSignal>>((ref) => this.delete(ref));

  override add(ref: WeakRef<AbortSignal>): this {
    this.collected.register(ref.deref()!, ref);
    return super.add(ref);
  }
}

/**
 * On Node 20, `AbortSignal.any` leaves an entry in each of its sources for as long as that source lives. This
 * makes a new, long-lived signal drop the entries of collected signals, as later versions do by themselves.
 */
export function forgetCollectedDependants(signal: AbortSignal): void {
  if (parseInt(process.versions.node) > 22) return;
  AbortSignal.any([signal]);
  const key = Object.getOwnPropertySymbols(signal).find(
    ({ description }) => description === 'kDependantSignals',
  );
  if (key) Reflect.set(signal, key, new SelfCleaningSet());
}
