#[path = "../../rust/attrib.rs"]
mod attrib;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static TALLIES: AtomicU64 = AtomicU64::new(0);

fn main() {
    let mut w = attrib::Worker::new();
    let tally = |_: &mut ()| TALLIES.fetch_add(1, Relaxed);
    let fits = |row: &attrib::Row| row.bits == 64 && row.param == "p" && row.operands.len() == 2;
    w.rows("text", "length", move |row| fits(row).then(|| row.operands[0]), |text| text.len()).result(|n, _| n);
    w.case("tally", || (), tally).label("size", "1");
    w.case("tallies", || (), |_| TALLIES.load(Relaxed)).result(|n, _| n);
    w.case("reset", || (), tally).reset(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        TALLIES.fetch_add(1000, Relaxed);
    });
    w.case("noisy", || (), |_| print!("{{\"result\":1,\"elapsed\":-1}}\nhalf a line"));
    w.case("fails", || (), |_| panic!("out of \"luck\""));
    w.group("g", || "é\t\"\\")
        .calls(7)
        .samples(9)
        .only()
        .variant("a", |text| *text)
        .variant("b \"é\"", |text| *text)
        .result(|text, _| text);
    w.serve();
}
