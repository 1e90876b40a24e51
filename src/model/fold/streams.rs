//! Gathers each run of a streaming query from its start, progress and end.

use std::sync::Arc;

use super::Fold;
use crate::event::{FailureKind, Progress, StateOperator, StreamChange, StreamEnd};
use crate::model::{Batch, PHASES, StateStore, Stream, Strings};

const INSTANCE_METRIC: &str = "SnapshotLastUploaded.";
/// There can be an instance metric for each of tens of thousands of partitions.
const LAGGING_KEPT: usize = 5;

impl Fold {
    fn stream(&mut self, id: &str, run_id: &str, name: Option<&str>) -> &mut Stream {
        let strings = &mut self.app.strings;
        let (id, run_id, name) = (
            strings.intern(id),
            strings.intern(run_id),
            strings.intern_some(name),
        );
        let place = *self.stream_places.entry(run_id).or_insert_with(|| {
            self.app.streams.push(Arc::new(Stream {
                id,
                run_id,
                ..Stream::default()
            }));
            self.app.streams.len() - 1
        });
        let stream = Arc::make_mut(&mut self.app.streams[place]);
        (stream.name, stream.line) = (name.or(stream.name), self.line);
        stream
    }

    pub(super) fn start_stream(&mut self, start: &StreamChange) {
        let time = start.timestamp.or(self.app.span.map(|(_, last)| last));
        self.stream(&start.id, &start.run_id, start.name.as_deref())
            .started = time;
    }

    pub(super) fn end_stream(&mut self, end: &StreamChange) {
        let (failure, time) = (
            end.exception
                .as_ref()
                .map(|error| self.failure(FailureKind::Exception, error, None)),
            self.app.last_time(),
        );
        let stream = self.stream(&end.id, &end.run_id, None);
        (stream.ended, stream.failure) = (Some(time), failure);
    }

    pub(super) fn add_batch(&mut self, progress: &Progress) {
        let (now, strings) = (self.app.last_time(), &mut self.app.strings);
        let sources = progress
            .sources
            .iter()
            .filter_map(|source| strings.intern_some(source.description.as_deref()))
            .collect();
        let sink = strings.intern_some(progress.sink.description.as_deref());
        let state: Vec<_> = progress
            .state_operators
            .iter()
            .map(|operator| state_store(operator, strings))
            .collect();
        let phase = |name| progress.duration_ms.get(name).copied().unwrap_or(0);
        let of_state = |get: fn(&StateOperator) -> i64| {
            progress
                .state_operators
                .iter()
                .map(get)
                .fold(0, i64::saturating_add)
        };
        let rate = |get: fn(&StreamEnd) -> f64| {
            progress
                .sources
                .iter()
                .map(get)
                .filter(|rate| rate.is_finite())
                .sum::<f64>()
                + 0.0
        };
        let behind = progress
            .sources
            .iter()
            .filter_map(|source| source.metrics.get("maxOffsetsBehindLatest"));
        let oldest_snapshot = state
            .iter()
            .filter_map(|store| store.lagging.first())
            .map(|(_, version)| *version)
            .min();
        let batch = Batch {
            id: progress.batch_id,
            started: progress.timestamp.unwrap_or(now),
            duration: progress
                .batch_duration
                .unwrap_or(phase("triggerExecution"))
                .clamp(0, i64::from(i32::MAX) << 8),
            // Spark 2 calls the search for new data by another name.
            phases: PHASES.map(|(name, _)| {
                if name == "latestOffset" {
                    phase(name).max(phase("getOffset"))
                } else {
                    phase(name)
                }
            }),
            input_rows: progress
                .sources
                .iter()
                .map(|source| source.num_input_rows)
                .fold(0, i64::saturating_add),
            output_rows: progress.sink.num_output_rows.filter(|rows| *rows >= 0),
            input_rate: rate(|source| source.input_rows_per_second.0),
            processing_rate: rate(|source| source.processed_rows_per_second.0),
            state_rows: of_state(|operator| operator.num_rows_total),
            state_bytes: of_state(|operator| operator.memory_used_bytes),
            removed_rows: of_state(|operator| operator.num_rows_removed),
            late_rows: of_state(|operator| operator.num_rows_dropped_by_watermark),
            // Until it has seen data, a watermark stands at the epoch.
            watermark: progress.event_time.watermark.filter(|time| *time > 0),
            // Batch N commits version N + 1.
            snapshot_lag: oldest_snapshot.map(|version| {
                progress
                    .batch_id
                    .saturating_add(1)
                    .saturating_sub(version.max(0))
                    .max(0)
            }),
            backlog: behind
                .map(|offsets| offsets.0 as i64)
                .reduce(i64::saturating_add),
            line: self.line,
        };
        let stream = self.stream(&progress.id, &progress.run_id, progress.name.as_deref());
        (stream.sources, stream.sink, stream.state) = (sources, sink, state);
        // Before Spark 3.5 an idle query reports progress too, under the id of its next batch.
        if progress.duration_ms.get("addBatch").is_some() || batch.input_rows > 0 {
            stream.batches.push(batch);
        }
    }
}

fn state_store(operator: &StateOperator, strings: &mut Strings) -> StateStore {
    let (instances, custom): (Vec<_>, Vec<_>) = operator
        .custom_metrics
        .iter()
        .partition(|(name, _)| name.starts_with(INSTANCE_METRIC));
    let mut instances: Vec<_> = instances
        .into_iter()
        .map(|(name, version)| (version.0 as i64, &name[INSTANCE_METRIC.len()..]))
        .collect();
    instances.sort_by_key(|(version, name)| (*version, name.len()));
    StateStore {
        name: strings.intern(operator.operator_name.as_deref().unwrap_or("state")),
        rows: operator.num_rows_total,
        updated_rows: operator.num_rows_updated,
        bytes: operator.memory_used_bytes,
        commit_time: operator.commit_time_ms,
        partitions: operator.num_shuffle_partitions,
        custom: custom
            .into_iter()
            .map(|(name, value)| (strings.intern(name), value.0))
            .collect(),
        lagging: instances
            .iter()
            .take(LAGGING_KEPT)
            .map(|(version, name)| (strings.intern(name), *version))
            .collect(),
        reported_instances: instances.len() as i64,
    }
}
