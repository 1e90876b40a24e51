//! What an operator's metrics come to, under names that are the same for all operators.

use crate::event::{MetricKind, Operator, StageKey};
use crate::model::{Application, Execution, Readings, Sym};
use crate::units::NANOS_PER_MILLI;

/// The metrics that give each figure, in order of preference.
const ROWS: &[&str] = &[
    "number of output rows",
    "rows output",
    "shuffle records written",
    "records read",
];
const SIZE: &[&str] = &[
    "size of files read",
    "written output",
    "data size",
    "shuffle bytes written",
    "partition data size",
];
const SPILL: &[&str] = &[
    "spill size",
    "num bytes spilled to disk due to memory pressure",
];
const PEAK_MEMORY: &[&str] = &["peak memory", "peak memory usage"];
/// A vendor's time for the operator alone, where its other times include its inputs'.
const OWN_TIME: &str = "exclusive time";

#[derive(Clone, Debug, Default)]
pub struct OperatorFigures {
    pub rows: Option<i64>,
    /// Its largest timing in milliseconds, summed over tasks. Timings overlap, so they are not
    /// added up.
    pub time: Option<i64>,
    pub size: Option<i64>,
    pub spill: Option<i64>,
    pub peak_memory: Option<i64>,
    /// The stages whose tasks reported to it, in ascending order.
    pub stages: Vec<StageKey>,
}

impl OperatorFigures {
    pub fn of(app: &Application, operator: &Operator<Sym>, readings: &Readings) -> Self {
        let first_total = |names: &[&str]| {
            let mut names = names.iter();
            names.find_map(|name| metric_total(app, operator, readings, name))
        };
        Self {
            rows: first_total(ROWS),
            time: time(app, operator, readings),
            size: first_total(SIZE),
            spill: first_total(SPILL),
            peak_memory: first_total(PEAK_MEMORY),
            stages: stages(operator, readings),
        }
    }
}

/// Only the metrics that count rows, which are quicker to read than all.
pub fn row_readings(app: &Application, query: &Execution) -> Readings {
    app.readings_of(query, |metric| ROWS.contains(&app.text(metric.name)))
}

/// The total of the operator's metric of this name, if anything reported to it.
pub fn metric_total(
    app: &Application,
    operator: &Operator<Sym>,
    readings: &Readings,
    name: &str,
) -> Option<i64> {
    let reading = operator
        .metrics
        .iter()
        .filter(|metric| app.text(metric.name) == name)
        .find_map(|metric| readings.of(metric))?;
    Some(reading.total)
}

fn time(app: &Application, operator: &Operator<Sym>, readings: &Readings) -> Option<i64> {
    let mut own = None;
    let mut largest = None;
    for metric in &operator.metrics {
        let Some(reading) = readings.of(metric) else {
            continue;
        };
        let millis = match metric.kind {
            MetricKind::Millis => reading.total,
            MetricKind::Nanos => reading.total / NANOS_PER_MILLI,
            _ => continue,
        };
        let name = app.text(metric.name);
        if name == OWN_TIME {
            own = own.max(Some(millis));
        } else if !name.starts_with("cumulative") {
            largest = largest.max(Some(millis));
        }
    }
    own.or(largest)
}

fn stages(operator: &Operator<Sym>, readings: &Readings) -> Vec<StageKey> {
    let mut stages: Vec<_> = operator
        .metrics
        .iter()
        .filter_map(|metric| readings.of(metric))
        .flat_map(|reading| reading.stages.iter().copied())
        .collect();
    stages.sort_unstable();
    stages.dedup();
    stages
}
