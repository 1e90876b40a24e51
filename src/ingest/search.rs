//! Finds lines of the log, at the speed of decoding it.

use anyhow::Result;

use super::{Options, Progress, read};
use crate::event::{Event, Lines, Masker, Parser, RawLine, Words};
use crate::layout::Log;

/// What a line has to have. Case is ignored.
pub struct Search {
    /// Its event's name holds one of these, if there are any.
    types: Vec<String>,
    words: Words,
    masker: Masker,
}

/// What was made of a line that a search has found.
pub struct Match<T> {
    pub line: u64,
    pub value: T,
}

/// A line as it may be shown.
pub struct RawEvent {
    pub line: u64,
    /// Empty for a line that is no event.
    pub name: String,
    pub time: Option<i64>,
    pub size: usize,
    pub text: String,
}

impl RawEvent {
    /// Keeps at most `longest` bytes of the text. A worker does not know the line's number, so that
    /// is added by [`RawEvent::at`].
    pub fn new(parser: &mut Parser, line: RawLine, masker: &Masker, longest: usize) -> Self {
        let event = parser.parse(line).ok().flatten();
        Self {
            line: 0,
            name: line.event_name().unwrap_or_default().into_owned(),
            time: event.and_then(|event| event.time()),
            size: line.text_size(),
            text: masker.line(line, longest).into(),
        }
    }

    pub fn at(self, line: u64) -> Self {
        Self { line, ..self }
    }
}

impl Search {
    pub fn new(types: &[impl AsRef<str>], words: &[impl AsRef<str>], masker: Masker) -> Self {
        let types = types.iter().map(|name| name.as_ref().to_ascii_lowercase());
        Self {
            types: types.collect(),
            words: Words::new(words),
            masker,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.words.is_empty()
    }

    fn has_wanted_type(&self, line: RawLine) -> bool {
        if self.types.is_empty() {
            return true;
        }
        let name = line.event_name().unwrap_or_default().to_ascii_lowercase();
        !name.is_empty() && self.types.iter().any(|wanted| name.contains(wanted))
    }

    /// Calls `take`, in order and until it returns false, with what `make` gives for the lines that
    /// are found.
    pub fn run<T: Send>(
        &self,
        log: &Log,
        make: impl Fn(&mut Parser, RawLine) -> T + Sync,
        mut take: impl FnMut(Vec<Match<T>>) -> bool + Send,
    ) -> Result<Progress> {
        let new_worker = || {
            let mut parser = Parser::default();
            let mut buffer = Vec::new();
            let make = &make;
            move |lines: &mut Lines| {
                let mut matches = Vec::new();
                for numbered in lines {
                    let line = numbered.line;
                    if !line.is_blank()
                        && self.has_wanted_type(line)
                        && self.words.are_in(line, &self.masker, &mut buffer)
                    {
                        matches.push(Match {
                            line: numbered.number,
                            value: make(&mut parser, line),
                        });
                    }
                }
                matches
            }
        };
        let mut is_wanted = true;
        let mut number_and_take = |mut matches: Vec<Match<T>>, before: &Progress| {
            for found in &mut matches {
                found.line += before.lines();
            }
            is_wanted = is_wanted && take(matches);
            is_wanted
        };
        let options = Options {
            backlog: 16,
            ..Options::default()
        };
        let mut progress = Progress::default();
        read(
            log,
            &mut progress,
            options,
            new_worker,
            &mut number_and_take,
        )?;
        number_and_take(new_worker()(&mut progress.open_line.lines()), &progress);
        Ok(progress)
    }
}

/// The masker for a reader that builds no model. It reads the head of the log, where the
/// environment says what else is secret.
pub fn masker_for(log: &Log, reveal: bool) -> Result<Masker> {
    /// The environment comes before any job, and is never near this far in.
    const HEAD_TEXT_BYTES: u64 = 16 << 20;
    let mut masker = Masker::new(reveal);
    let new_worker = || {
        |lines: &mut Lines| {
            let line = lines.map(|numbered| numbered.line).find(|line| {
                let name = line.event_name().unwrap_or_default();
                name == "SparkListenerEnvironmentUpdate" || name == "SparkListenerJobStart"
            })?;
            Parser::default().parse(line).ok()?
        }
    };
    let options = Options {
        threads: 1,
        ..Options::default()
    };
    let learn = |event: Option<Event>, progress: &Progress| {
        if let Some(Event::Environment(environment)) = &event {
            masker.learn(environment);
        }
        event.is_none() && progress.text_bytes() < HEAD_TEXT_BYTES
    };
    read(log, &mut Progress::default(), options, new_worker, learn)?;
    Ok(masker)
}
