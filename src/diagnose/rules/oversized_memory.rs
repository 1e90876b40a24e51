//! `oversized-memory`: heap that was never used. It costs money rather than time, so it is only noted.

use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Severity, Subject};
use crate::event::{DRIVER, Metric};
use crate::units::{self, MIB, SECOND, plural};

const SMALLEST_HEAP: i64 = 4096 * MIB;
const MOST_USED: f64 = 0.3;
const SHORTEST_RUN: i64 = 30 * SECOND;

pub fn check(case: &Case) -> Vec<Finding> {
    let app = case.app;
    let workers: Vec<_> = app
        .executors
        .iter()
        .filter(|executor| executor.started_tasks > 0 && app.text(executor.id) != DRIVER)
        .collect();
    // A peak of zero only means that nothing was sampled.
    let sampled = workers
        .iter()
        .filter_map(|executor| Some((executor.peak("JVMHeapMemory")?, app.heap_size(executor)?)));
    let sampled: Vec<_> = sampled.collect();
    let is_known = sampled.len() * 5 >= workers.len() * 4
        && app.end.is_some()
        && app.duration() >= Some(SHORTEST_RUN);
    let was_short = app
        .stages
        .iter()
        .any(|stage| stage.totals[Metric::DiskSpilled] > 0)
        || app.executors.iter().any(|executor| {
            app.ending(executor)
                .is_some_and(|ending| ending.is_abnormal())
        });
    let all_spare = sampled
        .iter()
        .all(|(peak, heap)| *heap >= SMALLEST_HEAP && *peak as f64 <= *heap as f64 * MOST_USED);
    let finding = |(peak, heap): &(i64, i64)| {
        Finding::new(
            "oversized-memory",
            Subject::View("executors"),
            format!(
                "Executors used at most {} of their {} heap",
                units::bytes(*peak),
                units::bytes(*heap)
            ),
        )
        .severity(Severity::Info)
        .because(format!(
            "That is the highest sample of {}; samples can miss a short peak",
            plural(sampled.len(), "executor")
        ))
        .advising(format!(
            "Try lowering {} to about {}.",
            case.memory_setting(),
            units::bytes(peak.saturating_mul(2).max(1024 * MIB))
        ))
    };
    sampled
        .iter()
        .max()
        .filter(|_| is_known && all_spare && !was_short)
        .map(finding)
        .into_iter()
        .collect()
}
