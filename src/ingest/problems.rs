//! Says what is missing from a log, and where.

use serde::Serialize;

use super::{Progress, Snapshot};
use crate::event::BadLine;
use crate::layout::names::DATABRICKS_NEWEST;
use crate::layout::{Form, Log};
use crate::model::{Job, Status};
use crate::units::{Zone, count, plural};

/// Gaps are described up to this many a file.
const DESCRIBED_GAPS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// False for what is incomplete by design: a log that is still being written, or a compacted one.
    pub is_damage: bool,
    pub message: String,
}

const MISSING_END: &str = "the application's end event is missing";
const DROPPED: &str = "; Spark drops events when its listener queue is full";

impl Problem {
    pub fn is_missing_end(&self) -> bool {
        self.message.starts_with(MISSING_END)
    }

    /// The files are whole, but events are missing from them.
    pub fn is_dropped_events(&self) -> bool {
        self.message.ends_with(DROPPED)
    }
}

fn damage(message: String) -> Problem {
    Problem {
        is_damage: true,
        message,
    }
}

fn notice(message: String) -> Problem {
    Problem {
        is_damage: false,
        message,
    }
}

/// Whether the file at `position` may be ending in mid-write because its writer has not closed it.
fn may_be_open(log: &Log, position: usize) -> bool {
    position + 1 == log.segments.len() && log.in_progress == Some(true)
}

/// Problems with the files and their blocks, which can be told without parsing a line.
pub fn file_problems(log: &Log, progress: &Progress) -> Vec<Problem> {
    let mut problems = segment_problems(log, progress);
    if log.lacks_newest_file() {
        problems.push(damage(format!(
            "the newest file, {DATABRICKS_NEWEST}, is missing, and all its events with it"
        )));
    }
    problems
}

fn segment_problems(log: &Log, progress: &Progress) -> Vec<Problem> {
    let mut problems: Vec<_> = log.faults.iter().cloned().map(damage).collect();
    problems.extend(log.missing.iter().map(|missing| {
        damage(match (missing.start(), missing.end()) {
            (only, last) if only == last => {
                format!("segment {only} is missing, and all its events with it")
            }
            (first, last) => {
                format!("segments {first} to {last} are missing, and all their events with them")
            }
        })
    }));
    for (position, (file, segment)) in progress.files.iter().zip(&log.segments).enumerate() {
        let name = segment.file.name();
        problems.extend(file.unreadable.clone().map(damage));
        for gap in file.gaps.iter().take(DESCRIBED_GAPS) {
            problems.push(damage(format!(
                "{name}, after line {}: {}",
                gap.after_line, gap.what
            )));
        }
        if let more @ 1.. = file.gaps.len().saturating_sub(DESCRIBED_GAPS) {
            problems.push(damage(format!(
                "{name} has {} further on",
                plural(more, "more gap")
            )));
        }
        if file.cut && !may_be_open(log, position) {
            problems.push(damage(format!(
                "{name} is cut short inside a {} block, after line {}",
                file.codec.name(),
                file.lines
            )));
        }
    }
    problems
}

pub(super) fn all(snapshot: &Snapshot) -> Vec<Problem> {
    // No newer file can hold anything of an application whose end has been read.
    let mut problems = if snapshot.app.end.is_some() {
        segment_problems(&snapshot.log, &snapshot.progress)
    } else {
        file_problems(&snapshot.log, &snapshot.progress)
    };
    line_problems(snapshot, &mut problems);
    let explained = !problems.is_empty();
    extent_problems(snapshot, &mut problems);
    event_problems(snapshot, explained, &mut problems);
    problems
}

fn line_problems(snapshot: &Snapshot, problems: &mut Vec<Problem>) {
    let mut expected_rollover = 0;
    for (tally, segment) in snapshot.tally.files.iter().zip(&snapshot.log.segments) {
        let name = segment.file.name();
        let described = tally.first_bad_lines.iter();
        problems.extend(described.map(|line| {
            damage(format!(
                "{name}, line {} was passed over: {}",
                line.number, line.reason
            ))
        }));
        if let more @ 1.. = tally.bad_lines - tally.first_bad_lines.len() as u64 {
            problems.push(damage(format!(
                "{name} has {} that could not be read",
                plural(more, "more line")
            )));
        }
        let rollover = tally
            .rollover
            .filter(|_| snapshot.log.form == Form::Databricks)
            .unwrap_or(expected_rollover);
        if rollover > expected_rollover {
            problems.push(damage(format!(
                "{} missing before {name}",
                are(rollover - expected_rollover, "segment")
            )));
        }
        expected_rollover = rollover.saturating_add(1);
    }
    let position = snapshot.progress.files.len().saturating_sub(1);
    if let (Some(bad), Some(file)) = (
        &snapshot.bad_last_line,
        snapshot.progress.files.get(position),
    ) {
        let (name, line) = (snapshot.log.segments[position].file.name(), file.lines + 1);
        match bad {
            _ if bad.may_be_cut() && (file.cut || may_be_open(&snapshot.log, position)) => {}
            BadLine::Cut => {
                problems.push(damage(format!("{name} is cut short inside line {line}")))
            }
            _ => problems.push(damage(format!(
                "{name}, line {line} was passed over: {bad}"
            ))),
        }
    }
}

fn are(number: impl TryInto<i64>, noun: &str) -> String {
    let counted = plural(number, noun);
    format!(
        "{counted} {}",
        if counted.starts_with("1 ") {
            "is"
        } else {
            "are"
        }
    )
}

/// Whether the log covers the application from its start to its end.
fn extent_problems(snapshot: &Snapshot, problems: &mut Vec<Problem>) {
    let Snapshot { log, app, .. } = snapshot;
    let time = |time| Zone::UTC.labelled(time);
    if log.is_compacted() {
        let after = snapshot
            .tally
            .files
            .iter()
            .skip(1)
            .find_map(|file| file.span);
        let before = after.map_or("it was compacted".into(), |(first, _)| time(first));
        problems.push(notice(format!(
            "the log is compacted: jobs, queries and batches that finished before {before} are gone"
        )));
    }
    let in_progress = log.in_progress == Some(true);
    if app.start.is_none() && !(in_progress && app.jobs.is_empty() && app.tasks.is_empty()) {
        let from = app.span.map_or(String::new(), |(first, _)| {
            format!("; the numbers cover only what follows {}", time(first))
        });
        problems.push(damage(format!(
            "the application's start event is missing{from}"
        )));
    }
    if log.is_lone_segment() && (app.start.is_none() || app.end.is_none()) {
        problems.push(notice(
            "this is one segment of a rolling log; its directory has the whole run".into(),
        ));
    }
    if let Some(line) = app.unmatched.second_application {
        let line = snapshot.show_line(line);
        problems.push(damage(format!(
            "a second application begins at {line}, and is left out; split the file there to see it"
        )));
    }
    if app.end.is_none() {
        let until = app
            .span
            .map_or("it holds no timed event yet".into(), |(_, last)| {
                format!("the numbers stop at {}", time(last))
            });
        // Databricks ships logs as they grow, and often ends a cluster without the event.
        let databricks = snapshot
            .tally
            .files
            .iter()
            .any(|file| file.rollover.is_some())
            || log.form == Form::Databricks;
        let may_be_running = in_progress || (databricks && !log.lacks_newest_file());
        problems.push(match may_be_running {
            true => notice(format!(
                "the log is unfinished (the application is running, or its driver died): {until}"
            )),
            false => damage(format!("{MISSING_END}, so the log is incomplete: {until}")),
        });
    }
}

/// Events whose partners are missing. `explained` says that the files are known to have gaps.
fn event_problems(snapshot: &Snapshot, explained: bool, problems: &mut Vec<Problem>) {
    let app = &snapshot.app;
    let unmatched = [
        (app.unmatched.job_ends, "job", "ended with no start"),
        (app.unmatched.repeated_job_starts, "job", "started twice"),
        (app.unmatched.stage_ends, "stage", "ended with no start"),
        (app.unmatched.task_ends, "task", "ended with no start"),
    ];
    let mut signs = Vec::new();
    for (found, noun, what) in unmatched {
        if found.count > 0 {
            let line = snapshot.show_line(found.first_line);
            signs.push(format!(
                "{} {what} (first at {line})",
                plural(found.count, noun)
            ));
        }
    }
    // A stage with another attempt may have had some of its partitions done by that one.
    let mut short = app.stages.iter().filter(|stage| {
        let awaited = if app.end.is_some() {
            0
        } else {
            stage.tasks.active.max(0)
        };
        stage.status == Status::Succeeded
            && stage.tasks.indices + awaited < stage.planned_tasks
            && (stage.tasks.active > 0
                || (stage.attempt == 0 && app.attempts(stage.id).count() == 1))
    });
    if let Some(first) = short.next() {
        let (have, want) = (count(first.tasks.indices), count(first.planned_tasks));
        let stages = plural(1 + short.count(), "stage");
        signs.push(format!(
            "{stages} succeeded without all task ends (stage {} has {have} of {want})",
            first.id
        ));
    }
    // A job's end is logged right after that of its last stage. Any other job that is running when
    // the application ends was cut off by that.
    let has_done_its_work = |job: &Job| {
        let last_stage = app.stages_of(job).next_back();
        last_stage.is_none_or(|stage| {
            stage.status == Status::Succeeded
                || (stage.has_run() && stage.tasks.indices >= stage.planned_tasks)
        })
    };
    let (unended, cut_off): (Vec<_>, Vec<_>) = app
        .jobs
        .iter()
        .filter(|job| job.status == Status::Running && app.end.is_some())
        .partition(|job| has_done_its_work(job));
    if let Some(first) = cut_off.first() {
        problems.push(notice(format!(
            "the application ended with {} running (first job {}), so the numbers stop in mid-job",
            plural(cut_off.len(), "job"),
            first.id
        )));
    }
    let mut unended = unended.into_iter();
    if let Some(first) = unended.next() {
        signs.push(format!(
            "{} never ended (first job {})",
            plural(1 + unended.count(), "job"),
            first.id
        ));
    }
    let has_ended = |id: &i32| {
        app.job(*id)
            .is_some_and(|job| job.status == Status::Succeeded)
    };
    let mut abandoned = app.stages.iter().filter(|stage| {
        let whole = stage.tasks.indices >= stage.planned_tasks && !stage.jobs.is_empty();
        stage.status == Status::Running && whole && stage.jobs.iter().all(has_ended)
    });
    if let Some(first) = abandoned.next() {
        signs.push(format!(
            "{} never ended (first stage {})",
            plural(1 + abandoned.count(), "stage"),
            first.id
        ));
    }
    if !signs.is_empty() {
        let compacted = snapshot.log.is_compacted();
        let why = if explained || compacted || app.start.is_none() {
            ""
        } else {
            DROPPED
        };
        let message = format!(
            "events are missing, so totals are too low: {}{why}",
            signs.join(", ")
        );
        problems.push(Problem {
            is_damage: !compacted || explained,
            message,
        });
    }
    let of_stage = app
        .stages
        .iter()
        .find(|stage| stage.totals.overflowed())
        .map(|stage| format!("stage {}", stage.label()));
    let of_executor = app
        .executors
        .iter()
        .find(|executor| executor.totals.overflowed());
    if let Some(whose) =
        of_stage.or(of_executor.map(|executor| format!("executor {}", app.text(executor.id))))
    {
        problems.push(damage(format!(
            "the metrics of {whose} are absurd: their sum overflows, and is shown capped"
        )));
    }
    if let (Some(start), Some(end)) = (&app.start, app.end)
        && end.time < start.time
    {
        problems.push(damage(
            "the application ends before it starts, so its times cannot be trusted".into(),
        ));
    }
}
