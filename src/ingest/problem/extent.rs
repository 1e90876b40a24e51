//! Whether a log covers one application from its start to its end.

use super::Problem;
use crate::ingest::Snapshot;
use crate::layout::Form;

pub fn problems(snapshot: &Snapshot) -> Vec<Problem> {
    let Snapshot { log, app, .. } = snapshot;
    let mut problems = Vec::new();
    if log.is_compacted() {
        let mut files_after_compact = snapshot.tally.files.iter().skip(1);
        let span = files_after_compact.find_map(|file| file.span);
        problems.push(Problem::Compacted {
            before: span.map(|span| span.start),
        });
    }
    let is_just_begun =
        log.in_progress == Some(true) && app.jobs.is_empty() && app.tasks.is_empty();
    if app.start.is_none() && !is_just_begun {
        problems.push(Problem::MissingStart {
            first_event: app.span.map(|span| span.start),
        });
    }
    if log.is_lone_segment() && (app.start.is_none() || app.end.is_none()) {
        problems.push(Problem::LoneSegment);
    }
    if let Some(line) = app.unmatched.second_application {
        problems.push(Problem::SecondApplication(snapshot.line_position(line)));
    }
    if app.end.is_none() {
        let last_event = app.span.map(|span| span.end);
        problems.push(if may_be_running(snapshot) {
            Problem::Unfinished { last_event }
        } else {
            Problem::MissingEnd { last_event }
        });
    }
    problems
}

/// Databricks ships logs as they grow, and often ends a cluster without an end event.
fn may_be_running(snapshot: &Snapshot) -> bool {
    let log = &snapshot.log;
    let has_rollover = snapshot
        .tally
        .files
        .iter()
        .any(|file| file.rollover.is_some());
    let is_databricks = log.form == Form::Databricks || has_rollover;
    log.in_progress == Some(true) || (is_databricks && !log.lacks_newest_file())
}
