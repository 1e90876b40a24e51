//! Which operators a plan, or a stage, has.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::analysis::stage_tasks;
use crate::event::{CODE_BLOCK, OperatorId, Plan};
use crate::model::{Application, Execution, Stage, Sym};
use crate::units::SECOND;

/// Tasks of one stage run the same operators, so a few show which.
const TASKS_SAMPLED: usize = 64;

/// How many operators there are of each name.
pub type OperatorCounts<'a> = BTreeMap<&'a str, i64>;

/// Leaves out the blocks of generated code.
pub fn count_operators<'a>(names: impl Iterator<Item = &'a str>) -> OperatorCounts<'a> {
    let mut counts = OperatorCounts::new();
    for name in names.filter(|name| !name.starts_with(CODE_BLOCK)) {
        *counts.entry(name.trim()).or_default() += 1;
    }
    counts
}

/// How many more operators of each name there are `after`, for the names whose number changed.
/// Joins come first, since a change of join matters most; then those that became fewer.
pub fn count_changes<'a>(
    before: &OperatorCounts<'a>,
    after: &OperatorCounts<'a>,
) -> Vec<(&'a str, i64)> {
    let mut changes = after.clone();
    for (name, count) in before {
        *changes.entry(name).or_default() -= count;
    }
    changes.retain(|_, change| *change != 0);
    let mut changes: Vec<_> = changes.into_iter().collect();
    changes.sort_by_key(|(name, change)| (!name.contains("Join"), *change > 0));
    changes
}

/// The queries that took a second or more and have an operator of a wanted name, with their plans.
pub fn long_queries_with(
    app: &Application,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&Execution, &Plan<Sym>)> {
    // Many queries share a plan, which is then searched once.
    let mut plan_is_wanted = Vec::with_capacity(app.plans.len());
    for plan in &app.plans {
        let mut names = plan.operators.iter().map(|it| app.text(it.name));
        plan_is_wanted.push(names.any(&is_wanted));
    }
    app.executions.values().filter_map(move |query| {
        let index = query.plan?.index;
        let is_long = app.elapsed(query.submitted, query.completed)? >= SECOND;
        let plan = &*app.plans[index];
        (is_long && plan_is_wanted[index.position()]).then_some((&**query, plan))
    })
}

/// A stage's query, and the operators of it that the stage ran: those that its tasks reported to,
/// and those compiled together with them.
pub fn operators_in<'a>(
    app: &'a Application,
    stage: &Stage,
) -> Option<(&'a Execution, Vec<OperatorId>)> {
    let query = app.execution_of(stage)?;
    let plan = app.plan(query)?;
    let first_accumulator = query.plan?.first_accumulator;
    let updated: FxHashSet<i64> = stage_tasks::sample(app, stage, TASKS_SAMPLED)
        .flat_map(|task| task.sql_updates())
        .map(|update| update.id.wrapping_sub(first_accumulator))
        .collect();
    let was_reported_to = |id: OperatorId| {
        let mut metrics = plan[id].metrics.iter();
        metrics.any(|metric| updated.contains(&metric.accumulator))
    };
    let mut ids = Vec::new();
    for (id, operator) in plan.numbered() {
        let is_block = app.text(operator.name).starts_with(CODE_BLOCK);
        if !is_block && (was_reported_to(id) || operator.block.is_some_and(was_reported_to)) {
            ids.push(id);
        }
    }
    Some((query, ids))
}

/// The names of a stage's operators, each once, in the order in which rows pass through them.
pub fn operator_names<'a>(app: &'a Application, stage: &Stage) -> Vec<&'a str> {
    let Some((query, ids)) = operators_in(app, stage) else {
        return Vec::new();
    };
    let Some(plan) = app.plan(query) else {
        return Vec::new();
    };
    let mut seen = FxHashSet::default();
    let mut names = Vec::new();
    for id in ids.into_iter().rev() {
        let name = app.text(plan[id].name).trim();
        if seen.insert(name) {
            names.push(name);
        }
    }
    names
}
