// Keeps the page current without losing the reader's place. The server renders everything. This script only fetches
// the same address again, and changes the nodes that differ. The page works without it.
"use strict";
const interval = 10000;
let busy = false;

// patch makes a node like its fresh version. An element with an id is found again wherever it has moved.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.matches("input") || node.matches("select:focus")) return;
  const chosen = node.matches("select") ? node.selectedOptions[0].cloneNode(true) : null;
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);
  patchChildren(node, fresh);
  if (chosen) {
    if (![...node.options].some((option) => option.value === chosen.value)) node.add(chosen);
    node.value = chosen.value;
  }
}

function patchChildren(node, fresh) {
  const unused = new Map();
  const keyOf = (child) => child.nodeName + "#" + (child.id ?? "");
  for (const child of node.childNodes) {
    if (!unused.has(keyOf(child))) unused.set(keyOf(child), []);
    unused.get(keyOf(child)).push(child);
  }
  const children = [...fresh.childNodes].map((child) => {
    const old = unused.get(keyOf(child))?.shift();
    if (old) patch(old, child);
    return old ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  // An element that is moved loses the focus, so the white space between elements is taken out and put back instead.
  for (const child of children) if (child.nodeValue?.trim() === "") child.remove();
  let next = node.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

// show puts the fresh page in place, and keeps the first element in view where it was on the screen.
function show(fresh) {
  const places = [...document.querySelectorAll("main [id]")]
    .filter((element) => element.checkVisibility?.() !== false)
    .map((element) => ({ id: element.id, top: element.getBoundingClientRect().top }))
    .filter((place) => place.top >= 0);
  const open = [...document.querySelectorAll("details[open]")].map((fold) => fold.id);
  document.title = fresh.title;
  patch(document.querySelector("main"), fresh.querySelector("main"));
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  // A row whose state has changed may have moved far from its neighbours, so the middle one of the first few shifts counts.
  const shifts = places
    .filter((place) => document.getElementById(place.id))
    .slice(0, 3)
    .map((place) => document.getElementById(place.id).getBoundingClientRect().top - place.top)
    .sort((a, b) => a - b);
  if (scrollY > 0 && shifts.length > 0) scrollBy(0, shifts[shifts.length >> 1]);
}

async function refresh() {
  if (busy || document.hidden) return;
  busy = true;
  let failed = false;
  try {
    const answer = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(2 * interval) });
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    failed = !answer.ok || !fresh.getElementById("verdict");
    if (!failed) show(fresh);
  } catch {
    failed = true;
  }
  busy = false;
  document.getElementById("offline").hidden = !failed;
  document.body.classList.toggle("offline", failed);
}

setInterval(refresh, interval);
document.addEventListener("visibilitychange", refresh);
