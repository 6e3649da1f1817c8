#[inline(never)]
fn subject<'a>(words: &'a [String]) -> usize {
    words.iter().filter(|w| w.len() > 2).map(|w| w.len() * 3).sum()
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    std::process::exit(subject(&words) as i32);
}
