//! Cases that allocate, hash, copy and panic. Each has a knob in knobs.rs, which a planted regression turns.
mod attrib;
mod knobs;
mod other;

use knobs::*;
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box as keep;

const SENTENCE: &str = "a sentence of middling length, which is copied, measured and searched over and over again";

fn main() {
    let mut worker = attrib::Worker::new();
    other::start(&mut worker);
    worker.case("boxes", || (), |_| (0..keep(BOXES)).for_each(|i| drop(keep(Box::new([i; 5])))));
    worker.case("large_blocks", || (), |_| (0..keep(LARGE_BLOCKS)).for_each(|_| drop(keep(Vec::<u8>::with_capacity(2000)))));
    worker.case("pushed", || (), |_| {
        let mut v = Vec::new();
        (0..keep(PUSHED)).for_each(|i| v.push(i));
        v
    });
    worker.case("appended", || (), |_| {
        let mut s = String::new();
        (0..keep(APPENDED)).for_each(|i| s.push_str(&keep(SENTENCE)[i..]));
        s
    });
    worker.case("copied", || (vec![1u8; 4000], vec![0u8; 4000]), |(from, to)| to[..keep(COPIED)].copy_from_slice(&from[..keep(COPIED)]));
    worker.case("formatted", || (), |_| (0..keep(FORMATTED)).for_each(|i| drop(keep(format!("{}={}", keep("key"), 1000 + i)))));
    worker.case("nodes", || (), |_| {
        let mut map = BTreeMap::new();
        (0..keep(NODES)).for_each(|i| _ = map.insert(i * 7 % 101, i));
        map
    });
    worker.case("inserted", || (), |_| {
        let mut map = HashMap::with_capacity(100);
        (0..keep(INSERTED)).for_each(|i| _ = map.insert(i, i));
        map
    });
    let table = || (0..50).map(|i| (&SENTENCE[i..i + 20], i)).collect::<HashMap<_, _>>();
    worker.case("looked_up", table, |map| (0..keep(LOOKED_UP)).map(|i| map[&SENTENCE[i..i + 20]]).sum::<usize>());
    worker.case("beside_panic", || (), |_| {
        (0..keep(BESIDE_PANIC)).for_each(|i| _ = keep(i));
        std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(1))).is_err()
    });
    worker.serve();
}
