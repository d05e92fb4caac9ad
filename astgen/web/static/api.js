// Calls to the server, with a timeout.

import { parseResponse } from "./json.js";

const TIMEOUT_SECONDS = 8;
const MAX_TIMEOUT_SECONDS = 64;

// Returns the response body, or `{error, canRetry}`. The timeout doubles with `retryCount`, so a slow request finishes.
export async function fetchJson(path, body, retryCount) {
  const timeoutSeconds = Math.min(TIMEOUT_SECONDS * 2 ** retryCount, MAX_TIMEOUT_SECONDS);
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body };
  try {
    const response = await fetch(path, { ...post, signal: AbortSignal.timeout(1000 * timeoutSeconds) });
    const content = parseResponse(await response.text());
    return response.status === 429 ? { ...content, canRetry: true } : content;
  } catch (error) {
    const timeoutMessage = `Timeout: the server did not respond within ${timeoutSeconds} s.`;
    return { error: error.name === "TimeoutError" ? timeoutMessage : "The server is unreachable.", canRetry: true };
  }
}
