"use strict";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function sortBy(heading) {
  const table = heading.closest("table");
  const numeric = heading.classList.contains("number");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const keyed = [...table.tBodies[0].rows].map(row => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? cell.dataset.value : cell.textContent };
  });
  // What was not measured goes last, in either direction.
  keyed.sort((a, b) => !a.key || !b.key ? !a.key - !b.key
    : (descending ? -1 : 1) * (numeric ? a.key - b.key : byName(a.key, b.key)));
  table.tBodies[0].append(...keyed.map(k => k.row));
}

function filter(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const filtered = words.length > 0;
  let shown = 0;
  for (const row of document.querySelectorAll("tbody tr")) {
    const title = row.closest("details").querySelector("summary").textContent;
    const all = [title, ...[...row.cells].map(cell => cell.textContent)].join(" ").toLowerCase();
    row.hidden = !words.every(word => all.includes(word));
    if (!row.hidden) shown++;
  }
  for (const part of document.querySelectorAll("details, .table")) {
    part.hidden = filtered && !part.querySelector("tbody tr:not([hidden])");
    // A match in a folded part must show, and the part folds again afterwards.
    if (filtered && part.open === false && !part.hidden) part.open = part.unfolded = true;
    if (!filtered && part.unfolded) part.open = part.unfolded = false;
  }
  document.body.classList.toggle("filtered", filtered);
  document.getElementById("matches").value = filtered ? shown + (shown === 1 ? " row" : " rows") : "";
}

document.addEventListener("click", event => {
  const heading = event.target.closest("th");
  if (heading) sortBy(heading);
});
document.getElementById("filter").addEventListener("input", event => filter(event.target.value));
