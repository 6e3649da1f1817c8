// A flame graph has the whole case at the top, and each function above those that it calls.

const frameHeight = 22;
// A frame below this share of the width is not drawn until a zoom widens it.
const narrowest = 0.002;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function countText(value) {
  const digits = value !== 0 && Math.abs(value) < 0.005 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 };
  return value.toLocaleString("en-US", digits);
}

// Sums of fractions leave crumbs where nothing changed.
const withoutCrumbs = value => Math.abs(value) < 1e-6 ? 0 : value;
const signedText = value => (value > 0 ? "+" : "") + countText(value);

function changeText(was, now) {
  const change = withoutCrumbs(now - was);
  if (change === 0) return "unchanged";
  if (was === 0 || now === 0) return `${signedText(change)} (${was === 0 ? "new" : "gone"})`;
  const percent = 100 * change / was;
  const decimals = Math.min(9, Math.max(1, -Math.floor(Math.log10(Math.abs(percent)))));
  return `${signedText(change)} (${percent > 0 ? "+" : ""}${percent.toFixed(decimals)}%)`;
}

// readFrames links the frames, and gives each its two widths. Neither is less
// than the sum of its callees', as a net change could be.
function readFrames(list) {
  const path = [];
  const frames = list.map(([depth, was, now, label, name = label]) => {
    const frame = { depth, was, now, label, name, change: withoutCrumbs(now - was), caller: path[depth - 1], callees: [] };
    frame.caller?.callees.push(frame);
    path[depth] = frame;
    return frame;
  });
  for (const frame of [...frames].reverse()) {
    const below = key => frame.callees.reduce((sum, callee) => sum + callee[key], 0);
    frame.ownWas = withoutCrumbs(frame.was - below("was"));
    frame.ownNow = withoutCrumbs(frame.now - below("now"));
    frame.cost = Math.max(frame.ownWas, frame.ownNow, 0) + below("cost");
    frame.moved = Math.abs(withoutCrumbs(frame.ownNow - frame.ownWas)) + below("moved");
  }
  return frames;
}

class Flame {
  constructor(holder) {
    this.unit = holder.dataset.label;
    this.rootChange = holder.dataset.root;
    this.frames = readFrames(JSON.parse(holder.dataset.frames));
    this.root = this.zoomed = this.current = this.frames[0];
    this.largest = Math.max(...this.frames.map(frame => Math.abs(frame.change)));

    this.search = make("input", { type: "search", placeholder: "Search functions", ariaLabel: "Search functions", oninput: () => this.draw() });
    this.width = make("select", { onchange: () => this.zoom(this.root) }, new Option("cost", "cost"));
    if (this.root.moved > 0) this.width.add(new Option("change", "moved"));
    // By cost, a small change in a large case would be a sliver.
    if (this.root.moved > 0 && this.root.moved < 0.05 * this.root.cost) this.width.value = "moved";
    this.reset = make("button", { onclick: () => this.zoom(this.root, true) }, "Reset zoom");
    this.found = make("output");
    this.widthLegend = make("span");
    this.graph = make("div", { className: "frames", role: "group", ariaLabel: "Flame graph of " + this.unit, onkeydown: event => this.press(event) });
    this.graph.onmouseleave = () => this.describe(this.current);
    this.status = make("p", { className: "status", ariaLive: "polite" });
    const key = (kind, text) => make("span", {}, make("i", { className: kind }), text);
    holder.append(
      make("div", { className: "controls" }, this.search, make("label", {}, "Width: ", this.width), this.reset, this.found),
      this.graph, this.status,
      make("p", { className: "caption legend" }, key("rose", "costs more"), key("fell", "costs less"), key("same", "unchanged"), key("match", "found"),
        this.widthLegend, make("span", {}, "Click or Enter zooms, the arrow keys move, Escape resets.")));
    this.draw();
  }

  zoom(frame, focus = false) {
    this.zoomed = this.current = frame;
    this.draw();
    if (focus) frame.box.focus();
  }

  matches(frame) {
    const wanted = this.search.value.trim().toLowerCase();
    return wanted !== "" && frame !== this.root && frame.name.toLowerCase().includes(wanted);
  }

  draw() {
    const size = frame => frame[this.width.value];
    this.shown = [];
    const place = (frame, left, width) => {
      this.shown.push(frame);
      frame.box = this.box(frame, left, width);
    };
    const placeAll = (frame, left, width) => {
      place(frame, left, width);
      for (const callee of frame.callees) {
        const share = size(callee) / size(this.zoomed);
        if (share >= narrowest) placeAll(callee, left, share);
        left += share;
      }
    };
    for (let caller = this.zoomed.caller; caller; caller = caller.caller) place(caller, 0, 1);
    this.shown.reverse();
    placeAll(this.zoomed, 0, 1);
    this.graph.replaceChildren(...this.shown.map(frame => frame.box));
    this.graph.style.height = frameHeight * (1 + Math.max(...this.shown.map(frame => frame.depth))) + "px";
    this.reset.disabled = this.zoomed === this.root;
    this.widthLegend.textContent = this.width.value === "cost" ? "Width is the cost, on whichever side each function's is higher." : "Width is the size of the rises and falls.";
    this.select(this.shown.includes(this.current) ? this.current : this.zoomed);
    this.sumMatches();
  }

  box(frame, left, width) {
    let text = frame.label + (frame.change === 0 ? "" : " " + signedText(frame.change));
    if (frame === this.root) text = `${this.rootChange}: ${countText(frame.was)} → ${countText(frame.now)} ${this.unit} per call`;
    const box = make("button", {
      className: frame.change > 0 ? "rose" : frame.change < 0 ? "fell" : "same",
      tabIndex: -1,
      title: frame.name,
      onclick: () => this.zoom(frame, true),
      onfocus: () => this.select(frame),
      onmouseenter: () => this.describe(frame),
    }, text);
    box.classList.toggle("match", this.matches(frame));
    const strength = 25 + 75 * Math.sqrt(Math.abs(frame.change) / (this.largest || 1));
    box.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${frame.depth * frameHeight}px;--strength:${strength}%`;
    return box;
  }

  // select makes one frame the graph's only stop for the Tab key.
  select(frame) {
    this.current.box.tabIndex = -1;
    this.current = frame;
    frame.box.tabIndex = 0;
    this.describe(frame);
  }

  describe(frame) {
    const figures = (was, now) => `${countText(was)} → ${countText(now)}, ${changeText(was, now)}`;
    const own = frame.callees.length > 0 && frame !== this.root ? `; by itself ${figures(frame.ownWas, frame.ownNow)}` : "";
    this.status.replaceChildren(make("code", {}, frame.name), `: ${this.unit} per call ${figures(frame.was, frame.now)}${own}`);
  }

  // sumMatches counts a match under another only once.
  sumMatches() {
    const outermost = frame => this.matches(frame) ? [frame] : frame.callees.flatMap(outermost);
    const found = outermost(this.root);
    const sum = key => found.reduce((total, frame) => total + frame[key], 0);
    if (found.length > 0) this.found.value = `In the frames found: ${countText(sum("was"))} → ${countText(sum("now"))}, ${changeText(sum("was"), sum("now"))}`;
    else this.found.value = this.search.value.trim() ? "No frame has that name" : "";
  }

  press(event) {
    const row = this.shown.filter(frame => frame.depth === this.current.depth);
    const next = {
      ArrowUp: () => this.current.caller,
      ArrowDown: () => this.shown.find(frame => frame.caller === this.current),
      ArrowLeft: () => row[row.indexOf(this.current) - 1],
      ArrowRight: () => row[row.indexOf(this.current) + 1],
      Escape: () => this.zoom(this.root, true),
    }[event.key];
    if (!next || event.altKey) return;
    event.preventDefault();
    next()?.box.focus();
  }
}

// A graph is drawn when it first shows, so that a page with hundreds opens quickly.
function drawShownFlames() {
  for (const holder of document.querySelectorAll(".flame[open]:not(.drawn)")) {
    if (!isUnfolded(holder)) continue;
    holder.classList.add("drawn");
    new Flame(holder);
  }
}

drawShownFlames();
document.addEventListener("toggle", drawShownFlames, true);
