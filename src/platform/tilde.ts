import { homedir } from 'node:os';

/** Expands a leading `~/` in a word of a command, as a shell would if one stood in between. */
export const expandTilde = (word: string): string => word.replace(/^~(?=[\\/])/, () => homedir());
