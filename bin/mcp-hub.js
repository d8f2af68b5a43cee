#!/usr/bin/env node
import { existsSync } from 'node:fs';
import module from 'node:module';

// From Node 22 on, this shortens every later start.
module.enableCompileCache?.();

const program = new URL('../dist/cli.js', import.meta.url);
if (existsSync(program)) {
  await import(program.href);
} else {
  console.error('mcp-hub has not been built yet. Run "npm install" in its folder, then try again.');
  process.exitCode = 1;
}
