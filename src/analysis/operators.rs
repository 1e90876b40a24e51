//! What an operator's metrics come to, under names that are the same for all operators.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::event::{CODE_BLOCK, MetricKind, Operator, Plan, StageKey};
use crate::model::{Application, Execution, Readings, Stage, Sym};
use crate::units::NANOS_PER_MILLI;

/// In order of preference.
const ROWS: &[&str] = &[
    "number of output rows",
    "rows output",
    "shuffle records written",
    "records read",
];
const SIZE: &[&str] = &[
    "size of files read",
    "written output",
    "data size",
    "shuffle bytes written",
    "partition data size",
];
const SPILL: &[&str] = &[
    "spill size",
    "num bytes spilled to disk due to memory pressure",
];
const PEAK_MEMORY: &[&str] = &["peak memory", "peak memory usage"];
/// A vendor's time for the operator alone, where its other times include its inputs'.
const OWN_TIME: &str = "exclusive time";
/// Tasks of one stage run the same operators, so a few show which.
const TASKS_SAMPLED: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct OperatorFigures {
    pub rows: Option<i64>,
    /// Its largest timing in milliseconds, summed over tasks. Timings overlap, so they are not added up.
    pub time: Option<i64>,
    pub size: Option<i64>,
    pub spill: Option<i64>,
    pub peak_memory: Option<i64>,
    pub stages: Vec<StageKey>,
}

/// Operators by name, leaving out the blocks of generated code.
pub fn census<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, i64> {
    let mut counts = BTreeMap::new();
    names
        .filter(|name| !name.starts_with(CODE_BLOCK))
        .for_each(|name| *counts.entry(name.trim()).or_default() += 1);
    counts
}

impl Application {
    /// The executions that took at least `millis` and have an operator of a wanted name, with their plans.
    pub fn queries_with(
        &self,
        millis: i64,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&Execution, &Plan<Sym>)> {
        let plans: Vec<bool> = self
            .plans
            .iter()
            .map(|plan| {
                plan.operators
                    .iter()
                    .any(|operator| wanted(self.text(operator.name)))
            })
            .collect();
        let long = self
            .executions
            .values()
            .filter(move |query| self.elapsed(query.submitted, query.completed) >= Some(millis));
        long.filter_map(move |query| {
            Some((
                &**query,
                &*self.plans[query
                    .plan
                    .map(|(place, _)| place as usize)
                    .filter(|place| plans[*place])?],
            ))
        })
    }

    /// Only the metrics that count rows.
    pub fn row_readings(&self, execution: &Execution) -> Readings {
        self.readings_of(execution, |metric| ROWS.contains(&self.text(metric.name)))
    }

    /// The total of the first of the named metrics that the operator reported.
    pub fn total_of(
        &self,
        operator: &Operator<Sym>,
        readings: &Readings,
        names: &[&str],
    ) -> Option<i64> {
        let named = |name: &&str| {
            operator
                .metrics
                .iter()
                .filter(|metric| self.text(metric.name) == *name)
                .find_map(|metric| readings.of(metric))
        };
        names.iter().find_map(named).map(|reading| reading.total)
    }

    pub fn figures(&self, operator: &Operator<Sym>, readings: &Readings) -> OperatorFigures {
        let reported = || {
            operator
                .metrics
                .iter()
                .filter_map(|metric| Some((metric, readings.of(metric)?)))
        };
        let timings = reported().filter_map(|(metric, reading)| {
            let name = self.text(metric.name);
            let millis = match metric.kind {
                MetricKind::Millis => reading.total,
                MetricKind::Nanos => reading.total / NANOS_PER_MILLI,
                _ => return None,
            };
            (!name.starts_with("cumulative")).then_some((name == OWN_TIME, millis))
        });
        let mut stages: Vec<_> = reported()
            .flat_map(|(_, reading)| reading.stages.iter().copied())
            .collect();
        stages.sort_unstable();
        stages.dedup();
        let total = |names| self.total_of(operator, readings, names);
        OperatorFigures {
            rows: total(ROWS),
            time: timings.max().map(|(_, millis)| millis),
            size: total(SIZE),
            spill: total(SPILL),
            peak_memory: total(PEAK_MEMORY),
            stages,
        }
    }

    /// The ids of the operators that a stage's tasks reported to, and of those compiled together with them.
    pub fn operators_in(&self, stage: &Stage) -> Option<(&Execution, Vec<u32>)> {
        let execution = self.execution_of(stage)?;
        let (plan, (_, base)) = (self.plan(execution)?, execution.plan?);
        let rows = self.task_rows(stage.key());
        let tasks = rows
            .iter()
            .step_by(rows.len() / TASKS_SAMPLED + 1)
            .map(|row| self.task(*row));
        let updated: FxHashSet<i64> = tasks
            .flat_map(|task| task.sql_updates())
            .map(|(id, _)| id.wrapping_sub(base))
            .collect();
        let reported = |id: u32| {
            plan.operators[id as usize]
                .metrics
                .iter()
                .any(|metric| updated.contains(&metric.accumulator))
        };
        let ran = |id: &u32| {
            let operator = &plan.operators[*id as usize];
            !self.text(operator.name).starts_with(CODE_BLOCK)
                && (reported(*id) || operator.block.is_some_and(reported))
        };
        Some((
            execution,
            (0..plan.operators.len() as u32).filter(ran).collect(),
        ))
    }

    /// The names of a stage's operators, in the order in which rows pass through them.
    pub fn operator_names(&self, stage: &Stage) -> Vec<&str> {
        let Some((execution, ids)) = self.operators_in(stage) else {
            return Vec::new();
        };
        let operators = self.plan(execution).map_or(&[][..], |plan| &plan.operators);
        let mut seen = FxHashSet::default();
        ids.into_iter()
            .rev()
            .map(|id| self.text(operators[id as usize].name).trim())
            .filter(|name| seen.insert(*name))
            .collect()
    }
}
