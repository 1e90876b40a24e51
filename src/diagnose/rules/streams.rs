//! `stream-falling-behind`, `state-growth` and `snapshot-lag`: trends over a query's batches.

use crate::analysis::quantiles;
use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Severity, Subject};
use crate::model::{Batch, Stream};
use crate::units::{self, SECOND, count, plural};

/// Batches that grow longer soon become few, so that trend alone is judged on as few as three.
const FEWEST_BATCHES: usize = 6;
const GROWTH: f64 = 1.5;
const FEWEST_OFFSETS: i64 = 1_000;
const SHORTEST_LAG: i64 = 30 * SECOND;
const FEWEST_STATE_ROWS: i64 = 10_000;
/// Times `minDeltasForSnapshot`, which is also where Spark's own warning begins.
const SNAPSHOTS_MISSED: i64 = 5;

/// The medians of a value over the first, the middle and the last third of the batches.
fn thirds(batches: &[&Batch], value: impl Fn(&Batch) -> Option<i64>) -> Option<[i64; 3]> {
    let mut values: Vec<_> = batches.iter().filter_map(|batch| value(batch)).collect();
    let length = values.len();
    (length >= 3).then(|| {
        [0, 1, 2].map(|third| {
            quantiles(
                &mut values[length * third / 3..length * (third + 1) / 3],
                &[0.499],
            )[0]
        })
    })
}

/// Whether it rises through all thirds, to `GROWTH` times its start and by at least `least`.
fn rises([first, middle, last]: [i64; 3], least: i64) -> bool {
    first < middle
        && middle < last
        && last as f64 >= first as f64 * GROWTH
        && last.saturating_sub(first) >= least
}

fn each(
    case: &Case,
    rule: impl Fn(&Stream, &[&Batch], &dyn Fn(&'static str, String) -> Finding) -> Option<Finding>,
) -> Vec<Finding> {
    let of_stream = |(place, stream): (usize, &std::sync::Arc<Stream>)| {
        // The first batch loads classes and catches up, and empty ones only move the watermark.
        let batches: Vec<_> = stream
            .batches
            .iter()
            .skip(1)
            .filter(|batch| batch.input_rows > 0)
            .collect();
        rule(stream, &batches, &|name, what| {
            Finding::new(
                name,
                Subject::Stream(place),
                format!("Stream {} {what}", case.app.text(stream.title())),
            )
        })
    };
    case.merged(case.app.streams.iter().enumerate().filter_map(of_stream))
        .into_iter()
        .collect()
}

pub fn falling_behind(case: &Case) -> Vec<Finding> {
    each(case, |_, batches, finding| {
        let late = &batches[batches.len() * 2 / 3..];
        let is_outpaced = late
            .iter()
            .filter(|batch| batch.input_rate > batch.processing_rate)
            .count()
            * 4
            >= late.len() * 3;
        let times = thirds(batches, |batch| Some(batch.duration))
            .filter(|times| is_outpaced && rises(*times, SECOND));
        let is_long = batches.len() >= FEWEST_BATCHES;
        let backlog = thirds(batches, |batch| batch.backlog)
            .filter(|offsets| is_long && rises(*offsets, FEWEST_OFFSETS));
        let watermark_moves =
            thirds(batches, |batch| batch.watermark).is_some_and(|[_, middle, last]| middle < last);
        let lag = thirds(batches, Batch::watermark_lag)
            .filter(|lags| is_long && watermark_moves && rises(*lags, SHORTEST_LAG));
        let (what, cost) = match (times, backlog, lag) {
            (Some([first, _, last]), ..) => (
                format!(
                    "batches went from {} to {}",
                    units::duration(first),
                    units::duration(last)
                ),
                last - first,
            ),
            (_, Some([first, _, last]), _) => (
                format!(
                    "its backlog went from {} to {} offsets",
                    count(first),
                    count(last)
                ),
                0,
            ),
            (.., Some([first, _, last])) => (
                format!(
                    "its watermark lag went from {} to {}",
                    units::duration(first),
                    units::duration(last)
                ),
                last - first,
            ),
            _ => return None,
        };
        let last = late.last()?;
        let rates = format!(
            "In batch {} rows came at {:.0} a second and were processed at {:.0}",
            last.id, last.input_rate, last.processing_rate
        );
        let advice = "It needs more throughput: add cores or source partitions, or speed up the slowest stage of a batch.";
        Some(
            finding(
                "stream-falling-behind",
                format!("is falling behind: {what}"),
            )
            .costing(cost as f64)
            .because(rates)
            .advising(advice),
        )
    })
}

pub fn state_growth(case: &Case) -> Vec<Finding> {
    each(case, |stream, batches, finding| {
        let [first, middle, last] = thirds(batches, |batch| Some(batch.state_rows))
            .filter(|rows| batches.len() >= FEWEST_BATCHES && rises(*rows, FEWEST_STATE_ROWS))?;
        let newest = stream.batches.last()?;
        // State that is levelling off, or being evicted, is bounded.
        let evicts = stream.batches[stream.batches.len() / 2..]
            .iter()
            .any(|batch| batch.removed_rows > 0);
        let advice = if newest.watermark.is_some() {
            "It has a watermark, which may only not have passed yet: check its delay."
        } else {
            "Add a watermark, or a timeout or TTL, so that old keys are dropped."
        };
        (!evicts && (last - middle) * 2 >= middle - first).then(|| {
            finding(
                "state-growth",
                format!(
                    "keeps growing its state, to {} ({})",
                    plural(newest.state_rows, "row"),
                    units::bytes(newest.state_bytes)
                ),
            )
            .severity(if newest.watermark.is_some() { Severity::Info } else { Severity::Warning })
            .because(format!(
                "It held {}, {} and {} rows in the thirds of its {} batches, and removed none in the later half",
                count(first),
                count(middle),
                count(last),
                stream.batches.len()
            ))
            .advising(advice)
        })
    })
}

pub fn snapshot_lag(case: &Case) -> Vec<Finding> {
    const DELTAS: &str = "spark.sql.streaming.stateStore.minDeltasForSnapshot";
    const INTERVAL: &str = "spark.sql.streaming.stateStore.maintenanceInterval";
    each(case, |stream, _, finding| {
        let (app, last) = (case.app, stream.batches.last()?);
        let query = app
            .jobs
            .iter()
            .rfind(|job| stream.ran(job))
            .and_then(|job| app.execution(job.sql_id?));
        let deltas = app
            .setting_in(query, DELTAS)
            .and_then(|deltas| deltas.parse::<i64>().ok())
            .unwrap_or(10);
        // A restarted query reports no snapshot until it has uploaded one itself.
        let lag = last.snapshot_lag?.min(stream.batches.len() as i64);
        // Snapshots are uploaded by a task that runs once a minute, so quick batches run ahead of it for that long.
        let since = stream
            .batches
            .get(stream.batches.len().checked_sub(lag as usize)?)
            .map(|batch| last.started - batch.started)?;
        let is_overdue = since >= 3 * units::MINUTE || app.setting_in(query, INTERVAL).is_some();
        let (instance, _) = stream
            .state
            .iter()
            .filter_map(|store| store.lagging.first())
            .min_by_key(|(_, version)| *version)?;
        (is_overdue && lag >= deltas.saturating_mul(SNAPSHOTS_MISSED).max(10)).then(|| {
            finding(
                "snapshot-lag",
                format!(
                    "has a state store {} behind with its snapshot",
                    plural(lag, "version")
                ),
            )
            .because(format!(
                "{} has uploaded none for {}, so a restart must replay that many changelogs",
                app.text(*instance),
                units::duration(since)
            ))
            .advising(format!(
                "Check the checkpoint store's speed, {} and {}.",
                case.setting(None, INTERVAL, "60s"),
                case.setting(
                    None,
                    "spark.sql.streaming.stateStore.numStateStoreMaintenanceThreads",
                    "a quarter of the cores"
                )
            ))
        })
    })
}
