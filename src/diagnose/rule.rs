//! The rules and their names. `docs/findings.md` gives each one's threshold.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    JobFailed,
    JobCancelled,
    ExecutorOom,
    ExecutorLost,
    ResultSize,
    AccumulatorBloat,
    ShuffleCorruption,
    UnfinishedLog,
    EventsMissing,
    BadHost,
    DataSkew,
    Straggler,
    Spill,
    GcPressure,
    TaskRetries,
    SmallFiles,
    TinyTasks,
    LargePartitions,
    LowParallelism,
    JoinExplosion,
    LargeBroadcast,
    MissedBroadcast,
    IdleExecutors,
    OversizedMemory,
    StreamFallingBehind,
    StateGrowth,
    SnapshotLag,
}

impl Rule {
    /// Scripts and exports depend on these names, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::JobFailed => "job-failed",
            Self::JobCancelled => "job-cancelled",
            Self::ExecutorOom => "executor-oom",
            Self::ExecutorLost => "executor-lost",
            Self::ResultSize => "result-size",
            Self::AccumulatorBloat => "accumulator-bloat",
            Self::ShuffleCorruption => "shuffle-corruption",
            Self::UnfinishedLog => "unfinished-log",
            Self::EventsMissing => "events-missing",
            Self::BadHost => "bad-host",
            Self::DataSkew => "data-skew",
            Self::Straggler => "straggler",
            Self::Spill => "spill",
            Self::GcPressure => "gc-pressure",
            Self::TaskRetries => "task-retries",
            Self::SmallFiles => "small-files",
            Self::TinyTasks => "tiny-tasks",
            Self::LargePartitions => "large-partitions",
            Self::LowParallelism => "low-parallelism",
            Self::JoinExplosion => "join-explosion",
            Self::LargeBroadcast => "large-broadcast",
            Self::MissedBroadcast => "missed-broadcast",
            Self::IdleExecutors => "idle-executors",
            Self::OversizedMemory => "oversized-memory",
            Self::StreamFallingBehind => "stream-falling-behind",
            Self::StateGrowth => "state-growth",
            Self::SnapshotLag => "snapshot-lag",
        }
    }
}
