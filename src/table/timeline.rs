//! Things as stretches of time: an application's jobs, stages and executors, and a job's graph of stages.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Rank::{self, *};
use super::{Cell, Column, Kind, Link, Of, State, Table, Tone, executors, stages, tree};
use crate::ingest::Snapshot;
use crate::model::{Application, Job, Stage};
use crate::units::Unit::*;

#[derive(Clone)]
pub struct Stretch {
    pub kind: &'static str,
    pub label: String,
    pub state: State,
    /// `None` for a stage that never ran.
    pub period: Option<(i64, i64)>,
    pub is_critical: bool,
    pub parents: Vec<i32>,
    pub link: Option<Link>,
}

pub const CORES: &str = "cores";

fn stretch(
    app: &Application,
    kind: &'static str,
    label: String,
    state: State,
    start: Option<i64>,
    end: Option<i64>,
    link: Link,
) -> Stretch {
    let period = start
        .filter(|start| *start > 0)
        .map(|start| (start, end.unwrap_or(app.last_time()).max(start)));
    Stretch {
        kind,
        label,
        state,
        period,
        is_critical: false,
        parents: Vec::new(),
        link: Some(link),
    }
}

fn of_stage(app: &Application, stage: &Stage, branch: &str) -> Stretch {
    let label = format!(
        "{branch}Stage {} {}",
        stage.label(),
        crate::text::fit(app.text(stage.name), 60)
    );
    Stretch {
        parents: stage.parents.to_vec(),
        ..stretch(
            app,
            "stage",
            label,
            stage.status.into(),
            stage.started(),
            stage.completed,
            Link::Stage(stage.key()),
        )
    }
}

/// The cores, then each job with the stages that ran for it, then the executors.
pub fn of_application(app: &Application) -> Vec<Stretch> {
    let whole = stretch(
        app,
        CORES,
        "Busy cores".into(),
        State(Tone::Busy, "busy"),
        app.started(),
        None,
        Link::Named("executors"),
    );
    let mut rows = vec![whole];
    for job in &app.jobs {
        let label = format!(
            "Job {} {}",
            job.id,
            crate::text::fit(app.text(job.title()), 60)
        );
        rows.push(stretch(
            app,
            "job",
            label,
            job.status.into(),
            job.submitted,
            job.completed,
            Link::Job(job.id),
        ));
        let stages = stages::of_job(app, job.id)
            .into_iter()
            .map(|place| &app.stages[place as usize]);
        rows.extend(
            stages
                .filter(|stage| stage.has_run() && stage.jobs.first() == Some(&job.id))
                .map(|stage| of_stage(app, stage, "  ")),
        );
    }
    for (executor, place) in app
        .executors
        .iter()
        .zip(0..)
        .filter(|(executor, _)| executor.cores > 0)
    {
        let (label, state) = (
            format!("Executor {}", app.text(executor.id)),
            executors::state(app, executor),
        );
        rows.push(stretch(
            app,
            "executor",
            label,
            state,
            Some(executor.added),
            executor.removed,
            Link::Executor(place),
        ));
    }
    rows
}

/// A job's stages, each above those that it reads from.
pub fn of_job(app: &Application, job: &Job) -> Vec<Stretch> {
    let critical = app.critical_path(job);
    let attempts = |id: i32| {
        app.attempts(id)
            .rev()
            .map(|place| &*app.stages[place as usize])
    };
    let (mut seen, mut order, mut parents) = (FxHashSet::default(), Vec::new(), Vec::new());
    let mut pending: Vec<_> = job.stage_ids.iter().map(|id| (*id, None)).collect();
    while let Some((id, mut reader)) = pending.pop() {
        if job.stage_ids.binary_search(&id).is_ok() && seen.insert(id) {
            for stage in attempts(id) {
                parents.push(reader.replace(order.len() as u32));
                order.push(stage);
            }
            pending.extend(
                attempts(id)
                    .take(1)
                    .flat_map(|stage| stage.parents.iter().rev())
                    .map(|parent| (*parent, reader)),
            );
        }
    }
    let row = |(stage, branch): (&Stage, String)| Stretch {
        is_critical: stage.has_run() && critical.contains(&stage.id),
        ..of_stage(app, stage, &branch)
    };
    order
        .into_iter()
        .zip(tree::branches(&parents))
        .map(row)
        .collect()
}

/// `detail` is the rank of the columns that a drawing of the stretches makes needless.
pub fn table(snapshot: &Arc<Snapshot>, rows: Arc<[Stretch]>, detail: Rank) -> Table {
    let mut table = Of::rows(
        snapshot,
        (0..rows.len()).map(|row| (rows.clone(), row)).collect(),
    );
    table.add(Column::text("name", Always), |_, (all, row)| {
        all[*row].label.as_str().into()
    });
    table.add(Column::text("kind", OnRequest), |_, (all, row)| {
        all[*row].kind.into()
    });
    table.add(
        Column::new("critical", Kind::Mark, High).titled("★"),
        |_, (all, row)| all[*row].is_critical.into(),
    );
    table.add(Column::state("status", detail), |_, (all, row)| {
        Some(all[*row].state)
            .filter(|_| all[*row].kind != CORES)
            .into()
    });
    table.add(Column::number("started", Time, detail), |_, (all, row)| {
        all[*row].period.map(|period| period.0).into()
    });
    table.add(Column::number("ended", Time, OnRequest), |_, (all, row)| {
        all[*row].period.map(|period| period.1).into()
    });
    table.add(
        Column::number("offset", Millis, detail),
        |app, (all, row)| {
            all[*row]
                .period
                .zip(app.started())
                .map(|(period, start)| period.0 - start)
                .into()
        },
    );
    table.add(
        Column::number("duration", Millis, Always),
        |_, (all, row)| all[*row].period.map(|period| period.1 - period.0).into(),
    );
    table.add(
        Column::new("parent_ids", Kind::Ids, detail).titled("Reads from"),
        |_, (all, row)| Cell::ids(all[*row].parents.iter().copied()),
    );
    let cores = Arc::new(std::sync::OnceLock::new());
    for (which, name) in ["busy_cores", "held_cores"]
        .into_iter()
        .enumerate()
        .filter(|_| detail != OnRequest)
    {
        let cores = cores.clone();
        table.add(
            Column::new(name, Kind::Decimal, detail),
            move |app, (all, row)| {
                let level = &cores.get_or_init(|| [app.busy_slots(), app.held_slots()])[which];
                all[*row]
                    .period
                    .filter(|_| all[*row].kind != "executor")
                    .map(|period| level.means(period, 1)[0])
                    .into()
            },
        );
    }
    table.linked(|_, (all, row)| all[*row].link.clone())
}
