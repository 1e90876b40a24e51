//! Picks the compactor's input, replays it, and works out what would be left.

use anyhow::{Result, bail};

use super::Settings;
use super::filter::Replay;
use super::loss::{Loss, losses};
use super::output::Gauge;
use super::subject::Subject;
use crate::codec::Codec;
use crate::event::{Lines, Parser, RawLine};
use crate::ingest::{self, Options, Progress};
use crate::layout::names::{COMPACT, ROLLING_DIRECTORY};
use crate::layout::{Form, Log, Segment};
use crate::retention::Flaw;
use crate::retention::naming::named_codec;
use crate::retention::rolling::Files;

/// Why the compactor leaves a log alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    NotRolling,
    Broken(Flaw),
    /// It has this many files that are not compact, which is no more than maxFilesToRetain.
    TooFewFiles(usize),
    LowScore,
    /// The server cannot replay the file with this name, for this reason.
    Unreadable(String, String),
}

#[derive(Clone, Debug)]
pub struct Preview {
    pub path: String,
    pub threshold: f64,
    /// The names of the files that the compactor weighs, whether or not it then folds them.
    pub candidates: Vec<String>,
    pub candidate_bytes: u64,
    /// Task starts in those files, and how many of them belong to jobs that have not ended there.
    pub tasks: u64,
    pub live_tasks: u64,
    pub outcome: Result<Fold, Skip>,
}

/// A compaction that takes place.
#[derive(Clone, Debug)]
pub struct Fold {
    pub output: String,
    pub codec: Codec,
    /// Exact for plain text, and an estimate otherwise.
    pub output_bytes: u64,
    pub events_kept: u64,
    pub events_dropped: u64,
    pub losses: Vec<Loss>,
}

impl Preview {
    /// The share of tasks that would go. `None` without any tasks, where the compactor goes ahead.
    pub fn score(&self) -> Option<f64> {
        (self.tasks > 0).then(|| (self.tasks - self.live_tasks) as f64 / self.tasks as f64)
    }

    /// Below zero where the server writes plain text in place of compressed files.
    pub fn bytes_saved(&self) -> i64 {
        self.outcome.as_ref().map_or(0, |fold| {
            self.candidate_bytes as i64 - fold.output_bytes as i64
        })
    }
}

/// `watch` gets the bytes read so far; if it returns false the work stops, and gives `None`.
pub fn preview(
    log: &Log,
    settings: &Settings,
    watch: &mut (dyn FnMut(u64) -> bool + Send),
) -> Result<Option<Preview>> {
    let mut preview = Preview {
        path: log.show(),
        threshold: settings.threshold,
        candidates: Vec::new(),
        candidate_bytes: 0,
        tasks: 0,
        live_tasks: 0,
        outcome: Err(Skip::NotRolling),
    };
    let input = match input(log, settings)? {
        Ok(input) => input,
        Err(skip) => {
            return Ok(Some(Preview {
                outcome: Err(skip),
                ..preview
            }));
        }
    };
    preview.candidates = input
        .segments
        .iter()
        .map(|segment| segment.file.name().into())
        .collect();
    preview.candidate_bytes = input.size();

    let (mut lines, mut replay, mut stopped_in, mut not_json) =
        (Vec::new(), Replay::default(), Vec::new(), None);
    let new_worker = || {
        let mut parser = Parser::default();
        move |line: RawLine| (Subject::of(line, &mut parser), line.size() as u64)
    };
    let read = each_line(&input, watch, new_worker, |file, (subject, bytes)| {
        match subject {
            _ if stopped_in.last() == Some(&file) => {}
            Subject::NotJson => not_json = not_json.or(Some(file)),
            Subject::NotEvent => stopped_in.push(file),
            _ => replay.apply(&subject),
        }
        lines.push((subject, bytes));
    })?;
    let Some(progress) = read else {
        return Ok(None);
    };
    (preview.tasks, preview.live_tasks) = (replay.tasks, replay.live_tasks());
    let malformed = not_json.or(stopped_in
        .first()
        .copied()
        .filter(|_| settings.version.needs_whole_replay()));
    let obstacle = obstacle(&input, &progress)?
        .or(malformed.map(|file| (file, "a line in it is malformed".into())));
    if let Some((file, why)) = obstacle {
        return Ok(Some(Preview {
            outcome: Err(Skip::Unreadable(preview.candidates[file].clone(), why)),
            ..preview
        }));
    } else if preview
        .score()
        .is_some_and(|score| score < settings.threshold)
    {
        return Ok(Some(Preview {
            outcome: Err(Skip::LowScore),
            ..preview
        }));
    }

    let masker = ingest::masker_for(&input, settings.reveal)?;
    let filter = replay.into_filter();
    let kept: Vec<_> = lines
        .iter()
        .map(|(subject, _)| filter.keeps(subject))
        .collect();
    let with = |fate: bool| {
        lines
            .iter()
            .zip(&kept)
            .filter(move |(_, kept)| **kept == fate)
            .map(|(line, _)| line)
    };
    let output_bytes = match settings.codec {
        Codec::Plain => Some(with(true).map(|(_, bytes)| bytes).sum()),
        codec => compressed_bytes(&input, &kept, codec, watch)?,
    };
    Ok(output_bytes.map(|output_bytes| {
        let fold = Fold {
            output: preview
                .candidates
                .last()
                .map(|last| format!("{last}{COMPACT}"))
                .unwrap_or_default(),
            codec: settings.codec,
            output_bytes,
            events_kept: with(true).count() as u64,
            events_dropped: with(false).count() as u64,
            losses: losses(with(false).map(|(subject, _)| subject), &masker),
        };
        Preview {
            outcome: Ok(fold),
            ..preview
        }
    }))
}

/// The log cut down to all but its newest maxFilesToRetain files.
fn input(log: &Log, settings: &Settings) -> Result<Result<Log, Skip>> {
    if log.form != Form::Rolling {
        return Ok(Err(Skip::NotRolling));
    }
    let base = if log.root.name().starts_with(ROLLING_DIRECTORY) {
        ""
    } else {
        &log.base
    };
    let mut parts = match Files::of(&log.root, base)?.sequence() {
        Ok(sequence) => sequence.parts,
        Err(flaw) => return Ok(Err(Skip::Broken(flaw))),
    };
    let fresh = parts.iter().filter(|part| !part.compact).count();
    if fresh <= settings.max_files {
        return Ok(Err(Skip::TooFewFiles(fresh)));
    }
    parts.truncate(parts.len() - settings.max_files);
    let segments = parts.into_iter().map(|part| Segment {
        file: part.file,
        index: None,
        compact: part.compact,
    });
    Ok(Ok(Log {
        segments: segments.collect(),
        superseded: Vec::new(),
        in_progress: Some(false),
        ..log.clone()
    }))
}

/// Gives `take` each line's file and what a worker made of the line, in order. `None` if `watch` stopped it.
fn each_line<W: FnMut(RawLine) -> T, T: Send>(
    input: &Log,
    watch: &mut (dyn FnMut(u64) -> bool + Send),
    new_worker: impl Fn() -> W + Sync,
    mut take: impl FnMut(usize, T) + Send,
) -> Result<Option<Progress>> {
    let (mut progress, mut wanted) = (Progress::default(), true);
    let over_lines = || {
        let mut worker = new_worker();
        move |lines: &mut Lines| {
            lines
                .map(|numbered| worker(numbered.line))
                .collect::<Vec<_>>()
        }
    };
    ingest::read(
        input,
        &mut progress,
        Options {
            backlog: 8,
            ..Options::default()
        },
        over_lines,
        |results, progress| {
            results
                .into_iter()
                .for_each(|result| take(progress.files.len() - 1, result));
            wanted = watch(progress.bytes_read());
            wanted
        },
    )?;
    if wanted && !progress.open_line.is_empty() {
        // The compactor ends the last line.
        let mut last_line = copy_of(progress.open_line.line());
        last_line.push(b'\n');
        take(
            progress.files.len() - 1,
            new_worker()(RawLine::new(&last_line)),
        );
    }
    Ok(wanted.then_some(progress))
}

#[expect(clippy::disallowed_methods, reason = "the copy is only measured")]
fn copy_of(line: RawLine) -> Vec<u8> {
    line.unmasked().to_vec()
}

/// The first file on which the server's own decoder would fail, and why.
fn obstacle(input: &Log, progress: &Progress) -> Result<Option<(usize, String)>> {
    for (at, (segment, file)) in input.segments.iter().zip(&progress.files).enumerate() {
        let why = match (&file.unreadable, file.gaps.first()) {
            (Some(error), _) => bail!("{error}"),
            _ if segment.file.meta.size > 0
                && named_codec(&segment.file.name()) != Some(file.codec) =>
            {
                format!("it is {}, which its name does not say", file.codec.name())
            }
            (_, Some(gap)) => gap.what.clone(),
            // Spark's zstd reader stops quietly at a cut.
            _ if file.cut && file.codec != Codec::Zstd => "it is cut short".into(),
            _ => continue,
        };
        return Ok(Some((at, why)));
    }
    Ok(None)
}

fn compressed_bytes(
    input: &Log,
    kept: &[bool],
    codec: Codec,
    watch: &mut (dyn FnMut(u64) -> bool + Send),
) -> Result<Option<u64>> {
    let (mut gauge, mut kept, mut added) = (Gauge::new(codec)?, kept.iter(), Ok(()));
    let read = each_line(
        input,
        watch,
        || copy_of,
        |_, line| {
            if kept.next() == Some(&true) && added.is_ok() {
                added = gauge.add(&line);
            }
        },
    )?;
    added?;
    Ok(read.map(|_| gauge.finish()))
}
