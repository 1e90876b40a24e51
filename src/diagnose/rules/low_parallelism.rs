//! `low-parallelism`: too few tasks for the cores, in a long stage or in many short ones.

use crate::analysis::{lower_median, stage_tasks, totals};
use crate::diagnose::context::{FLOOR, RuleContext};
use crate::diagnose::finding::{Finding, Subject};
use crate::diagnose::prose::{decimal, duration, plural, prose};
use crate::diagnose::rule::Rule;
use crate::event::Metric;
use crate::model::{Measure, Stage};
use crate::text;
use crate::units::MINUTE;

/// The share of the cores that has to be idle while a long stage runs.
const IDLE_SHARE: f64 = 0.45;
/// The mean of the cores held may be this much under the whole number that it stands for.
const CORES_TOLERANCE: f64 = 0.01;

/// Short stages of one task count where they take this long together, each with this share of at
/// least this many cores idle.
const LEAST_SERIAL_TIME: i64 = MINUTE;
const SERIAL_IDLE_SHARE: f64 = 0.7;
const FEWEST_SERIAL_CORES: f64 = 4.0;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let narrow = context
        .stages
        .iter()
        .filter(|stage| is_narrow(context, stage))
        .map(|stage| describe_narrow(context, stage))
        .filter(|finding| finding.cost >= FLOOR);
    let mut findings = context.merge_over_floor(narrow);
    let serial = describe_serial(context, &find_serial(context));
    findings.extend(context.merge_over_floor(serial));
    findings
}

/// Whether a long stage had at most half as many tasks as cores, and nothing else used the rest.
fn is_narrow(context: &RuleContext, stage: &Stage) -> bool {
    let cores = &context.cores;
    // A later attempt has only the tasks that are left to do.
    stage.attempt == 0
        && cores.wall_clock(stage) >= FLOOR
        && stage.planned_tasks as f64 * 2.0 <= cores.held_during(stage) + CORES_TOLERANCE
        && cores.idle_share(cores.period(stage)) >= IDLE_SHARE
}

fn cost_of_narrow(context: &RuleContext, stage: &Stage) -> f64 {
    let cores = &context.cores;
    // The median task counts, since one slow task among them is a finding of its own.
    let run_time = Measure::Metric(Metric::RunTime);
    let mut times = stage_tasks::sampled_values(context.app, stage, run_time);
    let working_time = lower_median(&mut times).min(cores.wall_clock(stage));
    let unusable_share = 1.0 - stage.planned_tasks as f64 / cores.held_during(stage);
    working_time as f64 * cores.idle_share(cores.period(stage)).min(unusable_share)
}

fn describe_narrow(context: &RuleContext, stage: &Stage) -> Finding {
    let cores = &context.cores;
    let what = prose!(
        "{} on {} cores for {}",
        plural(stage.planned_tasks, "task"),
        decimal(cores.held_during(stage), 0),
        duration(cores.wall_clock(stage))
    );
    let idle_percent = decimal(cores.idle_share(cores.period(stage)) * 100.0, 0);
    Finding::of_stage(Rule::LowParallelism, context.app, stage, what)
        .costing(cost_of_narrow(context, stage))
        .because(prose!("{}% of the cores were idle meanwhile", idle_percent))
        .advising(format!(
            "Look for coalesce(1), a window with no partition, or a file that cannot be split; \
             else change {}.",
            context.settings.mention_partitions(stage)
        ))
}

/// Stages that are each too short to mention, but ran one after another on a single core.
fn find_serial<'a>(context: &RuleContext<'a>) -> Vec<&'a Stage> {
    let cores = &context.cores;
    let mut stages = context.stages.clone();
    stages.retain(|stage| {
        stage.planned_tasks == 1
            && cores.wall_clock(stage) < FLOOR
            && !context.app.is_of_batch(stage)
    });
    // Telling how idle the cores were takes a look at every task, which most runs are spared.
    if total_time(context, &stages) < LEAST_SERIAL_TIME {
        return Vec::new();
    }
    stages.retain(|stage| {
        cores.held_during(stage) >= FEWEST_SERIAL_CORES
            && cores.idle_share(cores.period(stage)) >= SERIAL_IDLE_SHARE
    });
    if total_time(context, &stages) < LEAST_SERIAL_TIME {
        return Vec::new();
    }
    stages
}

fn total_time(context: &RuleContext, stages: &[&Stage]) -> i64 {
    totals::sum(stages.iter().map(|stage| context.cores.wall_clock(stage)))
}

/// `None` if there are no such stages.
fn describe_serial(context: &RuleContext, stages: &[&Stage]) -> Option<Finding> {
    let longest = stages
        .iter()
        .max_by_key(|it| context.cores.wall_clock(it))?;
    let cores = context.cores.held_during(longest);
    let total = total_time(context, stages);
    let summary = prose!(
        "{} of one task each ran for {} on {} cores",
        plural(stages.len(), "short stage"),
        duration(total),
        decimal(cores, 0)
    );
    let name = text::fit(context.app.text(longest.name), 100);
    let finding = Finding::new(Rule::LowParallelism, Subject::Timeline, summary)
        .times(stages.len())
        .costing(total as f64 * (1.0 - 1.0 / cores))
        .because(prose!("The longest is stage {}: {}", longest.label(), name))
        .advising(
            "Look for a loop on the driver that runs a small job each turn: do its turns in one \
             job, or from several threads.",
        );
    Some(finding)
}
