//! Decodes a log and works on its lines in parallel, and hands the results on in order.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use twox_hash::XxHash3_64;

use super::order::Order;
use super::progress::{FileProgress, Gap, Progress, Span};
use super::split::{Cut, Decoded, Splitter, decode_run, open_segment};
use crate::codec::{Codec, Decoder};
use crate::layout::Log;
use crate::limits::{LINE_BYTES, SKIPPED_LINE_BYTES};
use crate::source::Blob;
use crate::threads::{cores, lock, on_threads};
use crate::units;

/// Compressed bytes in one job: enough to make handing it out cheap, few enough to keep all cores busy to the end.
const RUN_BYTES: usize = 128 << 10;
const LONG_LINE_BYTES: usize = 32 << 10;
const MOST_HELD_BYTES: usize = 8 << 20;
/// A log smaller than this is read before a second thread could help.
const PARALLEL_FROM_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Options {
    pub threads: usize,
    /// Results that may wait for their turn, for each thread. Lower it where they are as large as the text.
    pub backlog: usize,
    /// Whether to hash what is read, so that a later run can tell that it has not changed.
    pub fingerprint: bool,
    /// Whether a model is to keep secrets as they are. Such a model is never cached.
    pub reveal: bool,
}

impl Options {
    /// Small logs are read side by side, a core each, and a large one gets all cores.
    pub fn among_many(log: &Log) -> Self {
        Self {
            threads: if log.size() > 4 << 20 { cores() } else { 1 },
            ..Self::default()
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: cores(),
            backlog: 128,
            fingerprint: false,
            reveal: false,
        }
    }
}

/// Whole lines, each with its line end.
pub struct Lines<'a> {
    rest: &'a [u8],
    taken: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            rest: text,
            taken: 0,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }
}

impl<'a> Iterator for Lines<'a> {
    /// The line's number among these, and the line.
    type Item = (u64, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let length = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |end| end + 1);
        let line = self
            .rest
            .split_off(..length)
            .filter(|line| !line.is_empty())?;
        self.taken += 1;
        Some((self.taken - 1, line))
    }
}

/// Reads on from `progress` to the end of the log, or until `take` returns false.
///
/// Each thread gets its own worker from `new_worker`. `take` gets the workers' results in order, with the progress
/// as it was before those lines. A last line that has no line end is left in [`Progress::open_line`].
pub fn read<W, T>(
    log: &Log,
    progress: &mut Progress,
    options: Options,
    new_worker: impl Fn() -> W + Sync,
    take: impl FnMut(T, &Progress) -> bool + Send,
) -> Result<()>
where
    W: FnMut(&mut Lines) -> T,
    T: Send,
{
    let left = log.size().saturating_sub(progress.bytes_read());
    let threads = if log.size() > 0 && left < PARALLEL_FROM_BYTES {
        1
    } else {
        options.threads
    };
    let resume = progress.files.last_mut().map(|file| {
        let span = file.back_to_block(|_| true);
        (span.end, file.text_bytes - span.text_bytes)
    });
    let files = Files {
        log,
        next: progress.files.len().saturating_sub(1),
        resume,
        open: None,
        jobs: 0,
    };
    let run = Run {
        files: Mutex::new(files),
        order: Order::new(options.backlog * threads),
        joiner: Mutex::new(Joiner {
            log,
            progress,
            take,
            error: None,
        }),
        fingerprint: options.fingerprint,
    };
    on_threads(threads, || run.work(new_worker()));
    run.joiner
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .error
        .map_or(Ok(()), Err)
}

enum Piece<T> {
    Opened(usize, Codec),
    Unreadable(usize, anyhow::Error),
    /// Text within one line.
    Fragment(Vec<u8>),
    /// The end of a line, the result for the whole lines after it and their count, and the start of another.
    Text {
        head: Vec<u8>,
        body: T,
        lines: u64,
        body_bytes: usize,
        tail: Vec<u8>,
    },
    Span(Span),
    Gap(String),
    Closed {
        blob: Arc<dyn Blob>,
        inside_block: bool,
    },
    Failed(io::Error),
}

enum Job<T> {
    Cut(Codec, Cut),
    Piece(Piece<T>),
}

/// The source of jobs, shared by all threads.
struct Files<'a> {
    log: &'a Log,
    next: usize,
    /// The offset and the decoded bytes to skip in the first file.
    resume: Option<(u64, u64)>,
    open: Option<Splitter>,
    jobs: usize,
}

impl Files<'_> {
    fn next_job<T>(&mut self, text: &mut Vec<u8>) -> Option<(usize, Job<T>)> {
        let job = match &mut self.open {
            Some(splitter) => match splitter.next(text) {
                Ok(Cut::End { inside_block }) => {
                    let blob = self.open.take()?.blob().clone();
                    Job::Piece(Piece::Closed { blob, inside_block })
                }
                Ok(cut) => Job::Cut(splitter.codec, cut),
                Err(error) => Job::Piece(Piece::Failed(error)),
            },
            None => {
                let (position, (at, skip)) = (self.next, self.resume.take().unwrap_or_default());
                let file = &self.log.segments.get(position)?.file;
                self.next += 1;
                let blob = open_segment(file, self.log.access(position));
                Job::Piece(
                    match blob.and_then(|blob| Ok(Splitter::new(blob, at, skip, RUN_BYTES)?)) {
                        Ok(splitter) => Piece::Opened(position, self.open.insert(splitter).codec),
                        Err(error) => Piece::Unreadable(position, error),
                    },
                )
            }
        };
        self.jobs += 1;
        Some((self.jobs - 1, job))
    }
}

struct Run<'a, T, F> {
    files: Mutex<Files<'a>>,
    order: Order<Piece<T>>,
    joiner: Mutex<Joiner<'a, F>>,
    fingerprint: bool,
}

/// Keeps other threads from waiting for a job that a panicking one will never end.
struct StopOnPanic<'a, T>(&'a Order<T>);

impl<T> Drop for StopOnPanic<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop();
        }
    }
}

impl<T, F: FnMut(T, &Progress) -> bool> Run<'_, T, F> {
    fn work(&self, mut worker: impl FnMut(&mut Lines) -> T) {
        let _guard = StopOnPanic(&self.order);
        let (mut decoder, mut text) = (Decoder::default(), Vec::new());
        loop {
            let next = lock(&self.files).next_job(&mut text);
            let Some((number, job)) = next else { return };
            let mut take = |decoded: Decoded| {
                let piece = match decoded {
                    Decoded::Text(text) => work_on(text, &mut worker),
                    Decoded::Gap(what) => Piece::Gap(what),
                };
                self.deliver(number, Some(piece), &mut worker)
            };
            let span = |raw: &[u8], end, ends_block| {
                let hash = if self.fingerprint {
                    XxHash3_64::oneshot(raw)
                } else {
                    0
                };
                Piece::Span(Span {
                    end,
                    hash,
                    ends_block,
                    ..Span::default()
                })
            };
            let last = match job {
                Job::Cut(codec, Cut::Blocks(run, at)) => {
                    text.clear();
                    decode_run(&mut decoder, codec, run.clone(), at, &mut |decoded| {
                        gather(decoded, &mut text, &mut take)
                    });
                    if !text.is_empty() {
                        take(Decoded::Text(&text));
                    }
                    span(&run, at + run.len() as u64, true)
                }
                Job::Cut(
                    _,
                    Cut::Streamed {
                        raw,
                        end,
                        ends_block,
                    },
                ) => {
                    take(Decoded::Text(&text));
                    span(&raw, end, ends_block)
                }
                Job::Cut(_, Cut::Gap(what)) => Piece::Gap(what),
                Job::Cut(_, Cut::End { .. }) => unreachable!("the end of a file is a piece"),
                Job::Piece(piece) => piece,
            };
            if !(self.deliver(number, Some(last), &mut worker)
                && self.deliver(number, None, &mut worker))
            {
                return;
            }
        }
    }

    fn deliver(
        &self,
        job: usize,
        piece: Option<Piece<T>>,
        worker: &mut impl FnMut(&mut Lines) -> T,
    ) -> bool {
        self.order.deliver(job, piece, &mut |piece| {
            let mut joiner = lock(&self.joiner);
            joiner.join(piece, worker).unwrap_or_else(|error| {
                joiner.error = Some(error);
                false
            })
        })
    }
}

/// Holds text back while it ends inside a long line, such as a plan. Lines that span pieces are parsed one at a time by
/// the joiner, and this keeps those that are worth it on all cores.
fn gather(decoded: Decoded, held: &mut Vec<u8>, take: &mut impl FnMut(Decoded) -> bool) -> bool {
    let is_in_long_line = |text: &[u8]| {
        let open = text.len() - memchr::memrchr(b'\n', text).map_or(0, |end| end + 1);
        open > LONG_LINE_BYTES && text.len() < MOST_HELD_BYTES
    };
    let gap = match decoded {
        Decoded::Text(text) if held.is_empty() && !is_in_long_line(text) => return take(decoded),
        Decoded::Text(text) => {
            held.extend_from_slice(text);
            if is_in_long_line(held) {
                return true;
            }
            None
        }
        gap => Some(gap),
    };
    let wanted = held.is_empty() || take(Decoded::Text(held));
    held.clear();
    wanted && gap.is_none_or(take)
}

fn work_on<T>(text: &[u8], worker: &mut impl FnMut(&mut Lines) -> T) -> Piece<T> {
    let (Some(first), Some(last)) = (memchr::memchr(b'\n', text), memchr::memrchr(b'\n', text))
    else {
        return Piece::Fragment(text.to_vec());
    };
    let mut whole = Lines::new(&text[first + 1..=last]);
    let body = worker(&mut whole);
    let lines = whole.taken + memchr::memchr_iter(b'\n', whole.rest).count() as u64;
    Piece::Text {
        head: text[..=first].to_vec(),
        body,
        lines,
        body_bytes: last - first,
        tail: text[last + 1..].to_vec(),
    }
}

/// Takes pieces in order, and joins the lines that span them.
struct Joiner<'a, F> {
    log: &'a Log,
    progress: &'a mut Progress,
    take: F,
    error: Option<anyhow::Error>,
}

impl<F> Joiner<'_, F> {
    fn file(&mut self) -> &mut FileProgress {
        self.progress
            .files
            .last_mut()
            .expect("a file is opened before anything is read from it")
    }

    fn gap(&mut self, what: String) {
        let file = self.file();
        let gap = Gap {
            after_line: file.lines,
            what,
        };
        file.gaps.push(gap);
    }

    /// Says whether to go on.
    fn join<T>(&mut self, piece: Piece<T>, worker: &mut impl FnMut(&mut Lines) -> T) -> Result<bool>
    where
        F: FnMut(T, &Progress) -> bool,
    {
        let log = self.log;
        let cannot_read = |progress: &Progress| {
            format!(
                "cannot read {}",
                log.segments[progress.files.len() - 1].file.show()
            )
        };
        match piece {
            Piece::Opened(position, codec) => self.begin_file(position).codec = codec,
            Piece::Unreadable(_, error) if log.segments.len() == 1 || log.root.is_remote() => {
                return Err(error);
            }
            Piece::Unreadable(position, error) => {
                self.begin_file(position).unreadable = Some(format!("{error:#}"))
            }
            Piece::Fragment(text) => return Ok(self.extend_line(&text)),
            Piece::Text {
                head,
                body,
                lines,
                body_bytes,
                tail,
            } => {
                if !(self.extend_line(&head)
                    && self.end_line(worker)
                    && (self.take)(body, self.progress))
                {
                    return Ok(false);
                }
                self.file().lines += lines;
                self.file().text_bytes += body_bytes as u64;
                return Ok(self.extend_line(&tail));
            }
            Piece::Span(span) => {
                let file = self.file();
                let span = Span {
                    text_bytes: file.text_bytes,
                    lines: file.lines,
                    ..span
                };
                file.spans.push(span);
            }
            Piece::Gap(what) => {
                (self.progress.open_line, self.progress.overlong) = Default::default();
                self.gap(what);
            }
            Piece::Closed { blob, inside_block } => {
                self.file().cut = inside_block;
                match blob.verify() {
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                        self.gap(format!("unpacking it failed ({error})"))
                    }
                    verified => verified.with_context(|| cannot_read(self.progress))?,
                }
                let open = !self.progress.open_line.is_empty();
                if self.progress.overlong > 0
                    || (open && self.progress.files.len() < log.segments.len())
                {
                    self.progress.open_line.push(b'\n');
                    return Ok(self.end_line(worker));
                }
            }
            Piece::Failed(error) => return Err(error).with_context(|| cannot_read(self.progress)),
        }
        Ok(true)
    }

    fn begin_file(&mut self, position: usize) -> &mut FileProgress {
        if position == self.progress.files.len() {
            self.progress.files.push(FileProgress {
                first_line: self.progress.lines(),
                ..FileProgress::default()
            });
        }
        self.file().meta = self.log.segments[position].file.meta.clone();
        self.file()
    }

    fn extend_line(&mut self, text: &[u8]) -> bool {
        self.file().text_bytes += text.len() as u64;
        let Progress {
            open_line,
            overlong,
            ..
        } = self.progress;
        if *overlong == 0 && open_line.len() + text.trim_ascii_end().len() <= LINE_BYTES {
            open_line.extend_from_slice(text);
            return true;
        }
        *overlong += (std::mem::take(open_line).len() + text.len()) as u64;
        if *overlong > SKIPPED_LINE_BYTES {
            self.gap(format!(
                "{}, and has no end in sight, so reading stopped there",
                overlong_line()
            ));
            return false;
        }
        true
    }

    fn end_line<T>(&mut self, worker: &mut impl FnMut(&mut Lines) -> T) -> bool
    where
        F: FnMut(T, &Progress) -> bool,
    {
        let wanted = if std::mem::take(&mut self.progress.overlong) > 0 {
            self.gap(overlong_line());
            true
        } else {
            (self.take)(
                worker(&mut Lines::new(&self.progress.open_line)),
                self.progress,
            )
        };
        self.progress.open_line.clear();
        self.file().lines += 1;
        wanted
    }
}

fn overlong_line() -> String {
    format!(
        "a line is over the limit of {}",
        units::bytes(LINE_BYTES as i64)
    )
}
