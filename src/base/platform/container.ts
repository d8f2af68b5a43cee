import { existsSync } from 'node:fs';

/** The name by which a container reaches the computer that it runs on. Undefined outside a container. */
export function hostAlias(exists: (path: string) => boolean = existsSync): string | undefined {
  if (exists('/run/.containerenv')) return 'host.containers.internal';
  return exists('/.dockerenv') ? 'host.docker.internal' : undefined;
}
