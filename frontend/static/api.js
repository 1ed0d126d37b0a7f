export const UNREACHABLE = "Haystack can't be reached. Check the connection and try again.";

/** Calls the REST API, and throws the server's own explanation when it refuses. */
export async function api(method, path, body) {
  const isJson = body && !(body instanceof FormData);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(`/api/v1${path}`, { method, ...content }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  const reply = await response.json().catch(() => null);
  if (!response.ok) throw Object.assign(new Error(explain(response.status, reply)), { status: response.status });
  return reply;
}

/** A proxy in front of Haystack may refuse without a problem document. */
export function explain(status, problem) {
  if (problem?.detail) return problem.detail;
  if (status === 413) return "A proxy in front of Haystack refuses files of this size.";
  return `The server answered with status ${status}.`;
}

export function showError(element, message) {
  element.textContent = message ?? "";
  element.hidden = !message;
}

export const byId = (id) => document.getElementById(id);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
