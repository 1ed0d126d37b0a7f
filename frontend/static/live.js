export async function fetchPage(url) {
  const response = await fetch(url);
  // The item is gone or the session is over; the page itself says which.
  if (response.status === 404 || response.status === 401) location.reload();
  if (!response.ok) throw new Error(`status ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Changes `old` to match `fresh` in place, so that focus, scrolling and clicks survive. */
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  after.forEach((node, index) => (before[index] ? morph(before[index], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

/** Calls `refresh` again and again while something on the page is marked as busy. */
export async function refreshWhileBusy(refresh, everyMs = 1000) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, everyMs));
    // A failure is most likely a restart of the server, and the next round tries again.
    if (!document.hidden && document.querySelector("[data-busy]")) await refresh().catch(() => {});
  }
}
