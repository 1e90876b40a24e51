//! One SQL execution, and one operator of its plan.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};

use super::heading::{Facts, cause, heading};
use super::task;
use crate::analysis::plan::{MeasuredPlan, PlanVersion, count_operators, read_details};
use crate::analysis::totals;
use crate::event::PlanDetails;
use crate::ingest::Snapshot;
use crate::table::plan;
use crate::table::{self, Link, Tone};
use crate::tui::page::{Content, Document, Page, Pane, Rows, Scene};
use crate::tui::theme;

/// Reads the plan once, when the first pane that needs it is built.
fn shared_view(
    snapshot: &Arc<Snapshot>,
    id: i64,
) -> impl Fn() -> Result<Arc<MeasuredPlan>> + Clone + use<> {
    let (snapshot, view) = (snapshot.clone(), Arc::new(OnceLock::new()));
    move || {
        view.get_or_init(|| {
            MeasuredPlan::read(&snapshot, id)
                .map(Arc::new)
                .map_err(|error| format!("{error:#}"))
        })
        .clone()
        .map_err(|error| anyhow!(error))
    }
}

fn operator_counts(details: &PlanDetails) -> std::collections::BTreeMap<&str, i64> {
    count_operators(
        details
            .plan
            .operators
            .iter()
            .map(|operator| &*operator.name),
    )
}

pub fn page(scene: &Scene, id: i64) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let app = &snapshot.app;
    let query = app
        .execution(id)
        .with_context(|| format!("query {id} is not in the log"))?;
    let facts = Facts::of(
        app.execution_status(query),
        app.elapsed(query.submitted, query.completed),
    )
    .counted(query.jobs.len(), "job", &[])
    .data(&totals::of_query(app, query))
    .faint((query.root != id).then(|| format!("part of query {}", query.root)));
    let description = query.description.map_or("", |text| app.text(text));
    let (view, failure) = (shared_view(snapshot, id), app.execution_failure(query));

    let for_tree = view.clone();
    let tree = Pane::new("Plan", move |asked, _| {
        let table = plan::operators(
            &for_tree()?,
            |link| asked.folded.contains(&link.identity()),
            None,
        );
        Ok(Content::Table(Rows {
            is_tree: true,
            ..table.into()
        }))
    });
    let jobs = Pane::of("Jobs", snapshot, move |snapshot| {
        table::jobs::table(snapshot, |job| job.sql_id == Some(id))
    });
    let mut panes = vec![tree.answering_query(), jobs.or_else("It needed no job.")];
    panes.extend(
        failure
            .map(|failure| task::error_pane(snapshot, failure))
            .transpose()?,
    );
    if query
        .plan_lines
        .is_some_and(|(first, latest)| first != latest)
    {
        let (snapshot, view) = (snapshot.clone(), view.clone());
        let first = Pane::new("First plan", move |_, _| {
            let first = read_details(&snapshot, id, PlanVersion::First)?;
            let changes =
                plan::changes(&operator_counts(&first), &operator_counts(&view()?.details));
            let note = if changes.is_empty() {
                "the same operators as now".into()
            } else {
                format!("since then {changes}")
            };
            Ok(Content::Table(Rows {
                note,
                ..plan::outline(first).into()
            }))
        });
        panes.push(first);
    }
    let around = [
        description,
        app.text(query.settings),
        app.text(query.details),
    ]
    .map(str::to_owned);
    let text = Pane::new("Text", move |_, _| {
        let mut document = Document {
            keeps_shape: true,
            ..Document::default()
        };
        for (part, style) in [
            (&around[0], theme::STRONG),
            (&view()?.details.text, theme::PLAIN),
            (&around[1], theme::ACCENT),
            (&around[2], theme::FAINT),
        ] {
            document.add(part.trim_end(), style);
        }
        Ok(document.into())
    });
    panes.push(text.beside());
    let related = (query.root != id)
        .then_some(Link::Query(query.root))
        .into_iter();
    let related = related
        .chain(query.jobs.last().map(|job| Link::Job(*job)))
        .chain(query.plan_lines.map(|(_, line)| Link::Event(line)));
    let title = Facts::default().styled(crate::text::fit(description, 150), theme::STRONG);
    Ok(Page {
        heading: heading([facts, title, cause(app.cause(failure), Tone::Bad)]),
        panes,
        related: related.collect(),
    })
}

pub fn operator(scene: &Scene, query: i64, id: u32) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let view = shared_view(snapshot, query)()?;
    let operator = view
        .details
        .plan
        .operators
        .get(id as usize)
        .context("the plan has changed, and no longer has that operator")?;
    let stages = view.stages(id as usize);
    let panes = vec![
        Pane::ready("Metrics", plan::metrics(&view, Some(id)))
            .or_else("It reported no metric of its own."),
        Pane::ready(
            "Stages",
            table::stages::table(
                snapshot,
                stages
                    .iter()
                    .filter_map(|stage| snapshot.app.stage_place(*stage)),
            ),
        )
        .or_else("No task reported to it: it ran on the driver, or not at all."),
        Pane::ready(
            "Description",
            Document::plain(&view.details.descriptions[id as usize]),
        ),
    ];
    let related = [Link::Query(query)]
        .into_iter()
        .chain(stages.last().map(|stage| Link::Stage(*stage)))
        .collect();
    Ok(Page {
        heading: heading([Facts::default()
            .styled(&*operator.name, theme::STRONG)
            .faint(Some(format!("of query {query}")))]),
        panes,
        related,
    })
}
