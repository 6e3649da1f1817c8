package report

import (
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

// offScreen lists what reaches past the window's edge or scrolls sideways.
const offScreen = `[document.documentElement, ...shown(".table")].filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent.slice(0, 40))`

// lowContrast lists the kinds of text that stand out from their background by less than 4.5 to 1.
const lowContrast = `(() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = colour => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = e => getComputedStyle(e).backgroundColor === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  const pairs = new Set(shown("h1, a:not(.step), b, small, code, .mark, .caption, .frames button, svg text").map(e => getComputedStyle(e)[e.matches("text") ? "fill" : "color"] + " on " + behind(e)));
  return [...pairs].filter(pair => {
    const [a, b] = pair.split(" on ").map(luminance);
    return Math.max(a / b, b / a) < 4.5;
  });
})()`

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	b.run("every page fits and is legible", func(*testing.T) { checkLooks(b) })
	b.window(desktop, "light")
	b.run("a review by keyboard", func(*testing.T) { checkReview(b) })
	b.run("backends side by side", func(*testing.T) { checkBackends(b) })
	b.run("a history", func(*testing.T) { checkHistory(b) })
	b.run("names stay text", func(*testing.T) { checkNames(b) })
}

func checkLooks(b *browser) {
	for _, run := range []*store.Run{reviewRun(), fiveBackends(), historyRun(b.t), countedRun(4, 1, strings.Repeat("long", 100)), hostileRun()} {
		b.window(phone, "dark")
		b.open(run, "")
		b.expect(offScreen, "")
		b.expect(lowContrast, "")
		b.expect("getComputedStyle(document.body).backgroundColor", "rgb(18, 22, 28)")
		b.window(desktop, "light")
		b.expect(offScreen, "")
		b.expect(lowContrast, "")
	}
}

func checkReview(b *browser) {
	b.open(reviewRun(), "")
	// The page is quick since it lays out and draws only what is unfolded.
	b.expect(`[shown(".card").length, shown(".frames").length, document.querySelectorAll(".frames").length]`, "50,3,3")

	// The filter leads to the last case that moved, which is in a folded table.
	b.press("/")
	b.fill("batch exp 64")
	b.expect(`texts("td:first-child:has(a)")`, "batch.exp.64|batch.exp.64")
	b.tabTo("td a")
	b.press("Enter")
	b.expect(`[location.hash, one(":target").open, inWindow(one(":target"))]`, "#case-batch.exp.64,true,true")
	b.expect(`texts(":target .source tr.edited td")`, "+5 10 → 15|+2|10|\ttotal += weigh(item, 10);")
	b.tabTo(".more summary")
	b.press("Enter")
	b.expect(`shown(":target .source tr:has(b)").length`, "20")

	b.tabTo(".flame input")
	b.fill("MALL")
	b.expect(`[texts(":target .frames .match"), texts(":target .flame output")]`, "malloc +150|malloc -50,In the frames found: 200 → 300, +100 (+50.0%)")
	b.tabTo(".frames button")
	b.expect("focused()", "+100 (+10.0%): 1,000 → 1,100 instructions per call")
	// Of a width of 1,150, parse has its cost today.
	const share = "(document.activeElement.getBoundingClientRect().width / one(':target .frames').getBoundingClientRect().width).toFixed(2)"
	b.press("ArrowDown")
	b.expect("[focused(), "+share+"]", "parse +150,0.39")
	b.press("ArrowRight", "Enter")
	b.expect("[focused(), "+share+", texts(':target .status')]", "print -50,1.00,print: instructions per call 700 → 650, -50 (-7.1%); by itself 10 → 10, unchanged")
	b.press("Escape", "ArrowDown")
	b.expect("[focused(), "+share+"]", "parse +150,0.39")

	// Each entry of the history has its own filter, also after a reload.
	b.press("/")
	b.fill("ball.exp")
	b.eval("traverse(-1)")
	const state = `[one("#filter").value, texts(".card h3")]`
	b.expect(state, "batch exp 64,batch.exp.64")
	b.eval("traverse(1)")
	b.load(func() { b.call("Page.reload", nil) })
	b.expect(state, "ball.exp,ball.exp.64")
}

func checkBackends(b *browser) {
	b.open(fiveBackends(), "")
	b.expect(`[shown(".stacked").length, texts("tr[data-case='integer.add.64 agrees'] :is(td:nth-child(2), .mark)")]`, "0,agrees|★|?")

	// The headings stay in sight, under the filter.
	b.eval(`one("tr[data-case^='integer.exp.64']").scrollIntoView()`)
	b.expect(`document.elementFromPoint(40, one("search").offsetHeight + 12).closest("th").textContent`, "case")
	b.eval(`one("table:has([data-case]) th button").focus()`)
	b.press("Enter", "Enter")
	b.expect(`one("tr[data-case] td").textContent`, "integer.subtract.16384")

	// Every case takes 31.64 µs, and only names are searched.
	b.press("/")
	b.fill("GCD 64")
	b.expect(`texts("tr[data-case] td:first-child")`, "integer.gcd.64|number_theory.gcd.64")
	b.expect(`["out of luck", "a drift of 6.0%"].map(text => document.body.innerText.includes(text))`, "true,true")

	// On a phone each figure has its label, and nothing lies over it.
	b.window(phone, "light")
	b.expect(`shown("tr[data-case] td")[2].dataset.label`, "mine")
	b.expect(`shown("td").filter(e => getComputedStyle(e).position !== "static").length`, "0")
	b.window(desktop, "light")
	b.expect(`shown(".stacked").length`, "0")
}

func checkHistory(b *browser) {
	b.open(historyRun(b.t), "")
	b.expect(`[shown(".course").length, shown(".plot .step").length, shown(".plot .creep").length]`, "4,3,1")
	b.tabTo(".plot")
	b.press("ArrowRight", "ArrowRight", "ArrowRight")
	b.expect(`one(".course output").value`, "12,400 at da4b9237ba Check each byte twice")
	b.press("ArrowRight", "ArrowRight")
	b.expect(`one(".course output").value`, "not measured at 1b64538924 Start on <b>tables</b>")
	b.press("Tab", "Tab", "Enter")
	b.expect(`[inWindow(one(":target")), texts(":target .source .text")]`, "true,p = memchr(p, ' ', end - p);")

	// A link from elsewhere opens a folded card.
	b.open(countedRun(20, 1, "work"), "#case-integer.add.64")
	b.expect(`[one(":target").open, inWindow(one(":target"))]`, "true,true")
}

func checkNames(b *browser) {
	for _, run := range []*store.Run{hostileRun(), hostileHistory()} {
		b.open(run, "")
		b.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
		b.expect(`[document.scripts.length, document.images.length]`, "1,0")
		b.expect(`["td code", ".card summary", ".source .text", ".frames", ".commands"].map(s => texts(s).includes("onerror=alert(1)"))`, "true,true,true,true,true")
	}
}
