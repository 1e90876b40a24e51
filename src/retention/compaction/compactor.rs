//! Goes through the compactor's steps without writing: replay the input, score it, and filter it.

use anyhow::{Result, bail};

use super::filter::Replay;
use super::input::{self, Input, Watcher};
use super::loss::losses;
use super::output_size::compressed_bytes;
use super::preview::{Fold, Preview, Skip};
use super::settings::Settings;
use super::subject::Subject;
use crate::codec::Codec;
use crate::event::{Parser, RawLine};
use crate::ingest::{self, Progress};
use crate::layout::Log;
use crate::layout::names::COMPACT;
use crate::retention::inventory::names::named_codec;

/// `watch` gets the bytes read so far; if it returns false the work stops, and gives `None`.
pub fn preview(log: &Log, settings: &Settings, watch: Watcher) -> Result<Option<Preview>> {
    let mut preview = Preview {
        path: log.show(),
        threshold: settings.threshold,
        candidates: Vec::new(),
        candidate_bytes: 0,
        tasks: 0,
        live_tasks: 0,
        outcome: Err(Skip::LowScore),
    };
    let input = match input::select(log, settings)? {
        Input::Files(input) => input,
        Input::None(skip) => {
            preview.outcome = Err(skip);
            return Ok(Some(preview));
        }
    };
    let files = 0..input.segments.len();
    preview.candidates = files.map(|file| name_of(&input, file)).collect();
    preview.candidate_bytes = input.size();

    let mut replayed = Replayed::default();
    let Some(progress) = replayed.read(&input, watch)? else {
        return Ok(None);
    };
    preview.tasks = replayed.replay.tasks;
    preview.live_tasks = replayed.replay.live_tasks();

    let obstacle = undecodable(&input, &progress)?.or(replayed.malformed(&input, settings));
    if let Some(skip) = obstacle {
        preview.outcome = Err(skip);
    } else if preview.score().is_none_or(|it| it >= settings.threshold) {
        let Some(fold) = fold(&input, replayed, settings, watch)? else {
            return Ok(None);
        };
        preview.outcome = Ok(fold);
    }
    Ok(Some(preview))
}

fn name_of(input: &Log, file: usize) -> String {
    input.segments[file].file.name().into()
}

struct Line {
    subject: Subject,
    bytes: u64,
}

/// What the compactor's first pass over its input comes to. Files are named by their indexes.
#[derive(Default)]
struct Replayed {
    lines: Vec<Line>,
    replay: Replay,
    /// The files in which the replay stopped early, at a line that is JSON but no event.
    stopped_in: Vec<usize>,
    /// The first file in which the replay met a line that is not JSON.
    not_json_in: Option<usize>,
}

impl Replayed {
    /// `None` if `watch` has stopped it.
    fn read(&mut self, input: &Log, watch: Watcher) -> Result<Option<Progress>> {
        let new_worker = || {
            let mut parser = Parser::default();
            move |line: RawLine| Line {
                subject: Subject::of(line, &mut parser),
                bytes: line.size() as u64,
            }
        };
        input::each_line(input, watch, new_worker, |file, line| self.add(file, line))
    }

    fn add(&mut self, file: usize, line: Line) {
        let has_stopped = self.stopped_in.last() == Some(&file);
        if !has_stopped {
            match &line.subject {
                Subject::NotJson => self.not_json_in = self.not_json_in.or(Some(file)),
                Subject::NotEvent => self.stopped_in.push(file),
                subject => self.replay.apply(subject),
            }
        }
        self.lines.push(line);
    }

    /// A line at which this release of the compactor gives up.
    fn malformed(&self, input: &Log, settings: &Settings) -> Option<Skip> {
        let file = match self.not_json_in {
            Some(file) => file,
            None if settings.version.needs_whole_replay() => *self.stopped_in.first()?,
            None => return None,
        };
        let why = "a line in it is malformed".into();
        Some(Skip::Unreadable(name_of(input, file), why))
    }
}

/// The first file on which the server's own decoder would fail.
fn undecodable(input: &Log, progress: &Progress) -> Result<Option<Skip>> {
    for (segment, read) in input.segments.iter().zip(&progress.files) {
        if let Some(error) = &read.unreadable {
            bail!("{error}");
        }
        let name = segment.file.name();
        let why = if segment.file.meta.size > 0 && named_codec(&name) != Some(read.codec) {
            format!("it is {}, which its name does not say", read.codec.name())
        } else if let Some(gap) = read.gaps.first() {
            gap.cause.to_string()
        } else if read.cut && read.codec != Codec::Zstd {
            // Spark's zstd reader alone stops quietly at a cut.
            "it is cut short".into()
        } else {
            continue;
        };
        return Ok(Some(Skip::Unreadable(name.into(), why)));
    }
    Ok(None)
}

/// The compactor's second pass. `None` if `watch` has stopped it.
fn fold(input: &Log, first: Replayed, settings: &Settings, watch: Watcher) -> Result<Option<Fold>> {
    let masker = ingest::masker_for(input, settings.reveal)?;
    let filter = first.replay.into_filter();
    let lines = first.lines;
    let is_kept: Vec<bool> = lines.iter().map(|it| filter.keeps(&it.subject)).collect();
    let kept = || (0..lines.len()).filter(|index| is_kept[*index]);
    let dropped = || (0..lines.len()).filter(|index| !is_kept[*index]);

    let output_bytes = match settings.codec {
        Codec::Plain => kept().map(|index| lines[index].bytes).sum(),
        codec => match compressed_bytes(input, &is_kept, codec, watch)? {
            Some(bytes) => bytes,
            None => return Ok(None),
        },
    };
    Ok(Some(Fold {
        output: name_of(input, input.segments.len() - 1) + COMPACT,
        codec: settings.codec,
        output_bytes,
        events_kept: kept().count() as u64,
        events_dropped: dropped().count() as u64,
        losses: losses(dropped().map(|index| &lines[index].subject), &masker),
    }))
}
