// The chart of a history names the commit and the figure under the pointer, or at the arrow keys.

function readCourse(plot, at) {
  const values = plot.dataset.values.split(";");
  const index = Math.min(values.length - 1, Math.max(0, at(values.length)));
  plot.dataset.at = index;
  plot.style.setProperty("--at", 100 * (index + 0.5) / values.length + "%");
  const commit = document.getElementById("commits").tBodies[0].rows[index].cells[0].textContent;
  plot.parentElement.querySelector("output").value = `${values[index] || "not measured"} at ${commit}`;
}

for (const type of ["pointermove", "pointerdown"]) {
  document.addEventListener(type, event => {
    const plot = event.target.closest?.(".plot");
    if (!plot) return;
    const { left, width } = plot.getBoundingClientRect();
    readCourse(plot, commits => Math.floor(commits * (event.clientX - left) / width));
  });
}

document.addEventListener("keydown", event => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  const plot = event.target;
  if (!by || event.altKey || !plot.matches(".plot")) return;
  event.preventDefault();
  readCourse(plot, commits => Number(plot.dataset.at ?? (by < 0 ? commits : -1)) + by);
});
