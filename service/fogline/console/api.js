// Requests to the service. Each one ends, with an answer or with an error that says why in plain words.

// Relative, for a proxy that adds a prefix; and without a login in the address, which fetch refuses.
const BASE = location.origin + location.pathname;
const WAIT_S = 6; // A little longer than the service waits for Redis, so that it can say which is at fault.

export const address = (path) => new URL(path, BASE).href;
export const cameraPath = (id) => `v1/cameras/${encodeURIComponent(id)}`;

export async function request(path, { method = "GET", json, body, waitS = WAIT_S } = {}) {
  let response, blob;
  try {
    response = await fetch(address(path), {
      method,
      body: json ? JSON.stringify(json) : body,
      // The first keeps the browser from asking for a key when a session ends.
      headers: { "Fogline-Console": "1", ...(json && { "Content-Type": "application/json" }) },
      signal: AbortSignal.timeout(waitS * 1000),
    });
    blob = await response.blob();
  } catch (error) {
    const isHung = error.name === "TimeoutError" || error.name === "AbortError";
    throw new Error(isHung ? `the service did not answer within ${waitS} s` : "the service cannot be reached");
  }
  const { status, headers } = response;
  if (response.ok) return { blob, headers };
  const { detail } = await parsed(blob).catch(() => ({}));
  throw Object.assign(new Error(detail ?? `the service answered with status ${status}`), { status });
}

const parsed = async (blob) => JSON.parse(await blob.text());

export const ask = async (path, options) => parsed((await request(path, options)).blob);
