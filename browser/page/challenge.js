// This file runs by itself, when a request has had no answer for a while.

/**
 * Returns, as JSON, the header with which an address asks for a password, or an empty string.
 * @param {string} address
 * @param {number} ms the longest wait
 */
async function challengeOf(address, ms) {
  const response = await fetch(address, { method: "HEAD", credentials: "omit", cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(ms) });
  return JSON.stringify((response.status === 401 && response.headers.get("www-authenticate")) || "");
}
