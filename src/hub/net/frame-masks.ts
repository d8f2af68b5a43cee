// The build gives this to `ws` in place of its native add-on, which has no binary where the portable engine runs.
// Without either, `ws` takes a byte at a time, which is a third of a large call's cost.

export function unmask(bytes: Buffer, key: Buffer): void {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const word = key.readInt32LE(0);
  let at = 0;
  for (const last = bytes.length - 4; at <= last; at += 4)
    words.setInt32(at, words.getInt32(at, true) ^ word, true);
  for (; at < bytes.length; at++) bytes[at]! ^= key[at % 4]!;
}

export function mask(source: Buffer, key: Buffer, output: Buffer, offset: number, length: number): void {
  const target = output.subarray(offset, offset + length);
  target.set(source.subarray(0, length));
  unmask(target, key);
}
