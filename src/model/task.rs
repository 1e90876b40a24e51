//! Tasks: one row of integers for each attempt.

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::{Application, FailureId, Stage, Status, Strings, Sym};
use crate::event::{Metric, Metrics, TaskEnd, TaskInfo, Updates};
use crate::units::Unit;

/// The columns before the metrics.
#[derive(Clone, Copy)]
enum Field {
    Id,
    Stage,
    Index,
    Attempt,
    Partition,
    Launched,
    Duration,
    GettingResult,
    Executor,
    Host,
    Locality,
    Flags,
    /// One more than the failure's id, or 0.
    Failure,
    Line,
}

const FIRST_METRIC: usize = Field::Line as usize + 1;
const WIDTH: usize = FIRST_METRIC + Metric::COUNT + 1;

const SPECULATIVE: i64 = 1;
const FAILED: i64 = 2;
const KILLED: i64 = 4;
const FINISHED: i64 = 8;
const UNLISTED: i64 = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tasks(Columns<WIDTH>);

/// What the fold knows of a task beyond its event.
pub(super) struct TaskContext {
    pub stage: u32,
    pub executor: Sym,
    pub failure: Option<FailureId>,
    pub line: u64,
    /// See [`Task::is_start_missing`].
    pub is_unlisted: bool,
}

impl Tasks {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn push(
        &mut self,
        strings: &mut Strings,
        info: &TaskInfo,
        end: Option<&TaskEnd>,
        context: TaskContext,
    ) {
        let is_finished = end.is_some() && info.finished != 0;
        let flag = |is_set: bool, flag: i64| i64::from(is_set) * flag;
        let flags = flag(info.speculative, SPECULATIVE)
            | flag(info.failed, FAILED)
            | flag(info.killed, KILLED)
            | flag(is_finished, FINISHED)
            | flag(context.is_unlisted, UNLISTED);

        let mut row = [0; WIDTH];
        let mut set = |field: Field, value: i64| row[field as usize] = value;
        set(Field::Id, info.id);
        set(Field::Stage, context.stage.into());
        set(Field::Index, info.index.into());
        set(Field::Attempt, info.attempt.into());
        set(Field::Partition, info.partition.into());
        set(Field::Launched, info.launched);
        set(Field::GettingResult, info.getting_result);
        set(Field::Executor, context.executor.0.into());
        set(Field::Host, strings.intern(&info.host).0.into());
        set(Field::Locality, strings.intern(&info.locality).0.into());
        set(Field::Flags, flags);
        set(Field::Line, context.line as i64);
        if is_finished {
            set(Field::Duration, info.finished - info.launched);
        }
        if let Some(failure) = context.failure {
            set(Field::Failure, i64::from(failure.0) + 1);
        }
        let mut updates: &[u8] = &[];
        if let Some(end) = end {
            row[FIRST_METRIC..][..Metric::COUNT].copy_from_slice(&end.metrics.0);
            updates = end.updates.packed();
        }
        self.0.push(row, updates);
    }
}

/// A view of one row.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    app: &'a Application,
    pub row: u32,
}

impl<'a> Task<'a> {
    pub(super) fn new(app: &'a Application, row: u32) -> Self {
        Self { app, row }
    }

    #[inline]
    fn get(self, field: Field) -> i64 {
        self.app.tasks.0.get(self.row as usize, field as usize)
    }

    fn has(self, flag: i64) -> bool {
        self.get(Field::Flags) & flag != 0
    }

    pub fn id(self) -> i64 {
        self.get(Field::Id)
    }

    pub fn stage(self) -> &'a Stage {
        &self.app.stages[self.get(Field::Stage) as usize]
    }

    pub fn index(self) -> i64 {
        self.get(Field::Index)
    }

    pub fn attempt(self) -> i64 {
        self.get(Field::Attempt)
    }

    pub fn partition(self) -> Option<i64> {
        Some(self.get(Field::Partition)).filter(|partition| *partition >= 0)
    }

    pub fn launched(self) -> i64 {
        self.get(Field::Launched)
    }

    pub fn is_finished(self) -> bool {
        self.has(FINISHED)
    }

    /// Up to the latest event, for a task that has not ended.
    pub fn duration(self) -> i64 {
        if self.is_finished() {
            self.get(Field::Duration)
        } else {
            self.app.last_time() - self.launched()
        }
    }

    pub fn ended(self) -> i64 {
        self.launched() + self.duration()
    }

    /// When the driver began to fetch a result too large to be sent directly.
    pub fn result_fetch_start(self) -> Option<i64> {
        Some(self.get(Field::GettingResult)).filter(|time| *time > 0)
    }

    pub fn executor(self) -> Sym {
        Sym(self.get(Field::Executor) as u32)
    }

    pub fn host(self) -> Sym {
        Sym(self.get(Field::Host) as u32)
    }

    pub fn locality(self) -> Sym {
        Sym(self.get(Field::Locality) as u32)
    }

    pub fn is_speculative(self) -> bool {
        self.has(SPECULATIVE)
    }

    /// The log has no start that puts it in its stage, so the History Server does not list it.
    pub fn is_start_missing(self) -> bool {
        self.has(UNLISTED)
    }

    pub fn status(self) -> Status {
        match self.get(Field::Flags) {
            flags if flags & FINISHED == 0 => Status::Running,
            flags if flags & FAILED != 0 => Status::Failed,
            flags if flags & KILLED != 0 => Status::Killed,
            _ => Status::Succeeded,
        }
    }

    pub fn failure(self) -> Option<FailureId> {
        (self.get(Field::Failure) as u32)
            .checked_sub(1)
            .map(FailureId)
    }

    /// The line of its latest event.
    pub fn line(self) -> u64 {
        self.get(Field::Line) as u64
    }

    #[inline]
    pub fn metric(self, metric: Metric) -> i64 {
        self.app
            .tasks
            .0
            .get(self.row as usize, FIRST_METRIC + metric as usize)
    }

    pub fn metrics(self) -> Metrics {
        Metrics(std::array::from_fn(|metric| {
            self.metric(Metric::ALL[metric])
        }))
    }

    /// Its share of each SQL metric, by accumulator id.
    pub fn sql_updates(self) -> impl Iterator<Item = (i64, i64)> + 'a {
        Updates::unpack(self.app.tasks.0.blob(self.row as usize))
    }

    pub fn measure(self, measure: Measure) -> i64 {
        let sum = |metrics: &[Metric]| {
            metrics
                .iter()
                .fold(0i64, |sum, metric| sum.saturating_add(self.metric(*metric)))
        };
        match measure {
            Measure::Duration => self.duration(),
            Measure::Metric(metric) => self.metric(metric),
            Measure::ShuffleRead => sum(&[Metric::LocalBytes, Metric::RemoteBytes]),
            Measure::ShuffleBlocks => sum(&[Metric::LocalBlocks, Metric::RemoteBlocks]),
            Measure::GettingResultTime => self
                .result_fetch_start()
                .map_or(0, |start| self.ended() - start),
            Measure::SchedulerDelay if !self.is_finished() => 0,
            Measure::SchedulerDelay => {
                let working = sum(&[
                    Metric::RunTime,
                    Metric::DeserializeTime,
                    Metric::ResultSerializationTime,
                ]);
                (self.duration() - self.measure(Measure::GettingResultTime))
                    .saturating_sub(working)
                    .max(0)
            }
        }
    }
}

/// A number that every task has: a metric, or one that Spark's pages derive from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Duration,
    SchedulerDelay,
    GettingResultTime,
    ShuffleRead,
    ShuffleBlocks,
    Metric(Metric),
}

impl Measure {
    /// In the order in which they are shown: the derived ones next to their kin.
    pub fn all() -> impl Iterator<Item = Self> {
        Metric::ALL.iter().flat_map(|&metric| {
            let before: &[Self] = match metric {
                Metric::RunTime => &[Self::Duration],
                Metric::DeserializeTime => &[Self::SchedulerDelay],
                Metric::ResultSize => &[Self::GettingResultTime],
                Metric::ShuffleReadRecords => &[Self::ShuffleRead],
                Metric::RemoteBlocks => &[Self::ShuffleBlocks],
                _ => &[],
            };
            before.iter().copied().chain([Self::Metric(metric)])
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Duration => "duration",
            Self::SchedulerDelay => "scheduler_delay",
            Self::GettingResultTime => "getting_result_time",
            Self::ShuffleRead => "shuffle_read",
            Self::ShuffleBlocks => "shuffle_blocks",
            Self::Metric(metric) => metric.name(),
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Duration | Self::SchedulerDelay | Self::GettingResultTime => Unit::Millis,
            Self::ShuffleRead => Unit::Bytes,
            Self::ShuffleBlocks => Unit::Count,
            Self::Metric(metric) => metric.unit(),
        }
    }

    /// Its value in a sum of metrics, where that is enough to tell.
    pub fn total(self, totals: &Metrics) -> Option<i64> {
        match self {
            Self::Metric(metric) => Some(totals[metric]),
            Self::ShuffleRead => Some(totals.shuffle_read()),
            Self::ShuffleBlocks => {
                Some(totals[Metric::LocalBlocks].saturating_add(totals[Metric::RemoteBlocks]))
            }
            Self::Duration | Self::SchedulerDelay | Self::GettingResultTime => None,
        }
    }
}

/// The rows of all tasks, grouped by their stage's place.
#[derive(Clone)]
pub(super) struct RowsByStage {
    ends: Vec<u32>,
    rows: Vec<u32>,
}

impl RowsByStage {
    pub fn of(app: &Application) -> Self {
        let places = || {
            app.all_tasks()
                .map(|task| (task.row, task.get(Field::Stage) as usize))
        };
        let mut ends = vec![0u32; app.stages.len() + 1];
        places().for_each(|(_, place)| ends[place + 1] += 1);
        (1..ends.len()).for_each(|place| ends[place] += ends[place - 1]);
        // Filling each stage's range moves its entry from the range's start to its end.
        let mut rows = vec![0; app.tasks.len()];
        for (row, place) in places() {
            rows[ends[place] as usize] = row;
            ends[place] += 1;
        }
        Self { ends, rows }
    }

    pub fn rows(&self, place: u32) -> &[u32] {
        let start = place
            .checked_sub(1)
            .map_or(0, |before| self.ends[before as usize]);
        &self.rows[start as usize..self.ends[place as usize] as usize]
    }
}
