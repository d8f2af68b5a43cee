/** `LogLevel` and `log_level` can only mean `logLevel`. */
export const bareSpelling = (key: string): string => key.replace(/[-_\s]/g, '').toLowerCase();

export function properSpelling<Key extends string>(written: string, known: readonly Key[]): Key | undefined {
  const bare = bareSpelling(written);
  return known.find((key) => bareSpelling(key) === bare);
}

/** A slip is one letter added, dropped or replaced, or two letters swapped. */
function isWithinSlips(first: string, second: string, slips: number): boolean {
  if (first === second) return true;
  if (slips === 0 || Math.abs(first.length - second.length) > slips) return false;
  let same = 0;
  while (first[same] === second[same]) same += 1;
  const after = (inFirst: number, inSecond: number): boolean =>
    isWithinSlips(first.slice(same + inFirst), second.slice(same + inSecond), slips - 1);
  const swapped = first[same] === second[same + 1] && first[same + 1] === second[same];
  return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}

/** The known key that `written` is probably a mistyping of. */
export function likelyMeant(written: string, known: readonly string[]): string | undefined {
  const bare = bareSpelling(written);
  return known.find((key) => isWithinSlips(bare, bareSpelling(key), key.length > 7 ? 2 : 1));
}
