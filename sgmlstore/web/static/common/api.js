// Talking to the server. Aborting a request closes its connection, and the server then cancels its work.

export async function get(path, values = {}, signal = undefined) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  return (await ask(`api/${path}?${new URLSearchParams(given)}`, { signal })).json();
}

export async function send(method, path, values, signal) {
  return (await ask(`api/${path}`, withBody(method, values, signal))).json();
}

export function post(path, values, signal) {
  return send("POST", path, values, signal);
}

/** A file, under the name that the server gives it. */
export async function fetchFile(path, values, signal) {
  const response = await ask(`api/${path}`, withBody("POST", values, signal));
  const [, name] = response.headers.get("Content-Disposition").match(/filename=(.*)/);
  return { name, content: await response.blob() };
}

function withBody(method, values, signal) {
  return { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(values), signal };
}

/** The response; or an Error, which for a wrong query has its `offset`, `length` and `rewrites`. */
async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError"
      ? error
      : new Error("The server does not answer. Is `sgmlstore serve` running?");
  });
  if (response.ok) return response;
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new Error(`The server refused the request: ${response.statusText}.`);
  }
  const { error, ...details } = await response.json();
  throw Object.assign(new Error(error), details);
}
