// Tables sort by any column. One that is too wide for the window becomes a list
// of labelled cells, so that no column is off the screen or under another.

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

document.addEventListener("click", event => {
  const heading = event.target.closest("th:has(button)");
  if (heading) sortBy(heading);
});

// The least width of each table that was found too wide.
const neededWidth = new WeakMap();

function labelCells(table) {
  const names = [...table.tHead.rows[0].cells].map(heading => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = names[cell.cellIndex];
}

function fitTables(holders) {
  // All are measured before any is changed, so that the page is laid out once.
  const measured = holders.map(holder => ({ holder, room: holder.clientWidth, width: holder.firstElementChild.offsetWidth }));
  for (const { holder, room, width } of measured) {
    if (room === 0) continue;
    if (width > room + 1 && !holder.classList.contains("stacked")) {
      neededWidth.set(holder, width);
      labelCells(holder.firstElementChild);
    }
    const stacked = (neededWidth.get(holder) ?? 0) > room;
    holder.classList.toggle("stacked", stacked);
    holder.classList.toggle("fits", !stacked);
  }
}

// A folded table is left alone until it shows, since measuring it would lay it out.
const isUnfolded = element => !element.closest("details:not([open])");

function fitShownTables(within = document) {
  fitTables([...within.querySelectorAll(".table")].filter(isUnfolded));
}

fitShownTables();
addEventListener("resize", () => fitShownTables());
document.addEventListener("toggle", event => event.target.open && fitShownTables(event.target), true);
