// Keeps a page fresh, counts down, and adds keyboard shortcuts. All markup comes from the server.

const POLL_MS = 2000;
const POLL_TIMEOUT_MS = 10_000;
const URGENT_SECONDS = 60;
/** How long a request that no longer waits stays in the inbox, at least. */
const LINGER_MS = 10_000;

const clockSkew = Number(document.body.dataset.now ?? Date.now()) - Date.now();
const hasMouse = matchMedia("(hover: hover) and (pointer: fine)");
const momentFormat = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

// Live updates

async function poll() {
  try {
    const response = await fetch(document.body.dataset.live, { signal: AbortSignal.timeout(POLL_TIMEOUT_MS) });
    // The session or the request is gone, and the page itself says so best.
    if ([403, 404].includes(response.status)) return location.replace(location.pathname + location.search);
    if (response.ok) update(new DOMParser().parseFromString(await response.text(), "text/html").body);
    byId("offline").hidden = response.ok;
  } catch {
    byId("offline").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

function update(regions) {
  showTimes(regions);
  const isPaused = showPause();
  for (const fresh of [...regions.children]) {
    const shown = byId(fresh.id);
    if (fresh.id === "inbox") updateInbox(shown, fresh);
    else if (!(isPaused && "pausable" in fresh.dataset)) updateRegion(shown, fresh);
  }
  const count = byId("count").textContent;
  document.title = (count && `(${count}) `) + document.title.replace(/^\(\d+\+?\) /, "");
}

/** The element itself stays, so that a screen reader announces what changed in it. */
function updateRegion(shown, fresh) {
  const version = (region) => region.dataset.version ?? region.innerHTML;
  if (version(shown) === version(fresh)) return;
  if (shown.querySelector("textarea")) shown.dataset.interrupted = "";
  Object.assign(shown.dataset, fresh.dataset);
  shown.replaceChildren(...fresh.childNodes);
}

/** New requests join at the end. One that is gone keeps its place until removing it can surprise nobody. */
function updateInbox(list, fresh) {
  const waiting = new Set([...fresh.children].map((row) => row.id));
  for (const row of list.children) {
    if (!waiting.has(row.id) && !row.dataset.goneAt) markGone(row);
  }
  list.append(...[...fresh.children].filter((row) => !byId(row.id)));

  // A finger gives no warning before it lands, so on a touch screen rows go only when none could be hit by mistake.
  const isSafe = hasMouse.matches ? !list.matches(":hover, :focus-within") : waiting.size === 0;
  for (const row of all("[data-gone-at]", list)) {
    if (document.hidden || (isSafe && Date.now() - row.dataset.goneAt > LINGER_MS)) row.remove();
  }
}

function markGone(row) {
  const countdown = row.querySelector(".countdown");
  row.dataset.goneAt = Date.now();
  countdown.replaceWith(secondsLeft(countdown) > 0 ? "Decided" : "Expired");
}

/** The feed is newest first, so it stands still while someone points at it or reads in it. */
function showPause() {
  const isInUse = (list) =>
    (hasMouse.matches && list.matches(":hover")) || list.querySelector("details[open], :focus-visible");
  const isPaused = all("[data-pauses]").some(isInUse);
  byId("paused")?.toggleAttribute("hidden", !isPaused);
  return isPaused;
}

// Times

function showTimes(root) {
  for (const time of all("time[data-moment]", root)) time.textContent = momentFormat.format(new Date(time.dateTime));
  for (const title of all("[data-starts]", root)) {
    title.textContent = title.textContent.replace(/.*/, momentFormat.format(new Date(title.dataset.starts)));
  }
  countDown(root);
}

/** The server writes and reads such a field in UTC, and the rows beside it are in the reader's zone. */
function localise(input) {
  if (input.defaultValue) {
    const instant = new Date(`${input.defaultValue}Z`);
    input.value = new Date(instant - instant.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  }
  input.labels[0].querySelector("[data-zone]").textContent = momentFormat.resolvedOptions().timeZone;
  input.form.addEventListener("formdata", ({ formData }) => {
    if (input.value) formData.set(input.name, new Date(input.value).toISOString());
  });
}

function countDown(root) {
  for (const time of all(".countdown", root)) {
    const seconds = secondsLeft(time);
    time.textContent = seconds > 0 ? `${duration(seconds)} left` : "Expired";
    time.classList.toggle("urgent", seconds < URGENT_SECONDS);
  }
}

function secondsLeft(time) {
  return Math.ceil((Date.parse(time.dateTime) - Date.now() - clockSkew) / 1000);
}

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}

// Keyboard

/** Text never holds Ctrl or ⌘ with Shift. AltGr, which types letters, reports itself as Ctrl with Alt. */
function onChord(event) {
  const isChord = (event.ctrlKey || event.metaKey) && event.shiftKey && !event.altKey && !event.isComposing;
  const button = isChord && all("[data-chord]").find((control) => control.dataset.chord === event.key.toLowerCase());
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
}

/** Tab reaches a button, and Space and Enter are part of any text, so they must not press one that decides. */
function ignoreTyping(event) {
  if (event.target.matches("button[data-chord]") && [" ", "Enter"].includes(event.key)) event.preventDefault();
}

/** The second click of a double click was aimed at whatever was there before. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest("[data-chord]")) event.preventDefault();
}

/** A single key moves the focus or follows a link, and never decides. */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // The rest of a comment whose box has gone must not open another request.
  if (document.querySelector("[data-interrupted]")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = all("[data-key]").find((control) => control.dataset.key === event.key) ?? neighbouringRow(event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a[data-key]")) target.click();
  else target.focus({ focusVisible: true });
}

function neighbouringRow(key) {
  const step = { j: 1, k: -1 }[key];
  const rows = all("a.row, #feed summary");
  return step && rows[Math.max(0, rows.indexOf(document.activeElement) + step)];
}

// Forms and the graph

/** The gateway refuses a larger form before any page could say why. */
function checkSize({ currentTarget: form }) {
  const limit = Number(form.dataset.maxBytes);
  const bytes = new URLSearchParams(new FormData(form)).toString().replaceAll("%0A", "%0D%0A").length;
  form.querySelector("textarea").setCustomValidity(bytes > limit ? `This form takes ${limit / 1024} KiB at most.` : "");
}

function centreInGraph(node) {
  const graph = node.closest(".graph");
  const [inner, outer] = [node.getBoundingClientRect(), graph.getBoundingClientRect()];
  graph.scrollBy({
    left: inner.x - outer.x - (outer.width - inner.width) / 2,
    top: inner.y - outer.y - (outer.height - inner.height) / 2,
  });
}

showTimes(document);
all("input[type=datetime-local]").forEach(localise);
setInterval(() => countDown(document), 1000);
for (const listener of [onChord, ignoreTyping, onKey]) document.addEventListener("keydown", listener);
// Firefox presses a button when Space is released.
document.addEventListener("keyup", ignoreTyping);
document.addEventListener("click", ignoreSecondClick);
// Only now is it safe for Tab to reach them.
for (const button of all("[data-chord]")) button.removeAttribute("tabindex");
all("form[data-max-bytes]").forEach((form) => form.addEventListener("input", checkSize));
all(".node.subject").forEach(centreInGraph);
if (document.body.dataset.live) setTimeout(poll, POLL_MS);
