//! What the API calls each task measure. It has three sets of names: in a stage, in a task, and in a summary.

use super::Object;
use crate::event::Metric::*;
use crate::model::Measure::{self, Metric};

#[derive(Clone, Copy)]
pub enum Names {
    Stage,
    Task,
    Summary,
}

/// A measure and its three names. An empty one leaves it out there.
type Row = (Measure, [&'static str; 3]);

const fn same(measure: Measure, name: &'static str) -> Row {
    (measure, [name; 3])
}

const fn nested(measure: Measure, in_stage: &'static str, name: &'static str) -> Row {
    (measure, [in_stage, name, name])
}

const GENERAL: &[Row] = &[
    (Measure::Duration, ["", "", "duration"]),
    same(Metric(DeserializeTime), "executorDeserializeTime"),
    same(Metric(DeserializeCpuTime), "executorDeserializeCpuTime"),
    same(Metric(RunTime), "executorRunTime"),
    same(Metric(CpuTime), "executorCpuTime"),
    same(Metric(ResultSize), "resultSize"),
    same(Metric(GcTime), "jvmGcTime"),
    same(Metric(ResultSerializationTime), "resultSerializationTime"),
    (Measure::GettingResultTime, ["", "", "gettingResultTime"]),
    (Measure::SchedulerDelay, ["", "", "schedulerDelay"]),
    same(Metric(MemorySpilled), "memoryBytesSpilled"),
    same(Metric(DiskSpilled), "diskBytesSpilled"),
    same(Metric(PeakMemory), "peakExecutionMemory"),
];
const INPUT: &[Row] = &[
    nested(Metric(InputBytes), "inputBytes", "bytesRead"),
    nested(Metric(InputRecords), "inputRecords", "recordsRead"),
];
const OUTPUT: &[Row] = &[
    nested(Metric(OutputBytes), "outputBytes", "bytesWritten"),
    nested(Metric(OutputRecords), "outputRecords", "recordsWritten"),
];
const SHUFFLE_READ: &[Row] = &[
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
    (
        Metric(LocalBytes),
        ["shuffleLocalBytesRead", "localBytesRead", ""],
    ),
    (Measure::ShuffleRead, ["shuffleReadBytes", "", "readBytes"]),
    (
        Metric(ShuffleReadRecords),
        ["shuffleReadRecords", "recordsRead", "readRecords"],
    ),
    (Measure::ShuffleBlocks, ["", "", "totalBlocksFetched"]),
    nested(
        Metric(RemoteRequestsTime),
        "shuffleRemoteReqsDuration",
        "remoteReqsDuration",
    ),
];
const PUSH: &[Row] = &[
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
const SHUFFLE_WRITE: &[Row] = &[
    (
        Metric(ShuffleWriteBytes),
        ["shuffleWriteBytes", "bytesWritten", "writeBytes"],
    ),
    nested(Metric(ShuffleWriteTime), "shuffleWriteTime", "writeTime"),
    (
        Metric(ShuffleWriteRecords),
        ["shuffleWriteRecords", "recordsWritten", "writeRecords"],
    ),
];

pub fn fill<T: serde::Serialize>(
    object: &mut Object,
    names: Names,
    mut value: impl FnMut(Measure) -> T,
) {
    let mut fields = |object: &mut Object, rows: &[Row]| {
        for (measure, name) in rows
            .iter()
            .map(|(measure, all)| (*measure, all[names as usize]))
            .filter(|(_, name)| !name.is_empty())
        {
            object.field(name, value(measure));
        }
    };
    let push_key = match names {
        Names::Stage => {
            return [GENERAL, INPUT, OUTPUT, SHUFFLE_READ, PUSH, SHUFFLE_WRITE]
                .into_iter()
                .for_each(|rows| fields(object, rows));
        }
        Names::Task => "shufflePushReadMetrics",
        Names::Summary => "shufflePushReadMetricsDist",
    };
    fields(object, GENERAL);
    object.object("inputMetrics", |object| fields(object, INPUT));
    object.object("outputMetrics", |object| fields(object, OUTPUT));
    object.object("shuffleReadMetrics", |object| {
        fields(object, SHUFFLE_READ);
        object.object(push_key, |object| fields(object, PUSH));
    });
    object.object("shuffleWriteMetrics", |object| {
        fields(object, SHUFFLE_WRITE)
    });
}
