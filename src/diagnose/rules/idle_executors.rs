//! `idle-executors`: cores held while only the driver works.

use crate::analysis::Busy;
use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Severity, Subject};
use crate::units::{self, SECOND, Zone};

const FLOOR: i64 = 30 * SECOND;
/// Shorter pauses between jobs are planning, which no setting gives back.
const SHORTEST_PAUSE: i64 = 5 * SECOND;

pub fn check(case: &Case) -> Vec<Finding> {
    let app = case.app;
    let end = app.last_time();
    // A stream waits for its trigger by design.
    let streams = app
        .streams
        .iter()
        .filter_map(|stream| Some((stream.started?, stream.ended.unwrap_or(end), 1)));
    let working = Busy::of(
        app.jobs
            .iter()
            .filter_map(|job| Some((job.submitted?, job.completed.unwrap_or(end), 1)))
            .chain(streams),
    );
    let first_core = app
        .executors
        .iter()
        .filter(|executor| executor.slots > 0)
        .map(|executor| executor.added)
        .min();
    let (Some(mut from), false) = (
        first_core,
        case.snapshot.log.is_compacted() || app.start.is_none(),
    ) else {
        return Vec::new();
    };
    let (mut pauses, mut core_time) = (Vec::new(), 0.0);
    for (start, finish) in working.periods().chain([(end, end)]) {
        let held = case.held().area(from, start);
        let length = (start - from).min(held as i64);
        if length >= SHORTEST_PAUSE {
            pauses.push((length, from));
            core_time += held;
        }
        from = from.max(finish);
    }
    let idle: i64 = pauses.iter().map(|(length, _)| length).sum();
    let Some((longest, at)) = pauses
        .iter()
        .max()
        .filter(|_| idle >= FLOOR && case.is_worth_saying(idle))
    else {
        return Vec::new();
    };
    let before = app
        .jobs
        .iter()
        .find(|job| job.submitted > Some(*at))
        .map_or("at the end".into(), |job| format!("before job {}", job.id));
    let summary = format!(
        "{:.0} cores stood idle for {} while no job ran",
        core_time / idle as f64,
        units::duration(idle)
    );
    let advice = format!(
        "Find what the driver does then (listing files, planning, local code, waiting).{}",
        match case.flag(None, "spark.dynamicAllocation.enabled") {
            Some(true) => format!(
                " Dynamic allocation is on, so check {} and {}.",
                case.setting(None, "spark.dynamicAllocation.minExecutors", "0"),
                case.setting(None, "spark.dynamicAllocation.executorIdleTimeout", "60s")
            ),
            _ => case.suggest(
                "spark.dynamicAllocation.enabled",
                "would give the cores back"
            ),
        }
    );
    // In local mode no cluster pays for them, and a shell or notebook waits for its user.
    let is_interactive = app.setting("spark.repl.class.uri").is_some()
        || app
            .name()
            .is_some_and(|name| name.contains("shell") || name.contains("Shell"));
    let finding = Finding {
        count: pauses.len(),
        ..Finding::new("idle-executors", Subject::View("timeline"), summary)
    }
    .severity(if case.is_local() || is_interactive {
        Severity::Info
    } else {
        Severity::Warning
    })
    .costing(idle as f64)
    .because(format!(
        "That is {} of the run, and {} of core time",
        units::percent(idle, app.duration().unwrap_or(idle)),
        units::duration(core_time as i64)
    ))
    .because(format!(
        "The longest pause was {}, from {}, {before}",
        units::duration(*longest),
        Zone::UTC.labelled(*at)
    ));
    vec![finding.advising(advice)]
}
