// SillyTavern has no hook between building a request and sending it, so this stands in for one `fetch`.

/** Where SillyTavern sends a prompt, for each kind of back end. */
export const GENERATE_ROUTE = /^\/api\/(backends\/[\w-]+\/generate|novelai\/generate|horde\/generate-text)$/;

type Answerer = (route: string, options: RequestInit) => Promise<Response>;

/** Answers the page's next request to one of `routes`. Returns the function that gives up waiting for it. */
export function answerNextRequest(routes: RegExp, answer: Answerer): () => void {
  const original = globalThis.fetch;
  let isWaiting = true;
  const giveUp = (): void => {
    isWaiting = false;
    // Another extension may have wrapped ours since, which then only passes requests on.
    if (globalThis.fetch === standIn) globalThis.fetch = original;
  };
  const standIn: typeof fetch = (route, options = {}) => {
    if (!isWaiting || typeof route !== 'string' || !routes.test(route)) return original(route, options);
    giveUp();
    return answer(route, options);
  };
  globalThis.fetch = standIn;
  return giveUp;
}
