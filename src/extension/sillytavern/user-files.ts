// The files that SillyTavern keeps for its user, which every tab and device shares.
import { context } from './context.js';

function checked(response: Response): Response {
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

export async function upload(kind: 'files' | 'images', fields: object): Promise<Response> {
  const request = { method: 'POST', headers: context().getRequestHeaders(), body: JSON.stringify(fields) };
  return checked(await fetch(`/api/${kind}/upload`, request));
}

/** Undefined if there is no such file. */
export async function readUserFile(name: string): Promise<string | undefined> {
  const response = await fetch(`/user/files/${name}`, { cache: 'no-store' });
  return response.status === 404 ? undefined : checked(response).text();
}

export async function writeUserFile(name: string, text: string): Promise<void> {
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  await upload('files', { name, data: btoa(bytes.join('')) });
}
