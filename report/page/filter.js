// The filter hides the rows, cards and charts of other cases. What is not about
// one case, such as a failure or the drift, always stays.

const filterBox = document.getElementById("filter");
const items = [...document.querySelectorAll("[data-case]")].map(element => ({ element, words: element.dataset.case.toLowerCase() }));
const holders = [...document.querySelectorAll("details:not([data-case]), .table")].filter(holder => holder.querySelector("[data-case]"));

function filter(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const filtered = words.length > 0;
  let shown = 0;
  for (const item of items) {
    item.element.hidden = !words.every(word => item.words.includes(word));
    if (!item.element.hidden) shown++;
  }
  for (const holder of holders) {
    holder.hidden = filtered && !holder.querySelector("[data-case]:not([hidden])");
    holder.classList.toggle("filtered", filtered);
    // A match in a folded part must show, and the part folds again afterwards.
    if (filtered && holder.open === false && !holder.hidden) holder.open = holder.unfolded = true;
    if (!filtered && holder.unfolded) holder.open = holder.unfolded = false;
  }
  for (const link of document.querySelectorAll("nav a")) link.hidden = document.getElementById(link.hash.slice(1)).hidden;
  document.getElementById("matches").value = filtered ? shown + (shown === 1 ? " match" : " matches") : "";
}

function setFilter(text) {
  filterBox.value = text;
  filter(text);
  try {
    // Each entry of the browser's history has its own filter, which Back restores.
    history.replaceState({ filter: text }, "");
  } catch {
    // Some browsers refuse this in a frame, or when it comes too often.
  }
}

// reveal opens the target of a link, and drops a filter that hides it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) setFilter("");
  for (let part = target.closest("details"); part; part = part.parentElement.closest("details")) {
    part.open = true;
    part.unfolded = false;
  }
  fitShownTables();
  drawShownFlames();
  target.querySelector("summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
}

function arrive() {
  const visited = history.state !== null;
  setFilter(history.state?.filter ?? filterBox.value);
  // On a place that was visited before, the browser restores the scroll position.
  if (!visited) reveal(location.hash);
}

filterBox.addEventListener("input", () => setFilter(filterBox.value));
addEventListener("popstate", arrive);
addEventListener("pageshow", () => {
  const target = document.getElementById(location.hash.slice(1));
  if (target && !target.checkVisibility() || target?.open === false) reveal(location.hash);
  arrive();
});
document.addEventListener("click", event => {
  // A link to the present place starts no navigation, though its target may have been folded since.
  const link = event.target.closest("a[href^='#']");
  if (link && link.hash === location.hash) reveal(link.hash);
});
document.addEventListener("keydown", event => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  filterBox.focus();
});
