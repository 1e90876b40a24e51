//! `sql`.

use std::io::Write;

use anyhow::{Context, Result};

use super::{Object, Request, date, write_array, write_object};
use crate::event::{CODE_BLOCK, MetricKind};
use crate::ingest::Snapshot;
use crate::model::{Application, Execution, Reading, Status};
use crate::units::{self, HOUR, MINUTE, NANOS_PER_MILLI, SECOND};

/// Plans' texts are read from the log for this many executions at a time, to bound memory.
const TEXTS_AT_ONCE: usize = 2_000;

pub fn write(
    snapshot: &Snapshot,
    id: Option<i64>,
    request: &Request,
    out: &mut dyn Write,
) -> Result<()> {
    let app = &snapshot.app;
    let (details, with_text) = (
        request.number("details", true)?,
        request.number("planDescription", true)?,
    );
    let texts = |executions: &[&Execution]| {
        let lines = executions
            .iter()
            .filter_map(|execution| execution.plan_lines)
            .map(|(_, latest)| latest);
        snapshot.plans(lines.filter(|_| with_text), |plan| plan.text)
    };
    let text_of = |texts: &mut std::collections::BTreeMap<u64, String>, execution: &Execution| {
        execution
            .plan_lines
            .and_then(|(_, latest)| texts.remove(&latest))
            .unwrap_or_default()
    };
    if let Some(id) = id {
        let execution = app
            .execution(id)
            .with_context(|| format!("there is no SQL execution {id}"))?;
        let text = text_of(&mut texts(&[execution])?, execution);
        return Ok(write_object(out, |object| {
            fill(object, app, execution, &text, details)
        })?);
    }
    let (offset, length) = match usize::try_from(request.number("length", -1i64)?) {
        Ok(length @ 1..) => (request.number("offset", 0)?, length),
        _ => (0, usize::MAX),
    };
    let page: Vec<_> = app
        .executions
        .values()
        .map(|execution| &**execution)
        .filter(|one| one.submitted.is_some())
        .skip(offset)
        .take(length)
        .collect();
    let mut failure = Ok(());
    let with_texts = page.chunks(TEXTS_AT_ONCE).map_while(|chunk| {
        let mut texts = texts(chunk).map_err(|error| failure = Err(error)).ok()?;
        Some(
            chunk
                .iter()
                .map(move |execution| (execution, text_of(&mut texts, execution))),
        )
    });
    write_array(out, with_texts.flatten(), |object, (execution, text)| {
        fill(object, app, execution, &text, details)
    })?;
    failure
}

fn fill(
    object: &mut Object,
    app: &Application,
    execution: &Execution,
    plan_text: &str,
    details: bool,
) {
    let text = |symbol| app.text(symbol);
    let jobs = |status| {
        app.jobs_of(execution)
            .filter(|job| job.status == status)
            .map(|job| job.id)
            .collect::<Vec<_>>()
    };
    let status = match app.execution_status(execution) {
        Status::Running => "RUNNING",
        Status::Failed => "FAILED",
        _ => "COMPLETED",
    };
    object
        .field("id", execution.id)
        .field("status", status)
        .some("description", execution.description.map(text))
        .field("planDescription", plan_text)
        .some("submissionTime", execution.submitted.map(date))
        .some(
            "duration",
            app.elapsed(execution.submitted, execution.completed),
        )
        .field("runningJobIds", jobs(Status::Running))
        .field("successJobIds", jobs(Status::Succeeded))
        .field("failedJobIds", jobs(Status::Failed));
    let plan = app.plan(execution).filter(|_| details);
    let operators = plan.map_or(&[][..], |plan| &plan.operators);
    let readings = app.readings_of(execution, |_| details);
    object.objects(
        "nodes",
        operators.iter().enumerate().rev(),
        |node, (id, operator)| {
            let block = operator.block.and_then(|block| {
                text(operators[block as usize].name)
                    .trim()
                    .strip_prefix(CODE_BLOCK)?
                    .strip_prefix(" (")?
                    .strip_suffix(')')?
                    .parse::<i64>()
                    .ok()
            });
            node.field("nodeId", id)
                .field("nodeName", text(operator.name).trim())
                .some("wholeStageCodegenId", block);
            node.objects(
                "metrics",
                operator
                    .metrics
                    .iter()
                    .filter_map(|metric| Some((metric, readings.of(metric)?))),
                |object, (metric, reading)| {
                    object
                        .field("name", text(metric.name).trim())
                        .field("value", describe(metric.kind, reading));
                },
            );
        },
    );
    let drawn = operators
        .iter()
        .zip(0..)
        .filter(|(operator, _)| !text(operator.name).starts_with(CODE_BLOCK));
    let edges = drawn
        .filter_map(|(operator, id)| Some((id, operator.consumer?)))
        .chain(
            plan.into_iter()
                .flat_map(|plan| &plan.reuses)
                .map(|reuse| (reuse.producer, reuse.consumer)),
        );
    object
        .objects("edges", edges, |edge, (from, to)| {
            edge.field("fromId", from).field("toId", to);
        })
        .some("queryId", execution.query_id.map(text))
        .some(
            "errorMessage",
            execution.has_verdict.then(|| {
                execution
                    .failure
                    .map_or("", |failure| text(app.failure(failure).text))
            }),
        )
        .field("rootExecutionId", execution.root);
}

/// A metric's value in the server's own wording.
fn describe(kind: MetricKind, reading: &Reading) -> String {
    const HEADING: &str = "(min, med, max (stageId: taskId))";
    let show = |value: i64| match kind {
        MetricKind::Sum => units::count(value),
        MetricKind::Custom => "N/A".into(),
        MetricKind::Unknown => format!("[unknown] {}", units::count(value)),
        MetricKind::Average if value % 10 == 0 => units::count(value / 10),
        MetricKind::Average => format!("{}.{}", units::count(value / 10), value % 10),
        MetricKind::Size => size(value),
        MetricKind::Millis => duration(value),
        MetricKind::Nanos => duration(value / NANOS_PER_MILLI),
    };
    if reading.samples <= 1 {
        return show(reading.total);
    }
    let place = reading
        .max_at
        .map_or("(driver)".into(), |((stage, attempt), task)| {
            format!("(stage {stage}.{attempt}: task {task})")
        });
    let spread = format!(
        "({}, {}, {} {place})",
        show(reading.min),
        show(reading.median),
        show(reading.max)
    );
    match kind {
        MetricKind::Average => format!("{HEADING}:\n{spread}"),
        _ => format!("total {HEADING}\n{} {spread}", show(reading.total)),
    }
}

/// Java rounds halves up, where Rust rounds them to even.
fn rounded(value: f64, decimals: usize) -> String {
    format!("{:.decimals$}", value.next_up())
}

fn size(bytes: i64) -> String {
    let (power, name) = ["EiB", "PiB", "TiB", "GiB", "MiB", "KiB"]
        .into_iter()
        .zip((1..=6).rev())
        .find(|(_, power)| bytes >> (10 * power) >= 2)
        .map_or((0, "B"), |(name, power)| (power, name));
    format!(
        "{} {name}",
        rounded(bytes as f64 / (1i64 << (10 * power)) as f64, 1)
    )
}

/// Spark divides in single precision, which decides some roundings.
fn duration(millis: i64) -> String {
    let of = |unit: i64| f64::from(millis as f32 / unit as f32);
    match millis {
        ..SECOND => format!("{millis} ms"),
        SECOND..MINUTE => format!("{} s", rounded(of(SECOND), 1)),
        MINUTE..HOUR => format!("{} m", rounded(of(MINUTE), 1)),
        HOUR.. => format!("{} h", rounded(of(HOUR), 2)),
    }
}
