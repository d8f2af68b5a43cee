#!/usr/bin/env node
import { existsSync } from 'node:fs';

const program = new URL('../dist/cli-entry.js', import.meta.url);
if (existsSync(program)) {
  await import(program.href);
} else {
  console.error('mcp-hub has not been built yet. Run "npm install" in its folder, then try again.');
  process.exitCode = 1;
}
