import { context } from './context.js';

/** What opens or closes a turn in the instruct template, or in a plain chat. */
export function turnMarkers(history: readonly { readonly name: string }[]): string[] {
  const { powerUserSettings, name1, name2, substituteParams } = context();
  const { instruct } = powerUserSettings;
  const names = [...new Set([name1, name2, ...history.map(({ name }) => name)])];
  const sequences = Object.entries(instruct.enabled ? instruct : {})
    .filter(([key, value]) => /_(sequence|suffix|prefix)$/.test(key) && typeof value === 'string')
    .flatMap(([, sequence]) =>
      [...names, 'System'].map((name) => String(sequence).replace(/{{name}}/gi, () => name)),
    );
  return [
    ...[...new Set(sequences)].map((text) => substituteParams(text)),
    ...(instruct.enabled ? [] : names.map((name) => `\n${name}:`)),
  ];
}
