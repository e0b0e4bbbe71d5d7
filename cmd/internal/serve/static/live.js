// This script keeps a page up to date. Every page and action works without it.
//
// The server says when the page has changed, and the page then fetches itself again. Each
// element with data-live is replaced by its new version. The cards of the inbox are never
// replaced or moved, so that nothing changes under a finger that is about to approve it.
"use strict";

const maxLogLines = 500;
const offline = document.getElementById("offline");
// served has each live element's markup as the server last sent it, by its id.
const served = new Map();
// streams has the open EventSource of each element that follows one.
const streams = new Map();

function replaceRegion(region, fresh) {
  if (served.get(region.id) === fresh.innerHTML) return;
  served.set(region.id, fresh.innerHTML);

  for (const old of region.querySelectorAll("details[id]")) {
    const same = fresh.querySelector("#" + CSS.escape(old.id));
    if (same) same.open = old.open;
  }
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const focusedName = focused && nameOf(focused);
  region.replaceChildren(...fresh.childNodes);
  if (focused) {
    const controls = [...region.querySelectorAll("a, button, summary")];
    controls.find(control => nameOf(control) === focusedName)?.focus({ preventScroll: true });
  }
}

// nameOf returns what a control is known by in the next version of its page.
function nameOf(control) {
  return control.id || control.getAttribute("href") || control.parentElement.id;
}

// mergeCards adds the new cards at the end, and disables those that no longer wait as they are shown.
function mergeCards(list, fresh) {
  const wanted = new Set([...fresh.children].map(card => card.id));
  for (const card of list.children) markCard(card, !wanted.has(card.id));
  for (const card of [...fresh.children]) {
    const shown = document.getElementById(card.id);
    if (shown) shown.querySelector(".age")?.replaceWith(card.querySelector(".age") ?? "");
    else list.append(card);
  }
}

function markCard(card, isOutdated) {
  if (card.classList.contains("outdated") === isOutdated) return;
  card.classList.toggle("outdated", isOutdated);
  for (const button of card.querySelectorAll("button")) button.disabled = isOutdated;
  if (!isOutdated) {
    card.querySelector(".mark").remove();
    return;
  }
  const mark = document.createElement("span");
  mark.className = "mark soft";
  mark.textContent = "(settled, or changed)";
  card.querySelector("h2").append(mark);
}

let isRefreshing = false;
let refreshAgain = false;

async function refresh() {
  refreshAgain = isRefreshing;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    const response = await fetch(location.pathname + location.search);
    if (!response.ok) throw new Error(response.statusText);
    show(new DOMParser().parseFromString(await response.text(), "text/html"));
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
  isRefreshing = false;
  if (refreshAgain) refresh();
}

function show(page) {
  document.title = page.title;
  for (const region of document.querySelectorAll("[data-live], [data-cards]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh) continue;
    if ("cards" in region.dataset) mergeCards(region, fresh);
    else replaceRegion(region, fresh);
  }
  connect();
}

function followChanges(address) {
  const stream = new EventSource(address);
  stream.addEventListener("changed", refresh);
  stream.addEventListener("open", () => { offline.hidden = true; });
  // Leaving the page ends the stream too, which is no reason to alarm anyone.
  stream.addEventListener("error", () => setTimeout(refresh, 1000));
  return stream;
}

function followLog(log) {
  const stream = new EventSource(log.dataset.log);
  stream.addEventListener("open", () => log.replaceChildren());
  stream.addEventListener("end", () => stream.close());
  stream.addEventListener("line", event => {
    const wasAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    log.append(event.data + "\n");
    if (log.childNodes.length > maxLogLines) log.firstChild.remove();
    if (wasAtEnd) log.scrollTop = log.scrollHeight;
  });
  return stream;
}

// connect opens the streams that the page needs now, and closes the others. A hidden tab
// needs none, since a browser allows only six connections to one server.
function connect() {
  for (const [element, stream] of streams) {
    if (document.hidden || !element.isConnected) {
      stream.close();
      streams.delete(element);
    }
  }
  if (document.hidden) return;
  const body = document.body;
  if (body.dataset.events && !streams.has(body)) streams.set(body, followChanges(body.dataset.events));
  for (const log of document.querySelectorAll("[data-log]")) {
    if (!streams.has(log)) streams.set(log, followLog(log));
  }
}

// A notice is for the moment after an action, and not for a reload or a bookmark.
const address = new URL(location);
address.searchParams.delete("done");
history.replaceState(null, "", address);

for (const region of document.querySelectorAll("[data-live]")) served.set(region.id, region.innerHTML);
document.addEventListener("visibilitychange", connect);
connect();
