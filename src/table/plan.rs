//! The operators of one SQL execution, and their metrics.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Rank::*;
use super::{Builder, Cell, Column, Kind, Link, Table, tree};
use crate::analysis::OperatorFigures;
use crate::event::{MetricKind, Plan, PlanDetails, Text};
use crate::ingest::Snapshot;
use crate::model::{Execution, Reading, Readings};
use crate::units::Unit::{self, *};

/// An operator is marked as costly if it has this share of the greatest time.
const COSTLY_SHARE: f64 = 0.5;

/// An execution's latest plan with all that is known of it. Reading it goes back to the log.
pub struct PlanView {
    snapshot: Arc<Snapshot>,
    pub id: i64,
    pub details: PlanDetails,
    readings: Readings,
    pub figures: Vec<OperatorFigures>,
}

fn execution(snapshot: &Snapshot, id: i64) -> Result<&Execution> {
    snapshot
        .app
        .execution(id)
        .with_context(|| format!("there is no SQL execution {id}"))
}

/// The plan that an execution began with, or the one that it ended with.
pub fn details(snapshot: &Snapshot, id: i64, first: bool) -> Result<PlanDetails> {
    let lines = execution(snapshot, id)?
        .plan_lines
        .with_context(|| format!("the plan of SQL execution {id} is not in the log"))?;
    let line = if first { lines.0 } else { lines.1 };
    Ok(snapshot
        .plans([line], |details| details)?
        .remove(&line)
        .unwrap_or_default())
}

impl PlanView {
    pub fn read(snapshot: &Arc<Snapshot>, id: i64) -> Result<Self> {
        let (app, execution) = (&snapshot.app, execution(snapshot, id)?);
        let (details, readings) = (details(snapshot, id, false)?, app.readings(execution));
        let figures: Vec<_> = app
            .plan(execution)
            .into_iter()
            .flat_map(|plan| &plan.operators)
            .map(|operator| app.figures(operator, &readings))
            .collect();
        anyhow::ensure!(
            figures.len() == details.descriptions.len(),
            "{} has changed since it was read",
            snapshot.log.show()
        );
        Ok(Self {
            snapshot: snapshot.clone(),
            id,
            details,
            readings,
            figures,
        })
    }

    /// The stages of an operator: those that reported to it, else to the code that it was compiled into.
    pub fn stages(&self, id: usize) -> &[crate::event::StageKey] {
        let block = self.details.plan.operators[id]
            .block
            .filter(|_| self.figures[id].stages.is_empty());
        &self.figures[block.map_or(id, |block| block as usize)].stages
    }

    /// The description without the name that it begins with.
    fn arguments(&self, id: usize) -> &str {
        arguments(&self.details, id)
    }
}

fn arguments(details: &PlanDetails, id: usize) -> &str {
    let (name, description) = (
        details.plan.operators[id].name.trim(),
        &details.descriptions[id],
    );
    description.strip_prefix(name).unwrap_or(description).trim()
}

/// The operators that are not under a folded one, each with its name on its branch.
fn tree_rows(plan: &Plan<Text>, is_folded: impl Fn(u32) -> bool) -> Vec<(usize, String)> {
    let parents: Vec<_> = (0..plan.operators.len())
        .map(|id| plan.parent(id))
        .collect();
    let mut reused = BTreeMap::<u32, String>::new();
    plan.reuses.iter().for_each(|(from, to)| {
        reused
            .entry(*to)
            .or_default()
            .push_str(&format!(" (reuses {from})"))
    });
    let (mut rows, mut hidden) = (Vec::new(), Vec::with_capacity(parents.len()));
    for (id, branch) in tree::branches(&parents).into_iter().enumerate() {
        hidden.push(parents[id].is_some_and(|parent| hidden[parent as usize] || is_folded(parent)));
        let is_closed = is_folded(id as u32) && parents.get(id + 1) == Some(&Some(id as u32));
        let (mark, reuses) = (
            if is_closed { "▸ " } else { "" },
            reused.get(&(id as u32)).map_or("", String::as_str),
        );
        rows.extend((!hidden[id]).then(|| {
            (
                id,
                format!("{branch}{mark}{}{reuses}", plan.operators[id].name.trim()),
            )
        }));
    }
    rows
}

/// The plan as a tree. `only` keeps some operators, without branches.
pub fn operators(
    view: &Arc<PlanView>,
    is_folded: impl Fn(&Link) -> bool,
    only: Option<&[u32]>,
) -> Table {
    let plan = &view.details.plan;
    let rows = match only {
        Some(ids) => ids
            .iter()
            .filter_map(|id| {
                Some((
                    *id as usize,
                    plan.operators.get(*id as usize)?.name.trim().into(),
                ))
            })
            .collect(),
        None => tree_rows(plan, |id| is_folded(&Link::Operator(view.id, id))),
    };
    let longest = view
        .figures
        .iter()
        .filter_map(|figures| figures.time)
        .max()
        .unwrap_or(0)
        .max(1);
    let mut table = Builder::new(view.clone(), rows);
    table.add(
        Column::number("operator_id", Id, Always).titled("#"),
        |_, (id, _)| (*id).into(),
    );
    table.add(
        Column::text("tree", Always).titled("Operator"),
        |_, (_, tree)| tree.as_str().into(),
    );
    table.add(Column::text("name", OnRequest), |view, (id, _)| {
        view.details.plan.operators[*id].name.trim().into()
    });
    table.add(
        Column::number("parent_id", Id, OnRequest),
        |view, (id, _)| view.details.plan.parent(*id).map(i64::from).into(),
    );
    table.add(Column::number("rows", Count, Always), |view, (id, _)| {
        view.figures[*id].rows.into()
    });
    table.add(
        Column::number("time", Millis, Always).with_bar(),
        |view, (id, _)| view.figures[*id].time.into(),
    );
    table.add(
        Column::new("costliest", Kind::Mark, High).titled("★"),
        move |view, (id, _)| {
            view.figures[*id]
                .time
                .is_some_and(|time| time as f64 >= longest as f64 * COSTLY_SHARE)
                .into()
        },
    );
    table.add(Column::number("size", Bytes, High), |view, (id, _)| {
        view.figures[*id].size.into()
    });
    table.add(Column::number("spill", Bytes, High), |view, (id, _)| {
        view.figures[*id].spill.into()
    });
    table.add(
        Column::number("peak_memory", Bytes, Low),
        |view, (id, _)| view.figures[*id].peak_memory.into(),
    );
    table.add(
        Column::new("stage_ids", Kind::Ids, High).titled("Stages"),
        |view, (id, _)| Cell::ids(view.stages(*id).iter().map(|stage| stage.0)),
    );
    table.add(Column::text("detail", Medium), |view, (id, _)| {
        view.arguments(*id).into()
    });
    table.linked(|view, (id, _)| Some(Link::Operator(view.id, *id as u32)))
}

/// A plan that has no metrics, such as the one that adaptive execution began with.
pub fn outline(details: PlanDetails) -> Table {
    let rows = tree_rows(&details.plan, |_| false);
    let mut table = Builder::new(details, rows);
    table.add(
        Column::number("operator_id", Id, Always).titled("#"),
        |_, (id, _)| (*id).into(),
    );
    table.add(
        Column::text("tree", Always).titled("Operator"),
        |_, (_, tree)| tree.as_str().into(),
    );
    table.add(Column::text("name", OnRequest), |details, (id, _)| {
        details.plan.operators[*id].name.trim().into()
    });
    table.add(Column::text("detail", High), |details, (id, _)| {
        arguments(details, *id).into()
    });
    table.build()
}

/// `-1 SortMergeJoin, +1 BroadcastHashJoin`.
pub fn changes(before: &BTreeMap<&str, i64>, after: &BTreeMap<&str, i64>) -> String {
    let mut changes: BTreeMap<_, _> = after.clone();
    before
        .iter()
        .for_each(|(name, count)| *changes.entry(name).or_default() -= count);
    let mut changes: Vec<_> = changes
        .into_iter()
        .filter(|(_, change)| *change != 0)
        .collect();
    changes.sort_by_key(|(name, change)| (!name.contains("Join"), *change > 0));
    changes
        .iter()
        .map(|(name, change)| format!("{change:+} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Every metric that one operator, or all, reported.
pub fn metrics(view: &Arc<PlanView>, operator: Option<u32>) -> Table {
    let app = &view.snapshot.app;
    let operators = app
        .execution(view.id)
        .and_then(|execution| app.plan(execution))
        .into_iter()
        .flat_map(|plan| plan.operators.iter().zip(0u32..));
    let of_operator = operators.filter(|(_, id)| operator.is_none_or(|only| only == *id));
    let metrics = of_operator
        .flat_map(|(operator, id)| operator.metrics.iter().map(move |metric| (id, metric)));
    let rows: Vec<_> = metrics
        .filter_map(|(id, metric)| {
            Some((
                id,
                metric.name,
                metric.kind,
                view.readings.of(metric)?.clone(),
            ))
        })
        .collect();
    let mut table = Builder::new(view.clone(), rows);
    let of_all = if operator.is_some() {
        OnRequest
    } else {
        Always
    };
    table.add(Column::text("metric", Always), |view, (_, name, ..)| {
        view.snapshot.app.text(*name).into()
    });
    table.add(
        Column::number("operator_id", Id, of_all).titled("#"),
        |_, (id, ..)| i64::from(*id).into(),
    );
    table.add(Column::text("operator", of_all), |view, (id, ..)| {
        view.details.plan.operators[*id as usize].name.trim().into()
    });
    table.add(Column::text("unit", OnRequest), |_, (_, _, kind, _)| {
        unit(*kind).1.into()
    });
    type Part = fn(&Reading) -> i64;
    let parts: [(_, _, Part); 4] = [
        ("total", Always, |reading| reading.total),
        ("min", High, |reading| reading.min),
        ("median", High, |reading| reading.median),
        ("max", High, |reading| reading.max),
    ];
    for (name, rank, part) in parts {
        table.add(
            Column::new(name, Kind::Mixed, rank),
            move |_, (_, _, kind, reading)| match (kind, name) {
                (MetricKind::Average, "total") => Cell::Empty,
                (MetricKind::Average, _) => Cell::Decimal(part(reading) as f64 / 10.0),
                _ if name != "total" && reading.samples <= 1 => Cell::Empty,
                _ => Cell::Amount(part(reading), unit(*kind).0),
            },
        );
    }
    let greatest = |reading: &Reading| reading.max_at.filter(|_| reading.max > 0);
    table.add(
        Column::number("max_task_id", Id, Medium).titled("Max in task"),
        move |_, (.., reading)| greatest(reading).map(|(_, task)| task).into(),
    );
    table.linked(move |_, (.., reading)| {
        greatest(reading).map(|(stage, task)| Link::Task(stage, task))
    })
}

fn unit(kind: MetricKind) -> (Unit, &'static str) {
    match kind {
        MetricKind::Size => (Bytes, "bytes"),
        MetricKind::Millis => (Millis, "ms"),
        MetricKind::Nanos => (Nanos, "ns"),
        _ => (Count, ""),
    }
}
