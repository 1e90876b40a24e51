//! One job and its stages.

use anyhow::{Context, Result};

use super::heading::{Facts, cause, heading};
use super::{lists, task, timeline};
use crate::analysis::streams::Mode;
use crate::table::{self, Link, TaskScope, Tone};
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::theme;

pub fn page(scene: &Scene, id: i32) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let app = &snapshot.app;
    let job = app
        .job(id)
        .with_context(|| format!("job {id} is not in the log"))?;
    let counts = &job.counts;
    let facts = Facts::of(job.status, app.elapsed(job.submitted, job.completed))
        .counted(
            job.stage_ids.len(),
            "stage",
            &[
                (counts.failed_stages, "failed"),
                (counts.skipped_stages, "skipped"),
            ],
        )
        .tasks(job.planned_tasks - counts.skipped_tasks, &counts.tasks)
        .faint(job.submitted.map(|time| scene.zone.labelled(time)));
    let names = Facts::default()
        .styled(app.text(job.title()), theme::STRONG)
        .faint(
            Some(Mode::of_job(app, job))
                .filter(|mode| *mode != Default::default())
                .map(|mode| {
                    table::streams::describe_mode(app, mode)
                        + if mode.streaming_shuffle {
                            ": its stages run together"
                        } else {
                            ""
                        }
                }),
        )
        .faint((job.title() != job.name).then(|| app.text(job.name)))
        .faint(
            job.group
                .filter(|_| job.batch.is_none())
                .map(|group| format!("group {}", app.text(group))),
        );
    let mut panes = vec![
        Pane::of("Stages", snapshot, move |snapshot| {
            table::TableName::Stages.within(snapshot, &TaskScope::job(id))
        })
        .or_else("It had no partitions to work on."),
    ];
    if job.stage_ids.len() > 1 {
        panes.push(timeline::of_job(snapshot, id));
    }
    if counts.tasks.failed + counts.tasks.killed > 0 {
        panes.push(lists::failures_pane(
            scene,
            TaskScope {
                job: Some(id),
                ..TaskScope::default()
            },
        )?);
    }
    panes.extend(
        job.failure
            .map(|failure| task::error_pane(snapshot, failure))
            .transpose()?,
    );
    let related = job
        .sql_id
        .map(Link::Query)
        .into_iter()
        .chain([Link::Event(job.line)])
        .collect();
    Ok(Page {
        heading: heading([facts, names, cause(app.cause(job.failure), Tone::Bad)]),
        panes,
        related,
    })
}
