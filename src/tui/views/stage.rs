//! One attempt of a stage, and how its tasks compare.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::heading::{Facts, cause, heading};
use super::{lists, task, timeline};
use crate::analysis::plan::{MeasuredPlan, operator_names, operators_in};
use crate::event::StageKey;
use crate::model::Application;
use crate::table::plan;
use crate::table::{Link, TaskScope, Tone, stage_detail};
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;
use crate::tui::widgets::charts::Columns;
use crate::units;

pub fn page(scene: &Scene, key: StageKey) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let app = &snapshot.app;
    let stage = app
        .stage(key)
        .with_context(|| format!("stage {} is not in the log", key.0))?;
    let lost = Some(stage.lost_outputs.len())
        .filter(|lost| *lost > 0)
        .map(|lost| format!("{} lost with an executor", units::plural(lost, "output")));
    let facts = Facts::of(stage.status, app.elapsed(stage.started(), stage.completed))
        .tasks(stage.planned_tasks, &stage.tasks)
        .data(&stage.totals)
        .faint(lost);
    let names = Facts::default()
        .styled(app.text(stage.name), theme::STRONG)
        .faint(
            stage
                .description
                .map(|text| crate::text::fit(app.text(text), 100)),
        );

    let (mut panes, scope) = (Vec::new(), TaskScope::stage(key));
    if stage.tasks.failed + stage.tasks.killed > stage.lost_outputs.len() as i64 {
        panes.push(Pane {
            focused: stage.tasks.failed > 0,
            ..lists::failures_pane(scene, scope.clone())?
        });
    }
    if stage.has_run() {
        panes.push(
            Pane::of("Quantiles", snapshot, move |snapshot| {
                stage_detail::spread(&snapshot.app, key)
            })
            .or_else("No task has succeeded."),
        );
        panes.push(
            Pane::of("Task times", snapshot, move |snapshot| {
                histogram(&snapshot.app, key)
            })
            .beside(),
        );
        panes.push(
            lists::tasks_pane(scene, scope)?
                .largest_first("duration")
                .focused(),
        );
        panes.push(
            Pane::of("By executor", snapshot, move |snapshot| {
                stage_detail::by_executor(snapshot, key)
            })
            .or_else("No task has started."),
        );
        panes.push(timeline::of_stage(snapshot, key).beside());
    }
    let operators = operator_names(app, stage);
    if let Some((execution, ids)) = operators_in(app, stage).filter(|(_, ids)| !ids.is_empty()) {
        let (snapshot, id) = (snapshot.clone(), execution.id);
        panes.push(Pane::new("Operators", move |_, _| {
            Ok(plan::operators(
                &Arc::new(MeasuredPlan::read(&snapshot, id)?),
                |_| false,
                Some(&ids),
            )
            .into())
        }));
    }
    panes.extend(
        stage
            .failure
            .map(|failure| task::error_pane(snapshot, failure))
            .transpose()?,
    );
    let mut details = Document::default();
    if !stage.has_run() {
        details.add(
            "It has not run: its output was already there, or its job ended before it was needed.",
            theme::PLAIN,
        );
    }
    for counter in &stage.accumulators {
        details.add(
            &format!(
                "{} = {}",
                counter.name.as_deref().unwrap_or("accumulator"),
                counter.value.as_deref().unwrap_or("")
            ),
            theme::STRONG,
        );
    }
    details.add(app.text(stage.details), theme::FAINT);
    panes.push(Pane::ready("Call site", details).beside());
    let related = stage
        .jobs
        .last()
        .map(|job| Link::Job(*job))
        .into_iter()
        .chain(app.execution_of(stage).map(|query| Link::Query(query.id)))
        .chain([Link::Event(stage.line)])
        .collect();
    let operators = Facts::default().faint(Some(crate::text::fit(&operators.join(" → "), 150)));
    Ok(Page {
        heading: heading([
            facts,
            names,
            operators,
            cause(app.cause(stage.failure), Tone::Bad),
        ]),
        panes,
        related,
    })
}

fn histogram(app: &Application, key: StageKey) -> Columns {
    let mut durations: Vec<i64> = app
        .tasks_of(key)
        .map(|task| task.duration().max(0))
        .collect();
    durations.sort_unstable();
    let (median, longest) = (
        durations.get(durations.len() / 2).copied().unwrap_or(0),
        durations.last().copied().unwrap_or(0),
    );
    let values = move |width: usize| {
        // No bucket is finer than the clock, and none so narrow that a small stage is all gaps.
        let buckets = width
            .min(longest as usize + 1)
            .min((durations.len() * 2).max(12));
        let below = |bucket: usize| {
            durations.partition_point(|time| {
                (*time as f64) < (longest + 1) as f64 * bucket as f64 / buckets as f64
            })
        };
        (0..width)
            .map(|column| column * buckets / width)
            .map(|bucket| (below(bucket + 1) - below(bucket)) as f64)
            .collect()
    };
    Columns {
        values: Box::new(values),
        behind: None,
        scale: Box::new(|tasks| units::count(tasks as i64)),
        axis: Box::new(move |at| units::duration((longest as f64 * at) as i64)),
        note: format!(
            "median {}, longest {}",
            units::duration(median),
            units::duration(longest)
        ),
        style: theme::BAR,
    }
}
