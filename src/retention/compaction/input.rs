//! The files that the compactor takes, and how to read their lines.

use anyhow::Result;

use super::preview::Skip;
use super::settings::Settings;
use crate::event::{Lines, RawLine};
use crate::ingest::{self, Options, Progress};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::layout::{Form, Log, Segment};
use crate::retention::inventory::rolling::RollingFiles;

/// Is told the bytes read so far, and stops the work by returning false.
pub type Watcher<'a> = &'a mut (dyn FnMut(u64) -> bool + Send);

pub enum Input {
    /// The log, cut down to all but its newest maxFilesToRetain files.
    Files(Box<Log>),
    None(Skip),
}

pub fn select(log: &Log, settings: &Settings) -> Result<Input> {
    if log.form != Form::Rolling {
        return Ok(Input::None(Skip::NotRolling));
    }
    let files = if log.root.name().starts_with(ROLLING_DIRECTORY) {
        RollingFiles::list(&log.root)?
    } else {
        RollingFiles::list_matching(&log.root, &log.base)?
    };
    let mut events = match files.sequence() {
        Ok(sequence) => sequence.events,
        Err(flaw) => return Ok(Input::None(Skip::Broken(flaw))),
    };
    let uncompacted = events.iter().filter(|file| !file.compact).count();
    if uncompacted <= settings.max_files {
        return Ok(Input::None(Skip::TooFewFiles(uncompacted)));
    }
    events.truncate(events.len() - settings.max_files);
    let segments = events.into_iter().map(|events| Segment {
        file: events.file,
        index: None,
        compact: events.compact,
    });
    Ok(Input::Files(Box::new(Log {
        segments: segments.collect(),
        superseded: Vec::new(),
        in_progress: Some(false),
        ..log.clone()
    })))
}

/// Has workers make something of each line, and gives that to `take` in the order of the lines,
/// with the index of the line's file. `None` if `watch` has stopped it.
pub fn each_line<W: FnMut(RawLine) -> T, T: Send>(
    input: &Log,
    watch: Watcher,
    new_worker: impl Fn() -> W + Sync,
    mut take: impl FnMut(usize, T) + Send,
) -> Result<Option<Progress>> {
    let current_file = |progress: &Progress| progress.files.len() - 1;
    let new_batch_worker = || {
        let mut worker = new_worker();
        move |lines: &mut Lines| -> Vec<T> { lines.map(|it| worker(it.line)).collect() }
    };
    let mut is_wanted = true;
    let take_batch = |results: Vec<T>, progress: &Progress| {
        for result in results {
            take(current_file(progress), result);
        }
        is_wanted = watch(progress.bytes_read());
        is_wanted
    };
    let options = Options {
        backlog: 8,
        ..Options::default()
    };
    let mut progress = Progress::default();
    ingest::read(input, &mut progress, options, new_batch_worker, take_batch)?;
    if !is_wanted {
        return Ok(None);
    }
    if !progress.open_line.is_empty() {
        // The compactor ends the last line.
        let mut last_line = copy_of(progress.open_line.line());
        last_line.push(b'\n');
        let mut worker = new_worker();
        take(current_file(&progress), worker(RawLine::new(&last_line)));
    }
    Ok(Some(progress))
}

#[expect(clippy::disallowed_methods, reason = "the copy is only measured")]
pub fn copy_of(line: RawLine) -> Vec<u8> {
    line.unmasked().to_vec()
}
