import { homedir } from 'node:os';

/** Expands a leading `~` in a path, as a shell would if one stood in between. */
export const expandTilde = (word: string): string => word.replace(/^~(?=$|[\\/])/, () => homedir());
