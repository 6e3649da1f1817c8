//! The attrib kit for Rust 1.82 and later, on Unix: it turns a program into a worker.
//!
//! ```ignore
//! mod attrib;
//!
//! fn main() {
//!     let mut worker = attrib::Worker::new();
//!     // The first closure is the set-up, which is neither counted nor timed.
//!     worker.case("sum", || vec![1u64; 1000], |v| v.iter().sum::<u64>());
//!     worker.serve();
//! }
//! ```
//!
//! `attrib kit rust` writes a fresh copy of this file.

#![allow(dead_code, unsafe_code)]

use std::any::Any;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::ExitStatusExt;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::time::{Duration, Instant};

unsafe extern "C" {
    fn dup2(from: i32, to: i32) -> i32;
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, options: i32) -> i32;
    fn mmap(at: *mut u8, size: usize, protection: i32, flags: i32, fd: i32, offset: isize) -> *mut u8;
    fn _exit(status: i32) -> !;
}

/// One line of the catalog.
#[derive(Default)]
pub struct Row {
    pub id: &'static str,
    pub family: &'static str,
    pub op: &'static str,
    pub bits: u64,
    pub param: &'static str,
    pub operands: Vec<&'static str>,
}

/// A result, which backends are compared by. Integers, `f64`, `bool`, strings
/// and `Vec`s of these convert to it.
pub struct Value(String);

impl Value {
    /// An integer of any size, from its decimal digits.
    pub fn integer(digits: impl ToString) -> Value {
        Value(format!(r#"{{"integer":{}}}"#, quote(&digits.to_string())))
    }

    /// Any one JSON value, on one line.
    pub fn json(text: impl Into<String>) -> Value {
        Value(text.into())
    }
}

macro_rules! values {
    ($($($from:ty),+ => $convert:expr;)+) => {$($(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                let convert: fn($from) -> Value = $convert;
                convert(value)
            }
        }
    )+)+};
}

values! {
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize => Value::integer;
    &str => |s| Value(format!(r#"{{"text":{}}}"#, quote(s)));
    String => |s| s.as_str().into();
    bool => |b| Value(b.to_string());
    f64 => |x| if x.is_finite() { Value(format!("{x:?}")) } else { x.to_string().to_lowercase().into() };
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        let items: Vec<String> = items.into_iter().map(|item| item.into().0).collect();
        Value(format!(r#"{{"list":[{}]}}"#, items.join(",")))
    }
}

fn quote(text: &str) -> String {
    let escape = |c| match c {
        '\0'..='\x1f' | '"' | '\\' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

type Setup<S> = Box<dyn Fn(&Row) -> Option<S>>;
type Step<S, R = ()> = Box<dyn Fn(&mut S) -> R>;
type Convert<S, R> = Box<dyn Fn(R, &mut S) -> Value>;
type Bind<S> = Box<dyn Fn(&mut S, &mut dyn FnMut(&mut dyn FnMut()))>;

struct Variant<S, R> {
    id: String,
    /// Hands over the call as one closure, so that the loop makes one indirect call.
    bind: Bind<S>,
    once: Step<S, R>,
}

/// A case or a group, with a state of type `S` and calls that return `R`.
pub struct Case<S, R> {
    setup: Setup<S>,
    variants: Vec<Variant<S, R>>,
    reset: Option<Step<S>>,
    result: Option<Convert<S, R>>,
    about: About,
}

#[derive(Default)]
struct About {
    rows: Option<(String, String)>,
    group: Option<String>,
    labels: Vec<String>,
    settings: String,
}

impl<S: 'static, R: 'static> Case<S, R> {
    /// Restores the state before each call, outside the count and the clock.
    pub fn reset(&mut self, reset: impl Fn(&mut S) + 'static) -> &mut Self {
        self.reset = Some(Box::new(reset));
        self
    }

    /// Makes the result from what one call returned, and the state after it.
    pub fn result<V: Into<Value>>(&mut self, result: impl Fn(R, &mut S) -> V + 'static) -> &mut Self {
        self.result = Some(Box::new(move |got, state| result(got, state).into()));
        self
    }

    /// Adds a label, which saved runs keep.
    pub fn label(&mut self, key: &str, value: &str) -> &mut Self {
        self.about.labels.push(format!("{}:{}", quote(key), quote(value)));
        self
    }

    /// Adds a variant to a group. Its id is `group.name`.
    pub fn variant(&mut self, name: &str, call: impl Fn(&mut S) -> R + 'static) -> &mut Self {
        let group = self.about.group.as_ref().expect("only a group has variants");
        self.add(format!("{group}.{name}"), call)
    }

    /// Fixes a group's calls for each sample.
    pub fn calls(&mut self, calls: u64) -> &mut Self {
        self.setting("calls", &calls.to_string())
    }

    /// Fixes a group's samples.
    pub fn samples(&mut self, samples: u64) -> &mut Self {
        self.setting("samples", &samples.to_string())
    }

    /// Leaves out the groups that are not marked so.
    pub fn only(&mut self) -> &mut Self {
        self.setting("mode", r#""only""#)
    }

    /// Leaves this group out.
    pub fn off(&mut self) -> &mut Self {
        self.setting("mode", r#""off""#)
    }

    fn setting(&mut self, key: &str, json: &str) -> &mut Self {
        assert!(self.about.group.is_some(), "only a group can set its {}", key);
        self.about.settings += &format!(r#","{key}":{json}"#);
        self
    }

    fn add(&mut self, id: String, call: impl Fn(&mut S) -> R + 'static) -> &mut Self {
        let call: &'static _ = Box::leak(Box::new(call));
        let bind: Bind<S> = Box::new(move |state, run| run(&mut || drop(black_box(call(state)))));
        self.variants.push(Variant { id, bind, once: Box::new(call) });
        self
    }
}

/// A case with its types erased.
trait Source {
    fn about(&self) -> &About;
    fn id(&self, variant: usize) -> Option<&str>;
    fn prepare(&self, row: &Row) -> Option<Box<dyn Any>>;
    fn calls(&self, variant: usize, state: &mut dyn Any, n: u64, marking: bool) -> (Duration, bool);
    fn check(&self, variant: usize, state: &mut dyn Any) -> Option<Value>;
    fn as_any(&mut self) -> &mut dyn Any;
}

impl<S: 'static, R: 'static> Source for Case<S, R> {
    fn about(&self) -> &About {
        &self.about
    }

    fn id(&self, variant: usize) -> Option<&str> {
        self.variants.get(variant).map(|v| v.id.as_str())
    }

    fn prepare(&self, row: &Row) -> Option<Box<dyn Any>> {
        Some(Box::new((self.setup)(row)?))
    }

    fn calls(&self, variant: usize, state: &mut dyn Any, n: u64, marking: bool) -> (Duration, bool) {
        let state = state.downcast_mut().expect("the state is this case's own");
        // Called through a pointer, the loop cannot be cloned for one case or one n.
        let run: fn(&mut dyn FnMut(), u64, bool) = black_box(attrib_loop);
        let (regions, each) = if self.reset.is_some() { (n, 1) } else { (n.min(1), n) };
        let (mut elapsed, mut clock) = (Duration::ZERO, Duration::ZERO);
        for _ in 0..regions {
            if let Some(reset) = &self.reset {
                reset(state);
                // With a reset each call pays for one reading of the clock, which is taken off again.
                if CAN_MARK {
                    clock += Instant::now().elapsed();
                }
            }
            (self.variants[variant].bind)(state, &mut |call| {
                let start = Instant::now();
                run(call, each, marking);
                elapsed += start.elapsed();
            });
        }
        (elapsed.saturating_sub(clock), self.reset.is_some())
    }

    fn check(&self, variant: usize, state: &mut dyn Any) -> Option<Value> {
        let state = state.downcast_mut()?;
        if let Some(reset) = &self.reset {
            reset(state);
        }
        let got = (self.variants[variant].once)(state);
        self.result.as_ref().map(|result| result(got, state))
    }

    fn as_any(&mut self) -> &mut dyn Any {
        self
    }
}

/// The cases of a program.
#[derive(Default)]
pub struct Worker {
    sources: Vec<Box<dyn Source>>,
}

impl Worker {
    /// A worker with no cases.
    pub fn new() -> Worker {
        Worker::default()
    }

    /// Adds a case by name. What `call` returns is kept from the optimiser, then dropped.
    pub fn case<S: 'static, R: 'static>(
        &mut self,
        id: &str,
        setup: impl Fn() -> S + 'static,
        call: impl Fn(&mut S) -> R + 'static,
    ) -> &mut Case<S, R> {
        self.push(Box::new(move |_| Some(setup())), About::default()).add(id.into(), call)
    }

    /// Serves the catalog's rows of a family and op; "*" is any, and the first match wins.
    /// `setup` returns `None` if it has no code for the row.
    pub fn rows<S: 'static, R: 'static>(
        &mut self,
        family: &str,
        op: &str,
        setup: impl Fn(&Row) -> Option<S> + 'static,
        call: impl Fn(&mut S) -> R + 'static,
    ) -> &mut Case<S, R> {
        let about = About { rows: Some((family.into(), op.into())), ..About::default() };
        self.push(Box::new(setup), about).add(String::new(), call)
    }

    /// Starts a group of variants, which attrib ranks. Each gets a fresh state from `setup`.
    pub fn group<S: 'static, R: 'static>(&mut self, name: &str, setup: impl Fn() -> S + 'static) -> &mut Case<S, R> {
        self.push(Box::new(move |_| Some(setup())), About { group: Some(name.into()), ..About::default() })
    }

    /// Answers attrib until it is done. A panic fails its case alone.
    pub fn serve(&self) {
        let mut empty = Worker::new();
        empty.case("empty", || (), |_| ());
        if let Err(error) = Server::new(self, &*empty.sources[0]).and_then(Server::serve) {
            eprintln!("attrib.rs: {error}");
            std::process::exit(2);
        }
    }

    fn push<S: 'static, R: 'static>(&mut self, setup: Setup<S>, about: About) -> &mut Case<S, R> {
        self.sources.push(Box::new(Case::<S, R> { setup, variants: Vec::new(), reset: None, result: None, about }));
        self.sources.last_mut().and_then(|s| s.as_any().downcast_mut()).expect("it was just added")
    }

    fn named(&self) -> impl Iterator<Item = (&dyn Source, usize, &str)> {
        let by_name = self.sources.iter().filter(|s| s.about().rows.is_none());
        by_name.flat_map(|s| (0..).map_while(move |i| Some((&**s, i, s.id(i)?))))
    }

    fn for_row(&self, row: &Row) -> Option<&dyn Source> {
        let fits = |(family, op): &(String, String)| {
            (family == "*" || family == row.family) && (op == "*" || op == row.op)
        };
        self.sources.iter().map(|s| &**s).find(|s| s.about().rows.as_ref().is_some_and(fits))
    }
}

const CAN_MARK: bool = cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")));
const DUMP: u64 = 0x4354_0000;
const ZERO: u64 = DUMP + 1;
const TOGGLE: u64 = DUMP + 2;
const INSTRUMENT: u64 = DUMP + 4;

/// A client request is a run of rotations that add up to none, which Valgrind recognises.
#[inline(always)]
fn request<const CODE: u64>(marking: bool) {
    let _args: &'static [u64; 6] = const { &[CODE, 0, 0, 0, 0, 0] };
    if marking {
        // SAFETY: natively this changes nothing; Valgrind reads the array and sets one register.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") _args.as_ptr(), out("rdx") _, options(nostack));
        }
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
                "orr x10, x10, x10", in("x4") _args.as_ptr(), out("x3") _, options(nostack));
        }
    }
}

/// Ends the marked region, even if the call panics.
struct Region(bool);

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        request::<TOGGLE>(self.0);
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
fn attrib_loop(call: &mut dyn FnMut(), mut n: u64, marking: bool) {
    request::<TOGGLE>(marking);
    let _region = Region(marking);
    loop {
        call();
        // SAFETY: this only hides n. An unrolled loop's fixed cost would depend on it.
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        unsafe {
            std::arch::asm!("/* {} */", inout(reg) n, options(nomem, nostack, preserves_flags));
        }
        n -= 1;
        if n == 0 {
            break;
        }
    }
}

/// Maps the catalog in whole GiB, so that its size moves neither the heap nor later mappings.
fn map_catalog(path: &std::ffi::OsStr) -> io::Result<&'static [u8]> {
    let file = File::open(path).map_err(|e| io::Error::other(format!("{}: {e}", path.to_string_lossy())))?;
    let size = file.metadata()?.len() as usize;
    // SAFETY: the mapping is read-only, private, and never removed.
    unsafe {
        let at = mmap(std::ptr::null_mut(), ((size >> 30) + 1) << 30, 1, 2, file.as_raw_fd(), 0);
        if at as isize == -1 {
            return Err(io::Error::last_os_error());
        }
        Ok(std::slice::from_raw_parts(at, size))
    }
}

fn parse_row(line: &'static str) -> Row {
    let mut fields = line.split('\t');
    let [id, family, op, bits, param] = [(); 5].map(|()| fields.next().unwrap_or(""));
    Row { id, family, op, bits: bits.parse().unwrap_or(0), param, operands: fields.collect() }
}

fn number(word: &str) -> io::Result<u64> {
    word.parse().map_err(|_| io::Error::other(format!("{word:?} is not a whole number")))
}

/// `calls`, `more` and `fork` allocate nothing here, so that they cannot move a count.
struct Server<'a> {
    worker: &'a Worker,
    empty: &'a dyn Source,
    catalog: &'static str,
    rows: usize,
    commands: File,
    answers: BufWriter<File>,
    current: Option<(&'a dyn Source, usize, Box<dyn Any>)>,
    marking: bool,
    instrumented: bool,
    forked: bool,
}

impl<'a> Server<'a> {
    fn new(worker: &'a Worker, empty: &'a dyn Source) -> io::Result<Self> {
        let commands = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut answers = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let nothing = File::open("/dev/null")?;
        // SAFETY: all four are open. The measured code gets standard error for its prints, and no input.
        unsafe {
            dup2(nothing.as_raw_fd(), 0);
            dup2(2, 1);
        }
        // This ends any line that was printed in part before now.
        answers.write_all(b"\n")?;
        let answers = BufWriter::new(answers);
        let catalog = match std::env::args_os().skip(1).last() {
            Some(path) if !path.as_encoded_bytes().starts_with(b"-") => map_catalog(&path)?,
            _ => &[],
        };
        let catalog = std::str::from_utf8(catalog).map_err(|_| io::Error::other("the catalog is not UTF-8"))?;
        let marking = CAN_MARK && std::env::var_os("ATTRIB_MARK").is_some_and(|v| v == "1");
        let (rows, current, instrumented, forked) = (catalog.lines().count(), None, false, false);
        Ok(Server { worker, empty, catalog, rows, commands, answers, current, marking, instrumented, forked })
    }

    fn serve(mut self) -> io::Result<()> {
        let mut buffer = [0; 128];
        while let Some(line) = self.read(&mut buffer)? {
            let mut words = line.split_whitespace();
            let words = [(); 3].map(|()| words.next().unwrap_or(""));
            match words[0] {
                "" => continue,
                "quit" => break,
                _ => {}
            }
            let failure = match catch_unwind(AssertUnwindSafe(|| self.answer(words))) {
                Ok(done) => done.err().map(|error| error.to_string()),
                Err(panic) => {
                    self.current = None;
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    Some(format!("panic: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?")))
                }
            };
            if let Some(message) = failure {
                write!(self.answers, r#"{{"error":{}}}"#, quote(&message))?;
            }
            self.answers.write_all(b"\n")?;
            self.answers.flush()?;
        }
        if self.forked {
            // SAFETY: the parent runs the program's clean-up.
            unsafe { _exit(0) }
        }
        Ok(())
    }

    /// Reads a byte at a time, since a parent and its child take turns at one input.
    fn read<'b>(&mut self, buffer: &'b mut [u8]) -> io::Result<Option<&'b str>> {
        let (mut size, mut byte) = (0, [0]);
        loop {
            match self.commands.read_exact(&mut byte) {
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                Err(_) if size == 0 => return Ok(None),
                Ok(()) if byte != *b"\n" => {
                    if size < buffer.len() {
                        buffer[size] = byte[0];
                        size += 1;
                    }
                }
                _ => return Ok(Some(std::str::from_utf8(&buffer[..size]).unwrap_or("?"))),
            }
        }
    }

    fn answer(&mut self, words: [&str; 3]) -> io::Result<()> {
        match words {
            ["calls", which, n] => {
                let n = number(n)?;
                self.prepare(which)?;
                self.calls(n)
            }
            ["more", n, ""] if self.current.is_some() => self.calls(number(n)?),
            ["check", which, ""] => {
                self.prepare(which)?;
                match self.current.take().map(|(source, variant, mut state)| source.check(variant, &mut *state)) {
                    Some(value) => write!(self.answers, r#"{{"result":{}}}"#, value.as_ref().map_or("null", |v| &v.0)),
                    None => write!(self.answers, r#"{{"unsupported":true}}"#),
                }
            }
            ["list", ..] => self.list(),
            ["fork", ..] => self.fork(),
            ["instrument", ..] => {
                self.instrument();
                write!(self.answers, "{{}}")
            }
            ["version", ..] => {
                // A child would lose the threads that the program started before serving.
                let (mut status, alone) = ([0; 8192], b"\nThreads:\t1\n");
                let size = File::open("/proc/self/status").and_then(|mut f| f.read(&mut status)).unwrap_or(0);
                let fork = status[..size].windows(alone.len()).any(|w| w == alone);
                let marks = if CAN_MARK { r#","marks":"attrib_loop""# } else { "" };
                write!(self.answers, r#"{{"attrib":1,"language":"rust","more":true,"fork":{fork}{marks}}}"#)
            }
            _ => Err(io::Error::other(format!("unknown command: {}", words.join(" ").trim_end()))),
        }
    }

    fn prepare(&mut self, which: &str) -> io::Result<()> {
        self.current = None;
        let mut row = Row::default();
        let found = if which == "empty" {
            Some((self.empty, 0))
        } else if let Some(i) = (number(which)? as usize).checked_sub(self.rows) {
            let found = self.worker.named().nth(i).map(|(source, variant, _)| (source, variant));
            Some(found.ok_or_else(|| io::Error::other(format!("there is no case {which}")))?)
        } else {
            row = parse_row(self.catalog.lines().nth(number(which)? as usize).unwrap_or(""));
            self.worker.for_row(&row).map(|source| (source, 0))
        };
        self.current = found.and_then(|(source, variant)| Some((source, variant, source.prepare(&row)?)));
        Ok(())
    }

    fn instrument(&mut self) {
        if !std::mem::replace(&mut self.instrumented, true) {
            request::<INSTRUMENT>(self.marking);
            request::<TOGGLE>(self.marking);
        }
    }

    fn calls(&mut self, n: u64) -> io::Result<()> {
        let Some((source, variant, mut state)) = self.current.take() else {
            return write!(self.answers, r#"{{"unsupported":true}}"#);
        };
        self.instrument();
        request::<ZERO>(self.marking);
        let (elapsed, has_reset) = source.calls(variant, &mut *state, n, self.marking);
        request::<DUMP>(self.marking);
        self.current = Some((source, variant, state));
        write!(self.answers, r#"{{"elapsed":{}"#, elapsed.as_nanos())?;
        if has_reset {
            write!(self.answers, r#","regions":{n}"#)?;
        }
        write!(self.answers, "}}")
    }

    fn list(&mut self) -> io::Result<()> {
        let entry = |id: &str, source: Option<&dyn Source>| {
            let rest = source.map(Source::about).map_or(r#","unsupported":true"#.into(), |about| {
                let group = about.group.as_ref().map_or(String::new(), |g| format!(r#","group":{}"#, quote(g)));
                format!(r#"{group}{},"labels":{{{}}}"#, about.settings, about.labels.join(","))
            });
            format!(r#"{{"id":{}{rest}}}"#, quote(id))
        };
        let rows = self.catalog.lines().map(parse_row).map(|row| entry(row.id, self.worker.for_row(&row)));
        let cases: Vec<String> = rows.chain(self.worker.named().map(|(s, _, id)| entry(id, Some(s)))).collect();
        write!(self.answers, r#"{{"cases":[{}]}}"#, cases.join(","))
    }

    fn fork(&mut self) -> io::Result<()> {
        // SAFETY: `version` offers this only to a process with one thread.
        let child = unsafe { fork() };
        if child == 0 {
            self.forked = true;
            return write!(self.answers, r#"{{"forked":{}}}"#, std::process::id());
        }
        let mut status = 0;
        // SAFETY: status outlives the call.
        while child < 0 || unsafe { waitpid(child, &mut status, 0) } < 0 {
            let error = io::Error::last_os_error();
            if child < 0 || error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        let status = std::process::ExitStatus::from_raw(status);
        match status.signal() {
            Some(signal) => write!(self.answers, r#"{{"exited":0,"signal":{signal}}}"#),
            None => write!(self.answers, r#"{{"exited":{}}}"#, status.code().unwrap_or(0)),
        }
    }
}
