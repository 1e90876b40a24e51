//! The value of a SQL metric in the History Server's own wording.

use crate::event::MetricKind;
use crate::model::{Reading, TaskKey};
use crate::units::{self, HOUR, MINUTE, NANOS_PER_MILLI, SECOND};

const HEADING: &str = "(min, med, max (stageId: taskId))";

pub fn describe(kind: MetricKind, reading: &Reading) -> String {
    let total = amount(kind, reading.total);
    if reading.samples <= 1 {
        return total;
    }
    let largest_in = match reading.max_at {
        Some(TaskKey { stage, id }) => format!("(stage {}.{}: task {id})", stage.id, stage.attempt),
        None => "(driver)".into(),
    };
    let min = amount(kind, reading.min);
    let median = amount(kind, reading.median);
    let max = amount(kind, reading.max);
    let spread = format!("({min}, {median}, {max} {largest_in})");
    match kind {
        MetricKind::Average => format!("{HEADING}:\n{spread}"),
        _ => format!("total {HEADING}\n{total} {spread}"),
    }
}

fn amount(kind: MetricKind, value: i64) -> String {
    match kind {
        MetricKind::Sum => units::count(value),
        MetricKind::Custom => "N/A".into(),
        MetricKind::Unknown => format!("[unknown] {}", units::count(value)),
        // Spark logs an average in tenths.
        MetricKind::Average if value % 10 == 0 => units::count(value / 10),
        MetricKind::Average => format!("{}.{}", units::count(value / 10), value % 10),
        MetricKind::Size => size(value),
        MetricKind::Millis => duration(value),
        MetricKind::Nanos => duration(value / NANOS_PER_MILLI),
    }
}

/// Java rounds halves up, where Rust rounds them to even.
fn rounded(value: f64, decimals: usize) -> String {
    format!("{:.decimals$}", value.next_up())
}

/// In the largest unit of which there are at least two.
fn size(bytes: i64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = (1..UNITS.len()).rfind(|power| bytes >> (10 * power) >= 2);
    let power = power.unwrap_or(0);
    let value = bytes as f64 / (1i64 << (10 * power)) as f64;
    format!("{} {}", rounded(value, 1), UNITS[power])
}

/// Spark divides in single precision, which decides some roundings.
fn duration(millis: i64) -> String {
    let in_unit = |unit: i64| f64::from(millis as f32 / unit as f32);
    match millis {
        ..SECOND => format!("{millis} ms"),
        SECOND..MINUTE => format!("{} s", rounded(in_unit(SECOND), 1)),
        MINUTE..HOUR => format!("{} m", rounded(in_unit(MINUTE), 1)),
        HOUR.. => format!("{} h", rounded(in_unit(HOUR), 2)),
    }
}
