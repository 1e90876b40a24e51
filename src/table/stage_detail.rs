//! Tables that sum up the tasks of one stage.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Rank::*;
use super::{Builder, Cell, Column, Kind, Link, Of, Table, TaskScope, natural_order};
use crate::analysis::quantiles;
use crate::event::{Metrics, StageKey};
use crate::ingest::Snapshot;
use crate::model::{Application, Measure, Status, Sym, TaskCounts};
use crate::units::Unit::*;

const QUANTILES: [(&str, f64); 7] = [
    ("min", 0.0),
    ("p5", 0.05),
    ("p25", 0.25),
    ("median", 0.5),
    ("p75", 0.75),
    ("p95", 0.95),
    ("max", 1.0),
];

/// The spread of each measure over the tasks that succeeded, as on Spark's stage page. Leaves out those that are all 0.
pub fn spread(app: &Application, stage: StageKey) -> Table {
    let succeeded: Vec<_> = app
        .tasks_of(stage)
        .filter(|task| task.status() == Status::Succeeded)
        .collect();
    let totals = app
        .stage(stage)
        .map(|stage| stage.totals.clone())
        .unwrap_or_default();
    let mut values = Vec::with_capacity(succeeded.len());
    let row = |measure: Measure| {
        values.clear();
        values.extend(succeeded.iter().map(|task| task.measure(measure)));
        let total = values
            .iter()
            .fold(0i64, |sum, value| sum.saturating_add(*value));
        (total != 0).then(|| {
            (
                measure,
                quantiles(&mut values, &QUANTILES.map(|(_, at)| at)),
                total,
            )
        })
    };
    let rows = Measure::all()
        .filter(|measure| measure.total(&totals) != Some(0))
        .filter_map(row)
        .collect();
    let mut table = Builder::new((), rows);
    table.add(
        Column::text("metric", Always),
        |_, (measure, ..): &(Measure, Vec<i64>, i64)| Column::title_of(measure.name()).into(),
    );
    for (place, (name, _)) in QUANTILES.into_iter().enumerate() {
        let rank = match name {
            "median" | "max" => Always,
            "p5" | "p95" => Low,
            _ => High,
        };
        table.add(
            Column::new(name, Kind::Mixed, rank),
            move |_, (measure, values, _)| Cell::Amount(values[place], measure.unit()),
        );
    }
    table.add(
        Column::new("total", Kind::Mixed, Medium),
        |_, (measure, _, total)| Cell::Amount(*total, measure.unit()),
    );
    table.linked(move |_, (measure, ..)| {
        Some(Link::Tasks(TaskScope::stage(stage), Some(measure.name())))
    })
}

#[derive(Default)]
struct Share {
    executor: Sym,
    host: Sym,
    tasks: TaskCounts,
    task_time: i64,
    totals: Metrics,
}

pub fn by_executor(snapshot: &Arc<Snapshot>, key: StageKey) -> Table {
    let app = &snapshot.app;
    let mut shares = FxHashMap::<Sym, Share>::default();
    let summed: Vec<_> = crate::event::Metric::ALL
        .iter()
        .filter(|metric| {
            app.stage(key)
                .is_some_and(|stage| stage.totals[**metric] != 0)
        })
        .collect();
    for task in app.tasks_of(key) {
        let share = shares.entry(task.executor()).or_insert_with(|| Share {
            executor: task.executor(),
            host: task.host(),
            ..Share::default()
        });
        *match (task.is_finished(), task.failure()) {
            (false, _) => &mut share.tasks.active,
            (true, None) => &mut share.tasks.succeeded,
            (true, Some(failure)) if app.failure(failure).is_kill() => &mut share.tasks.killed,
            (true, Some(_)) => &mut share.tasks.failed,
        } += 1;
        if task.is_finished() {
            share.task_time = share.task_time.saturating_add(task.duration());
        }
        for &&metric in &summed {
            share.totals.0[metric as usize] =
                share.totals[metric].saturating_add(task.metric(metric));
        }
    }
    for executor in app
        .stage(key)
        .into_iter()
        .flat_map(|stage| &stage.lost_outputs)
    {
        shares
            .entry(*executor)
            .and_modify(|share| share.tasks.failed += 1);
    }
    let mut rows: Vec<_> = shares.into_values().collect();
    rows.sort_by(|a, b| natural_order(app.text(a.executor), app.text(b.executor)));
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::text("executor_id", Always).titled("Exec"),
        |app, share| app.text(share.executor).into(),
    );
    table.add(Column::identifier("host", Medium), |app, share| {
        app.text(share.host).into()
    });
    table.add(
        Column::number("completed_tasks", Count, Always).titled("Done"),
        |_, share| share.tasks.succeeded.into(),
    );
    table.add(
        Column::number("active_tasks", Count, High).titled("Active"),
        |_, share| share.tasks.active.into(),
    );
    table.add(
        Column::number("failed_tasks", Count, High).titled("Failed"),
        |_, share| share.tasks.failed.into(),
    );
    table.add(
        Column::number("killed_tasks", Count, High).titled("Killed"),
        |_, share| share.tasks.killed.into(),
    );
    table.add(
        Column::number("task_time", Millis, Always).with_bar(),
        |_, share| share.task_time.into(),
    );
    super::stages::add_totals(&mut table, |share| &share.totals);
    table.add(
        Column::new("excluded", Kind::Flag, High),
        move |app, share| {
            app.stage(key)
                .is_some_and(|stage| stage.excluded_executors.contains(&share.executor))
                .into()
        },
    );
    table.linked(move |app, share| {
        Some(Link::Tasks(
            TaskScope {
                executor: Some(app.text(share.executor).into()),
                ..TaskScope::stage(key)
            },
            None,
        ))
    })
}
