//! Streaming queries: the list, and one run with its charts.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::heading::{Facts, cause, heading};
use super::task;
use crate::analysis::streams::Mode;
use crate::model::{Batch, PHASES, Stream};
use crate::table::{Column, Link, Tone, streams};
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::theme;
use crate::tui::widgets::charts::Columns;
use crate::units::{self, Unit, Zone};

pub fn list(scene: &Scene) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    if snapshot.app.streams.len() == 1 {
        return page(scene, 0);
    }
    let empty = "No Structured Streaming query ran. Streams of DStreams log only their jobs, and spark.eventLog.excludedPatterns can leave progress out.";
    Ok(Page::of(
        Pane::of("Streams", snapshot, |it| {
            crate::table::TableName::Streams.of(it)
        })
        .or_else(empty),
    ))
}

/// The greatest value among the batches of each column, so that no spike is lost.
fn series(
    stream: &Arc<Stream>,
    value: fn(&Batch) -> f64,
) -> Box<dyn Fn(usize) -> Vec<f64> + Send + Sync> {
    let stream = stream.clone();
    Box::new(move |width| {
        let count = stream.batches.len();
        let of_column = |column: usize| {
            stream
                .batches
                .iter()
                .take((count * (column + 1)).div_ceil(width))
                .skip(count * column / width)
        };
        (0..width)
            .map(|column| of_column(column).map(value).fold(0.0, f64::max))
            .collect()
    })
}

fn chart(
    stream: &Arc<Stream>,
    unit: Unit,
    note: String,
    value: fn(&Batch) -> f64,
    behind: Option<fn(&Batch) -> f64>,
) -> Columns {
    let batches = stream.clone();
    Columns {
        values: series(stream, value),
        behind: behind.map(|value| series(stream, value)),
        scale: Box::new(move |top| unit.show(top as i64, &Zone::UTC)),
        axis: Box::new(move |at| {
            batches
                .batches
                .get((batches.batches.len().saturating_sub(1) as f64 * at) as usize)
                .map_or(String::new(), |batch| format!("batch {}", batch.id))
        }),
        note,
        style: if behind.is_some() {
            theme::ACCENT
        } else {
            theme::BAR
        },
    }
}

/// `add batch 87%, commit offsets 6%`
fn phase_shares(stream: &Stream) -> String {
    let total = |phase: usize| {
        stream
            .batches
            .iter()
            .map(|batch| batch.phases[phase])
            .fold(0, i64::saturating_add)
    };
    let mut totals: Vec<_> = PHASES
        .into_iter()
        .enumerate()
        .map(|(phase, (_, name))| (total(phase), name))
        .collect();
    totals.sort_by_key(|(total, _)| std::cmp::Reverse(*total));
    let all = totals
        .iter()
        .map(|(total, _)| *total)
        .fold(0, i64::saturating_add);
    let shares = totals.iter().take(2).map(|(total, name)| {
        format!(
            "{} {}",
            Column::title_of(name).to_lowercase(),
            units::percent(*total, all)
        )
    });
    format!(
        "█ add batch, · all phases: {}",
        shares.collect::<Vec<_>>().join(", ")
    )
}

pub fn page(scene: &Scene, place: usize) -> Result<Page> {
    let snapshot = scene.snapshot()?;
    let app = &snapshot.app;
    let stream = app
        .streams
        .get(place)
        .context("that query is not in the log")?;
    let facts = Facts::of(
        streams::state(app, stream),
        app.elapsed(stream.started, stream.ended),
    )
    .styled(app.text(stream.title()), theme::STRONG)
    .and(format!(
        "{} batches",
        units::count(stream.batches.len() as i64)
    ))
    .and(streams::describe_mode(app, Mode::of_stream(app, stream)));
    let ends: Vec<_> = stream
        .sources
        .iter()
        .chain(&stream.sink)
        .map(|end| crate::text::fit(app.text(*end), 35))
        .collect();
    let mut panes = Vec::new();
    if !stream.batches.is_empty() {
        let rate = |value| chart(stream, Unit::Count, "rows a second".into(), value, None);
        let times = chart(
            stream,
            Unit::Millis,
            phase_shares(stream),
            |batch| batch.phases[0] as f64,
            Some(|batch| batch.duration as f64),
        );
        panes.push(Pane::ready("Batch time", times));
        panes.extend([
            Pane::ready("Input rate", rate(|batch| batch.input_rate)),
            Pane::ready("Processing rate", rate(|batch| batch.processing_rate)).beside(),
        ]);
    }
    if let Some(last) = stream.batches.last().filter(|_| !stream.state.is_empty()) {
        let note = format!("{} now", units::plural(last.state_rows, "row"));
        panes.push(Pane::ready(
            "State size",
            chart(
                stream,
                Unit::Bytes,
                note,
                |batch| batch.state_bytes as f64,
                None,
            ),
        ));
    }
    if let Some(lag) = stream.batches.last().and_then(Batch::watermark_lag) {
        let lags = chart(
            stream,
            Unit::Millis,
            format!("{} now", units::duration(lag)),
            |batch| batch.watermark_lag().unwrap_or(0) as f64,
            None,
        );
        panes.push(Pane::ready("Watermark lag", lags).beside());
    }
    let empty = if snapshot.log.is_compacted() {
        "Compaction has dropped their progress events."
    } else {
        "No batch has finished."
    };
    panes.push(
        Pane::of("Batches", snapshot, move |snapshot| {
            streams::batches(snapshot, &[place])
        })
        .largest_first("batch_id")
        .or_else(empty)
        .focused(),
    );
    if !stream.state.is_empty() {
        panes.push(Pane::of("State", snapshot, move |snapshot| {
            streams::state_metrics(snapshot, &[place])
        }));
    }
    panes.extend(
        stream
            .failure
            .map(|failure| task::error_pane(snapshot, failure))
            .transpose()?,
    );
    let heading = heading([
        facts,
        Facts::default().faint(Some(ends.join(" → "))),
        cause(app.cause(stream.failure), Tone::Bad),
    ]);
    Ok(Page {
        heading,
        panes,
        related: vec![Link::Event(stream.line)],
    })
}
