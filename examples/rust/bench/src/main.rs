#[path = "../../../../worker/kit/rust/attrib.rs"]
mod attrib;

fn main() {
    let mut worker = attrib::Worker::new();

    // The first closure is the set-up, which is neither counted nor timed.
    // Sorting changes its input, so a reset restores it before each call.
    worker
        .case("sort.shuffled", || vec![0; 1000], |v| v.sort_unstable())
        .reset(|v| {
            for (i, x) in v.iter_mut().enumerate() {
                *x = i * 7919 % 1000;
            }
        });

    // What a call returns is kept, so the compiler cannot remove the work.
    worker.case("parse.integer", || "1234567890", |text| text.parse::<u64>());

    worker.serve();
}
