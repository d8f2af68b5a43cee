// A .js file of the user's is CommonJS or an ES module by what it says, whatever package.json is above it.
import { compileFunction, constants } from 'node:vm';

/** Installed packages mean what their package.json says. */
export function isOwnScript(pathOrUrl: string): boolean {
  return /\.js$/i.test(pathOrUrl) && !/[\\/]node_modules[\\/]/.test(pathOrUrl);
}

export function compileCommonJs(source: string, filename: string): Function {
  return compileFunction(source, ['exports', 'require', 'module', '__filename', '__dirname'], {
    filename,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}

export function isCommonJs(source: string): boolean {
  try {
    compileCommonJs(source, '');
    return true;
  } catch {
    return false;
  }
}
