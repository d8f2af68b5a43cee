const SAFE_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;
const HASH_LENGTH = 10;
const ROOM = 64 - HASH_LENGTH - 1;
const HEAD_LENGTH = 20;

/** FNV-1a in 64 bits, since a plain-http page has no `crypto.subtle`. Users' settings rely on its values. */
function hash(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    value = BigInt.asUintN(64, (value ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return value.toString(36).padStart(HASH_LENGTH, '0').slice(-HASH_LENGTH);
}

/** Drops the middle: in `server__tool` the start names the server and the end the tool. */
function shorten(name: string): string {
  if (name.length <= ROOM) return name;
  return `${name.slice(0, HEAD_LENGTH)}__${name.slice(HEAD_LENGTH + 2 - ROOM)}`;
}

/** A name that every model provider accepts. It depends on nothing but `name`, and a safe one is unchanged. */
export function safeName(name: string): string {
  if (SAFE_NAME.test(name)) return name;
  const readable = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '_')
    .replace(/^(?=[\d-])/, '_');
  return `${shorten(readable)}_${hash(name)}`;
}
