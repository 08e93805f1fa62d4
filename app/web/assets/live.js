// Keeps a live run's page current. The server renders and escapes every part; this only puts them in place.
const find = (/** @type {string} */ selector) =>
  /** @type {HTMLElement} */ (document.querySelector(selector));
const steps = find("#steps");
const address = new URL(find("[data-events]").dataset.events ?? "", location.href);

/**
 * Changes only what differs, so that focus, selection and opened folds stay as the reader left them.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement && old.open) fresh.open = true;
  if (!old.cloneNode().isEqualNode(fresh.cloneNode())) return old.replaceWith(fresh);
  updateChildren(old, [...fresh.childNodes]);
}

/**
 * @param {Node} parent
 * @param {ChildNode[]} nodes
 */
function updateChildren(parent, nodes) {
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
  nodes.forEach((node, index) =>
    parent.childNodes[index] ? update(parent.childNodes[index], node) : parent.appendChild(node),
  );
}

/** @param {string} html */
function parse(html) {
  return [...Object.assign(document.createElement("template"), { innerHTML: html }).content.childNodes];
}

/** @param {{ head: string, steps: [number, string][] }} change */
function show(change) {
  const isFollowing = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 40;
  updateChildren(find("#head"), parse(change.head));
  for (const [index, html] of change.steps) {
    const [old, fresh] = [steps.children[index], parse(html)[0]];
    if (old && fresh) update(old, fresh);
    else if (fresh) steps.append(fresh);
  }
  if (isFollowing) scrollTo(0, document.body.scrollHeight);
}

/** A browser would give up for good at the first answer that is not a 200, as a restart gives. */
function listen() {
  const stream = new EventSource(address);
  stream.addEventListener("message", ({ data, lastEventId }) => {
    const change = JSON.parse(data);
    address.searchParams.set("seen", lastEventId);
    find("#offline").hidden = true;
    show(change);
    if (change.hasEnded) stream.close();
  });
  stream.addEventListener("error", () => {
    stream.close();
    find("#offline").hidden = false;
    setTimeout(listen, 2000);
  });
}

listen();
