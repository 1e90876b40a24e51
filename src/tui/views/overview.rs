//! The first screen of a log: how the run ended, and why.

use std::sync::Arc;

use anyhow::Result;

use super::heading::{Facts, cause, heading};
use crate::analysis::totals::Summary;
use crate::analysis::{Period, Verdict, cores};
use crate::diagnose::{Finding, diagnose};
use crate::ingest::Snapshot;
use crate::model::Status;
use crate::table::{self, Link, State, Tone};
use crate::tui::page::{Content, Document, Page, Pane, Rows, Scene};
use crate::tui::theme;
use crate::tui::widgets::charts::Columns;
use crate::units::{self, Zone};

pub fn page(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let (app, summary) = (&snapshot.app, Summary::of(&snapshot.app));
    let outcome = &summary.outcome;
    let state = if snapshot.partial && outcome.verdict != Verdict::Failed {
        State(Tone::Busy, "read so far")
    } else {
        outcome.verdict.into()
    };
    let running = app
        .jobs
        .iter()
        .filter(|job| job.status == Status::Running)
        .count() as i64;
    let counts = Facts::of(state, app.duration())
        .counted(
            app.jobs.len(),
            "job",
            &[
                (outcome.failed_jobs, "failed"),
                (outcome.cancelled_jobs, "cancelled"),
                (running, "running"),
            ],
        )
        .counted(
            summary.stages,
            "stage",
            &[(summary.stage_retries as i64, "retried")],
        )
        .counted(
            app.tasks.len(),
            "task",
            &[
                (outcome.failed_tasks - summary.resubmitted_tasks, "failed"),
                (summary.resubmitted_tasks, "resubmitted"),
            ],
        );
    let last_event = app
        .span
        .filter(|_| app.end.is_none() && !snapshot.partial)
        .map(|(_, last)| {
            Facts::default().styled(
                format!(
                    "No end event; the last event was {}",
                    units::ago(scene.now - last)
                ),
                theme::ACCENT,
            )
        });
    let start = app.start.as_ref();
    let identity = Facts::default()
        .faint(app.id())
        .faint(
            start
                .and_then(|start| start.attempt.as_ref())
                .map(|attempt| format!("attempt {attempt}")),
        )
        .faint(start.and_then(|start| start.user.as_deref()))
        .faint(app.started().map(|time| scene.zone.labelled(time)));
    let error = outcome.cause.as_ref().map(ToString::to_string);
    let cause = match (&error, outcome.verdict) {
        (Some(error), Verdict::Succeeded) => Facts::default().styled(
            format!("Got over {}", crate::text::fit(error, 69)),
            theme::tone(Tone::Warning),
        ),
        (error, verdict) => cause(
            error.as_deref(),
            if verdict == Verdict::Failed {
                Tone::Bad
            } else {
                Tone::Warning
            },
        ),
    };

    let (for_findings, now) = (snapshot.clone(), scene.now);
    let zone = scene.zone.clone();
    let findings = Pane::new("Findings", move |_, _| {
        let findings = if for_findings.partial {
            Vec::new()
        } else {
            diagnose(&for_findings, now)
        };
        let details = findings
            .iter()
            .map(|finding| explain(finding, false, &zone))
            .collect();
        Ok(Content::Table(Rows {
            details,
            ..table::findings::in_zone(findings, &zone).into()
        }))
    });
    let nothing = if snapshot.partial {
        "The log is still being read."
    } else {
        "✔ No job failed, and nothing cost enough time to mention."
    };
    let mut panes = vec![findings.or_else(nothing).focused()];
    if outcome.failed_tasks > summary.resubmitted_tasks {
        panes.push(Pane::of("Task failures", snapshot, |snapshot| {
            table::TableName::Failures.of(snapshot)
        }));
    }
    let zone = scene.zone.clone();
    panes.push(Pane::of("Busy cores", snapshot, move |snapshot| {
        busy_cores(snapshot, &zone)
    }));
    let longest = Pane::of("Longest stages", snapshot, |snapshot| {
        table::stages::table(
            snapshot,
            snapshot
                .app
                .stages_in_order()
                .filter(|place| snapshot.app.stages[*place as usize].has_run()),
        )
    });
    panes.push(
        longest
            .largest_first("duration")
            .or_else("No stage has run."),
    );
    let heading = heading([counts, cause, last_event.unwrap_or_default(), identity]);
    Ok(Page {
        heading,
        panes,
        related: outcome.job.map(Link::Job).into_iter().collect(),
    })
}

/// What stands under a finding. The summary is there too, since its row may be too short for it.
fn explain(finding: &Finding, with_severity: bool, zone: &Zone) -> Arc<Document> {
    let (mut document, state) = (
        Document::default(),
        table::findings::state(finding.severity),
    );
    let lead = if with_severity {
        format!("{} {}  ", theme::symbol(state.0), state.1)
    } else {
        String::new()
    };
    document.add(
        &format!(
            "{lead}{} ({})",
            finding.summary.show(zone),
            crate::report::findings::tags(finding)
        ),
        theme::tone(state.0),
    );
    finding
        .evidence
        .iter()
        .for_each(|evidence| document.add(&format!("· {}", evidence.show(zone)), theme::PLAIN));
    document.add(&format!("Try: {}", finding.advice), theme::ACCENT);
    Arc::new(document)
}

pub fn findings(scene: &Scene) -> Result<Page> {
    let mut document = Document::default();
    for finding in diagnose(scene.snapshot()?, scene.now) {
        document.lines.extend(
            explain(&finding, true, &scene.zone)
                .lines
                .iter()
                .cloned()
                .chain([Default::default()]),
        );
    }
    document.add(
        if document.lines.is_empty() {
            "No job failed, and nothing cost enough time to mention."
        } else {
            "Costs are estimates."
        },
        theme::FAINT,
    );
    Ok(Page::of(Pane::ready("Findings", document)))
}

fn busy_cores(snapshot: &Arc<Snapshot>, zone: &Zone) -> Columns {
    let app = &snapshot.app;
    let busy = cores::busy(app);
    let held = cores::held(app);
    let period = Period::new(app.started().unwrap_or(0), app.last_time());
    let note = match held.area(period) {
        held_area if held_area > 0.0 => format!(
            "{:.0}% of up to {} held",
            (busy.area(period) / held_area * 100.0).min(100.0),
            units::count(held.peak())
        ),
        _ => String::new(),
    };
    let zone = zone.clone();
    Columns {
        values: Box::new(move |parts| busy.means(period, parts)),
        behind: Some(Box::new(move |parts| held.means(period, parts))),
        scale: Box::new(|cores| format!("{cores:.0}")),
        axis: Box::new(move |at| {
            zone.format(
                period.start + (period.millis() as f64 * at) as i64,
                if at == 0.0 { "%T %Z" } else { "%T" },
            )
        }),
        note,
        style: theme::ACCENT,
    }
}
