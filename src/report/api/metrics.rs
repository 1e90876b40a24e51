//! What the API calls each measure of a task. A stage, a task and a summary each have their names.

use serde::Serialize;

use crate::event::Metric::*;
use crate::model::Measure::{self, Metric};
use crate::report::json::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Stage,
    Task,
    Summary,
}

/// A measure, and its name under each [`Naming`]. It is left out where it has none.
struct Names {
    measure: Measure,
    stage: Option<&'static str>,
    task: Option<&'static str>,
    summary: Option<&'static str>,
}

const fn same(measure: Measure, name: &'static str) -> Names {
    nested(measure, name, name)
}

/// A stage has all its measures side by side, so its names are longer than those within a group.
const fn nested(measure: Measure, in_stage: &'static str, in_group: &'static str) -> Names {
    Names {
        measure,
        stage: Some(in_stage),
        task: Some(in_group),
        summary: Some(in_group),
    }
}

const fn only_in_summary(measure: Measure, name: &'static str) -> Names {
    Names {
        measure,
        stage: None,
        task: None,
        summary: Some(name),
    }
}

const GENERAL: &[Names] = &[
    only_in_summary(Measure::Duration, "duration"),
    same(Metric(DeserializeTime), "executorDeserializeTime"),
    same(Metric(DeserializeCpuTime), "executorDeserializeCpuTime"),
    same(Metric(RunTime), "executorRunTime"),
    same(Metric(CpuTime), "executorCpuTime"),
    same(Metric(ResultSize), "resultSize"),
    same(Metric(GcTime), "jvmGcTime"),
    same(Metric(ResultSerializationTime), "resultSerializationTime"),
    only_in_summary(Measure::GettingResultTime, "gettingResultTime"),
    only_in_summary(Measure::SchedulerDelay, "schedulerDelay"),
    same(Metric(MemorySpilled), "memoryBytesSpilled"),
    same(Metric(DiskSpilled), "diskBytesSpilled"),
    same(Metric(PeakMemory), "peakExecutionMemory"),
];
const INPUT: &[Names] = &[
    nested(Metric(InputBytes), "inputBytes", "bytesRead"),
    nested(Metric(InputRecords), "inputRecords", "recordsRead"),
];
const OUTPUT: &[Names] = &[
    nested(Metric(OutputBytes), "outputBytes", "bytesWritten"),
    nested(Metric(OutputRecords), "outputRecords", "recordsWritten"),
];
const SHUFFLE_READ: &[Names] = &[
    nested(
        Metric(RemoteBlocks),
        "shuffleRemoteBlocksFetched",
        "remoteBlocksFetched",
    ),
    nested(
        Metric(LocalBlocks),
        "shuffleLocalBlocksFetched",
        "localBlocksFetched",
    ),
    nested(
        Metric(FetchWaitTime),
        "shuffleFetchWaitTime",
        "fetchWaitTime",
    ),
    nested(
        Metric(RemoteBytes),
        "shuffleRemoteBytesRead",
        "remoteBytesRead",
    ),
    nested(
        Metric(RemoteBytesToDisk),
        "shuffleRemoteBytesReadToDisk",
        "remoteBytesReadToDisk",
    ),
    Names {
        measure: Metric(LocalBytes),
        stage: Some("shuffleLocalBytesRead"),
        task: Some("localBytesRead"),
        summary: None,
    },
    Names {
        measure: Measure::ShuffleRead,
        stage: Some("shuffleReadBytes"),
        task: None,
        summary: Some("readBytes"),
    },
    Names {
        measure: Metric(ShuffleReadRecords),
        stage: Some("shuffleReadRecords"),
        task: Some("recordsRead"),
        summary: Some("readRecords"),
    },
    only_in_summary(Measure::ShuffleBlocks, "totalBlocksFetched"),
    nested(
        Metric(RemoteRequestsTime),
        "shuffleRemoteReqsDuration",
        "remoteReqsDuration",
    ),
];
const PUSH: &[Names] = &[
    nested(
        Metric(CorruptMergedChunks),
        "shuffleCorruptMergedBlockChunks",
        "corruptMergedBlockChunks",
    ),
    nested(
        Metric(MergedFallbacks),
        "shuffleMergedFetchFallbackCount",
        "mergedFetchFallbackCount",
    ),
    nested(
        Metric(MergedRemoteBlocks),
        "shuffleMergedRemoteBlocksFetched",
        "remoteMergedBlocksFetched",
    ),
    nested(
        Metric(MergedLocalBlocks),
        "shuffleMergedLocalBlocksFetched",
        "localMergedBlocksFetched",
    ),
    nested(
        Metric(MergedRemoteChunks),
        "shuffleMergedRemoteChunksFetched",
        "remoteMergedChunksFetched",
    ),
    nested(
        Metric(MergedLocalChunks),
        "shuffleMergedLocalChunksFetched",
        "localMergedChunksFetched",
    ),
    nested(
        Metric(MergedRemoteBytes),
        "shuffleMergedRemoteBytesRead",
        "remoteMergedBytesRead",
    ),
    nested(
        Metric(MergedLocalBytes),
        "shuffleMergedLocalBytesRead",
        "localMergedBytesRead",
    ),
    nested(
        Metric(MergedRequestsTime),
        "shuffleMergedRemoteReqsDuration",
        "remoteMergedReqsDuration",
    ),
];
const SHUFFLE_WRITE: &[Names] = &[
    Names {
        measure: Metric(ShuffleWriteBytes),
        stage: Some("shuffleWriteBytes"),
        task: Some("bytesWritten"),
        summary: Some("writeBytes"),
    },
    nested(Metric(ShuffleWriteTime), "shuffleWriteTime", "writeTime"),
    Names {
        measure: Metric(ShuffleWriteRecords),
        stage: Some("shuffleWriteRecords"),
        task: Some("recordsWritten"),
        summary: Some("writeRecords"),
    },
];

/// Adds every measure to `object`, with the value that `value_of` gives for it.
pub fn fill<T: Serialize>(
    object: &mut Object,
    naming: Naming,
    mut value_of: impl FnMut(Measure) -> T,
) {
    let mut add = |object: &mut Object, group: &[Names]| {
        for names in group {
            let name = match naming {
                Naming::Stage => names.stage,
                Naming::Task => names.task,
                Naming::Summary => names.summary,
            };
            if let Some(name) = name {
                object.field(name, value_of(names.measure));
            }
        }
    };
    if naming == Naming::Stage {
        for group in [GENERAL, INPUT, OUTPUT, SHUFFLE_READ, PUSH, SHUFFLE_WRITE] {
            add(object, group);
        }
        return;
    }
    let push_key = match naming {
        Naming::Summary => "shufflePushReadMetricsDist",
        _ => "shufflePushReadMetrics",
    };
    add(object, GENERAL);
    object.object("inputMetrics", |object| add(object, INPUT));
    object.object("outputMetrics", |object| add(object, OUTPUT));
    object.object("shuffleReadMetrics", |object| {
        add(object, SHUFFLE_READ);
        object.object(push_key, |object| add(object, PUSH));
    });
    object.object("shuffleWriteMetrics", |object| add(object, SHUFFLE_WRITE));
}
