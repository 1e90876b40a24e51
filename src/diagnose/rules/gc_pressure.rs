//! `gc-pressure`.

use crate::diagnose::Finding;
use crate::diagnose::case::Case;
use crate::event::Metric;
use crate::units;

/// Shares of the tasks' run time: from which it is pressure (the Spark UI marks the same), and what any JVM spends.
const HIGH: f64 = 0.10;
const USUAL: f64 = 0.05;

pub fn check(case: &Case) -> Vec<Finding> {
    case.merged_over_floor(case.stages.iter().filter_map(|stage| {
        let (gc, run) = (stage.totals[Metric::GcTime], stage.totals[Metric::RunTime]);
        (run > 0 && gc as f64 >= run as f64 * HIGH).then(|| {
            Finding::of_stage(
                "gc-pressure",
                case.app,
                stage,
                format!(
                    "{} of task time went to garbage collection",
                    units::percent(gc.min(run), run)
                ),
            )
            .costing(case.wall_of(stage, gc.min(run) as f64 - run as f64 * USUAL))
            .because(format!(
                "{} of GC in {} of task time",
                units::duration(gc),
                units::duration(run)
            ))
            .advising(format!(
                "Raise {}, cache less or in serialised form, or run fewer tasks in each JVM.",
                case.memory_setting()
            ))
        })
    }))
}
