//! Finds lines of the raw log, at the speed of decoding it.

use std::borrow::Cow;

use anyhow::Result;
use memchr::memmem::Finder;

use super::{Lines, Options, Progress, read};
use crate::event::{Parser, event_name};
use crate::layout::Log;
use crate::secrets;

/// What a line has to have. Case is ignored.
#[derive(Default)]
pub struct Search {
    /// Its event's name holds one of these, if there are any.
    types: Vec<String>,
    /// It holds all of these.
    words: Vec<Finder<'static>>,
    reveal: bool,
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
    /// Keeps at most `longest` bytes of the text.
    pub fn new(
        parser: &mut Parser,
        number: u64,
        line: &[u8],
        reveal: bool,
        longest: usize,
    ) -> Self {
        let line = line.trim_ascii_end();
        // Masking needs to see past the cut, since a secret may be known by what follows it.
        let text = String::from_utf8_lossy(&line[..line.len().min(longest.saturating_add(4096))]);
        let text = if reveal {
            Cow::Borrowed(&*text)
        } else {
            secrets::mask_event(&text)
        };
        Self {
            line: number,
            name: event_name(line).map_or(String::new(), Cow::into_owned),
            time: parser
                .parse(line)
                .ok()
                .flatten()
                .and_then(|event| event.time()),
            size: line.len(),
            text: text[..text.floor_char_boundary(longest)]
                .trim_start_matches('\u{feff}')
                .into(),
        }
    }
}

impl Search {
    pub fn new(types: &[impl AsRef<str>], words: &[impl AsRef<str>], reveal: bool) -> Self {
        let words = words
            .iter()
            .map(|word| Finder::new(&word.as_ref().to_ascii_lowercase()).into_owned())
            .collect();
        Self {
            types: types
                .iter()
                .map(|name| name.as_ref().to_ascii_lowercase())
                .collect(),
            words,
            reveal,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.words.is_empty()
    }

    fn accepts(&self, line: &[u8], lower: &mut Vec<u8>) -> bool {
        let mut has_words = |text: &[u8]| {
            lower.clear();
            lower.extend(text.iter().map(u8::to_ascii_lowercase));
            self.words.iter().all(|word| word.find(lower).is_some())
        };
        let of_type = |name: Cow<str>| {
            self.types
                .iter()
                .any(|wanted| name.to_ascii_lowercase().contains(wanted))
        };
        !line.trim_ascii().is_empty()
            && (self.types.is_empty() || event_name(line).is_ok_and(of_type))
            // What is masked cannot be found, or a secret could be guessed a letter at a time.
            && (self.words.is_empty() || (has_words(line) && (self.reveal || has_words(secrets::mask_event(&String::from_utf8_lossy(line)).as_bytes()))))
    }

    /// Calls `take` in order with what `make` gives for each line found, and the line's number, until it returns false.
    pub fn run<T: Send>(
        &self,
        log: &Log,
        make: impl Fn(&mut Parser, &[u8]) -> T + Sync,
        mut take: impl FnMut(Vec<(u64, T)>) -> bool + Send,
    ) -> Result<Progress> {
        let new_worker = || {
            let (mut parser, mut lower, make) = (Parser::default(), Vec::new(), &make);
            move |lines: &mut Lines| {
                lines
                    .filter(|(_, line)| self.accepts(line, &mut lower))
                    .map(|(number, line)| (number, make(&mut parser, line)))
                    .collect::<Vec<_>>()
            }
        };
        let (mut progress, mut wanted) = (Progress::default(), true);
        let mut numbered = |found: Vec<(u64, T)>, before: &Progress| {
            wanted = wanted
                && take(
                    found
                        .into_iter()
                        .map(|(number, made)| (before.lines() + number, made))
                        .collect(),
                );
            wanted
        };
        read(
            log,
            &mut progress,
            Options {
                backlog: 16,
                ..Options::default()
            },
            new_worker,
            &mut numbered,
        )?;
        numbered(
            new_worker()(&mut Lines::new(&progress.open_line)),
            &progress,
        );
        Ok(progress)
    }
}
