//! Streaming queries, their batches and their state.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Rank::*;
use super::{Cell, Column, Kind, Link, Of, State, Table, Tone};
use crate::ingest::Snapshot;
use crate::model::{Application, Batch, PHASES, Status, Stream};
use crate::units::Unit::*;

pub fn state(app: &Application, stream: &Stream) -> State {
    match stream.status() {
        Status::Succeeded => State(Tone::Good, "stopped"),
        Status::Running if app.end.is_some() => State(Tone::Warning, "not stopped"),
        status => status.into(),
    }
}

fn mean(stream: &Stream, value: fn(&Batch) -> f64) -> Option<f64> {
    (!stream.batches.is_empty())
        .then(|| stream.batches.iter().map(value).sum::<f64>() / stream.batches.len() as f64)
}

/// One row for each run.
pub fn runs(snapshot: &Arc<Snapshot>) -> Table {
    let app = &snapshot.app;
    let rows = app
        .streams
        .iter()
        .enumerate()
        .map(|(place, stream)| (stream.clone(), place, app.stream_mode(stream)))
        .collect();
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::number("stream", Id, Always).titled("#"),
        |_, (_, place, _)| (*place).into(),
    );
    table.add(Column::text("name", Always), |app, (stream, ..)| {
        app.text(stream.title()).into()
    });
    table.add(Column::state("status", Always), |app, (stream, ..)| {
        state(app, stream).into()
    });
    table.add(Column::text("mode", High), |app, (.., mode)| {
        app.describe_mode(*mode).into()
    });
    table.add(
        Column::new("real_time", Kind::Flag, OnRequest),
        |_, (.., mode)| mode.real_time.into(),
    );
    table.add(
        Column::new("streaming_shuffle", Kind::Flag, OnRequest),
        |_, (.., mode)| mode.streaming_shuffle.into(),
    );
    table.add(Column::text("query_id", OnRequest), |app, (stream, ..)| {
        app.text(stream.id).into()
    });
    table.add(Column::text("run_id", Low), |app, (stream, ..)| {
        app.text(stream.run_id).into()
    });
    table.add(
        Column::number("started", Time, Medium),
        |_, (stream, ..)| stream.started.into(),
    );
    table.add(
        Column::number("duration", Millis, High),
        |app, (stream, ..)| app.elapsed(stream.started, stream.ended).into(),
    );
    table.add(
        Column::number("batches", Count, Always),
        |_, (stream, ..)| stream.batches.len().into(),
    );
    table.add(
        Column::number("input_rows", Count, Medium),
        |_, (stream, ..)| {
            stream
                .batches
                .iter()
                .map(|batch| batch.input_rows)
                .fold(0, i64::saturating_add)
                .into()
        },
    );
    table.add(
        Column::new("input_rows_per_second", Kind::Decimal, Medium).titled("In/s"),
        |_, (stream, ..)| mean(stream, |batch| batch.input_rate).into(),
    );
    let processed =
        Column::new("processed_rows_per_second", Kind::Decimal, Medium).titled("Done/s");
    table.add(processed, |_, (stream, ..)| {
        mean(stream, |batch| batch.processing_rate).into()
    });
    table.add(
        Column::number("mean_batch", Millis, Medium),
        |_, (stream, ..)| {
            mean(stream, |batch| batch.duration as f64)
                .map(|mean| mean as i64)
                .into()
        },
    );
    table.add(
        Column::number("state_size", Bytes, Low),
        |_, (stream, ..)| stream.batches.last().map(|batch| batch.state_bytes).into(),
    );
    table.add(Column::text("sources", OnRequest), |app, (stream, ..)| {
        stream
            .sources
            .iter()
            .map(|source| app.text(*source))
            .collect::<Vec<_>>()
            .join("; ")
            .into()
    });
    table.add(Column::text("sink", OnRequest), |app, (stream, ..)| {
        app.some_text(stream.sink)
    });
    table.add(Column::text("cause", High), |app, (stream, ..)| {
        app.cause(stream.failure).into()
    });
    table.linked(|_, (_, place, _)| Some(Link::Stream(*place)))
}

/// The batches of the given runs.
pub fn batches(snapshot: &Arc<Snapshot>, places: &[usize]) -> Table {
    let app = &snapshot.app;
    let mut rows = Vec::new();
    for (&place, stream) in places
        .iter()
        .filter_map(|place| Some((place, app.streams.get(*place)?)))
    {
        let mut jobs = FxHashMap::<i64, Vec<i32>>::default();
        for (job, (_, batch)) in app
            .jobs
            .iter()
            .filter(|job| stream.ran(job))
            .filter_map(|job| Some((job.id, job.batch?)))
        {
            jobs.entry(batch).or_default().push(job);
        }
        rows.extend(stream.batches.iter().map(|batch| {
            (
                batch.clone(),
                place,
                jobs.remove(&batch.id).unwrap_or_default(),
            )
        }));
    }
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::number("batch_id", Id, Always).titled("Batch"),
        |_, (batch, ..)| batch.id.into(),
    );
    table.add(
        Column::number(
            "stream",
            Id,
            if places.len() > 1 { Always } else { OnRequest },
        ),
        |_, (_, place, _)| (*place).into(),
    );
    table.add(Column::number("started", Time, Medium), |_, (batch, ..)| {
        batch.started.into()
    });
    table.add(
        Column::number("duration", Millis, Always).with_bar(),
        |_, (batch, ..)| batch.duration.into(),
    );
    table.add(
        Column::number("input_rows", Count, Always).titled("Rows"),
        |_, (batch, ..)| batch.input_rows.into(),
    );
    table.add(
        Column::number("output_rows", Count, OnRequest),
        |_, (batch, ..)| batch.output_rows.into(),
    );
    table.add(
        Column::new("input_rows_per_second", Kind::Decimal, High).titled("In/s"),
        |_, (batch, ..)| batch.input_rate.into(),
    );
    table.add(
        Column::new("processed_rows_per_second", Kind::Decimal, High).titled("Done/s"),
        |_, (batch, ..)| batch.processing_rate.into(),
    );
    for (phase, (_, name)) in PHASES.into_iter().enumerate() {
        table.add(
            Column::number(name, Millis, if phase == 0 { Medium } else { Low }),
            move |_, (batch, ..)| batch.phases[phase].into(),
        );
    }
    table.add(
        Column::number("state_rows", Count, Medium),
        |_, (batch, ..)| batch.state_rows.into(),
    );
    table.add(
        Column::number("state_size", Bytes, High),
        |_, (batch, ..)| batch.state_bytes.into(),
    );
    table.add(
        Column::number("late_rows", Count, Medium),
        |_, (batch, ..)| batch.late_rows.into(),
    );
    table.add(
        Column::number("watermark", Time, OnRequest),
        |_, (batch, ..)| batch.watermark.into(),
    );
    table.add(
        Column::number("watermark_lag", Millis, Medium),
        |_, (batch, ..)| batch.watermark_lag().into(),
    );
    table.add(
        Column::number("snapshot_lag", Count, Low),
        |_, (batch, ..)| batch.snapshot_lag.into(),
    );
    table.add(
        Column::number("backlog", Count, Medium),
        |_, (batch, ..)| batch.backlog.into(),
    );
    table.add(
        Column::new("job_ids", Kind::Ids, High).titled("Jobs"),
        |_, (.., jobs)| Cell::ids(jobs.iter().copied()),
    );
    table.linked(|_, (batch, _, jobs)| {
        Some(match jobs.as_slice() {
            [] => Link::Event(batch.line),
            [only] => Link::Job(*only),
            _ => Link::Filtered(
                "jobs",
                format!(
                    "job_id={}",
                    jobs.iter()
                        .map(i32::to_string)
                        .collect::<Vec<_>>()
                        .join("|")
                ),
            ),
        })
    })
}

/// The state operators' metrics as of the latest batch, with only the most lagging instances.
pub fn state_metrics(snapshot: &Arc<Snapshot>, places: &[usize]) -> Table {
    let app = &snapshot.app;
    let mut rows = Vec::new();
    for (&place, stream) in places
        .iter()
        .filter_map(|place| Some((place, app.streams.get(*place)?)))
    {
        for (number, store) in stream.state.iter().enumerate() {
            let operator = format!("{number} {}", app.text(store.name));
            let own = [
                ("rows", store.rows, Count),
                ("rows updated", store.updated_rows, Count),
                ("memory", store.bytes, Bytes),
                ("commit time", store.commit_time, Millis),
                ("partitions", store.partitions, Count),
            ];
            let lagging = store.lagging.iter().map(|(instance, version)| {
                (
                    format!(
                        "last snapshot of {} ({} reported)",
                        app.text(*instance),
                        store.reported_instances
                    ),
                    *version,
                    Id,
                )
            });
            let custom = store.custom.iter().map(|(name, value)| {
                let name = app.text(*name);
                let is_size = ["Bytes", "Size", "MemoryUsage"]
                    .iter()
                    .any(|word| name.contains(word));
                (
                    name.into(),
                    *value as i64,
                    if name.ends_with("Ms") || name.ends_with("Latency") {
                        Millis
                    } else if is_size {
                        Bytes
                    } else {
                        Count
                    },
                )
            });
            let all = own
                .into_iter()
                .map(|(name, value, unit)| (name.into(), value, unit))
                .chain(lagging)
                .chain(custom);
            rows.extend(
                all.map(|(name, value, unit)| (name, operator.clone(), place, value, unit)),
            );
        }
    }
    let mut table = Of::rows(snapshot, rows);
    table.add(
        Column::text("metric", Always),
        |_, (name, ..): &(String, String, _, _, _)| name.as_str().into(),
    );
    table.add(
        Column::new("value", Kind::Mixed, Always),
        |_, (.., value, unit)| Cell::Amount(*value, *unit),
    );
    table.add(Column::text("operator", High), |_, (_, operator, ..)| {
        operator.as_str().into()
    });
    table.add(
        Column::number(
            "stream",
            Id,
            if places.len() > 1 { Always } else { OnRequest },
        ),
        |_, (_, _, place, ..)| (*place).into(),
    );
    table.build()
}
