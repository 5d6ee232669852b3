// Talking to the server.

export function apiUrl(path, values = {}) {
  return `api/${path}?${new URLSearchParams(values)}`;
}

export function get(path, values, signal) {
  return ask(apiUrl(path, values), { signal });
}

export function send(method, path, values, signal) {
  const headers = { "Content-Type": "application/json" };
  return ask(`api/${path}`, { method, headers, body: JSON.stringify(values), signal });
}

/** The answer; or an Error, which for a wrong query has its `offset` and `length`. */
async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError"
      ? error
      : new Error("The server does not answer. Is `sgmlstore serve` running?");
  });
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new Error(`The server refused the request: ${response.statusText}.`);
  }
  const answer = await response.json();
  if (!response.ok)
    throw Object.assign(new Error(answer.error), { offset: answer.offset, length: answer.length });
  return answer;
}
