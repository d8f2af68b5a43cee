// The build puts this in place of the SDK's own platform file, which brings a second copy of Ajv to check
// results against output schemas. The hub relays results unchecked, so that copy would only slow the start.

export const CORS_IS_POSSIBLE = false;

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error("The hub does not check a server's results against its schemas.");
  }
}
