//! `executors` and `allexecutors`.

use super::{Object, date, peaks};
use crate::event::{DRIVER, Metric};
use crate::model::{Application, Executor};

/// The block manager that stands for fallback storage during decommissioning.
const FALLBACK: &str = "fallback";

pub fn listed(app: &Application, with_removed: bool) -> Vec<&Executor> {
    let current = app
        .executors
        .iter()
        .filter(|executor| !executor.replaced && app.text(executor.id) != FALLBACK);
    let mut listed: Vec<_> = current
        .filter(|executor| with_removed || executor.removed.is_none())
        .collect();
    listed.sort_by_key(|executor| app.text(executor.id));
    listed
}

pub fn fill(object: &mut Object, app: &Application, executor: &Executor) {
    let (text, totals) = (|symbol| app.text(symbol), &executor.totals);
    // For the driver the server gives the application's duration, and the JVM's sampled GC time.
    let is_driver = text(executor.id) == DRIVER;
    let duration = app
        .duration()
        .filter(|_| is_driver)
        .unwrap_or(executor.task_time);
    let sampled_gc = executor
        .peaks
        .as_ref()
        .filter(|_| is_driver)
        .map(|peaks| peaks.get("TotalGCTime"));
    object
        .field("id", text(executor.id))
        .field(
            "hostPort",
            text(executor.host_port.unwrap_or(executor.host)),
        )
        .field("isActive", executor.removed.is_none())
        .field("rddBlocks", executor.cached_blocks)
        .field("memoryUsed", executor.storage_used.total)
        .field("diskUsed", executor.disk_used)
        .field("totalCores", executor.cores)
        .field("maxTasks", executor.slots)
        .field("activeTasks", executor.tasks.active)
        .field("failedTasks", executor.tasks.failed)
        .field("completedTasks", executor.tasks.succeeded)
        .field("totalTasks", executor.started_tasks)
        .field("totalDuration", duration)
        .field("totalGCTime", sampled_gc.unwrap_or(totals[Metric::GcTime]))
        .field("totalInputBytes", totals[Metric::InputBytes])
        .field("totalShuffleRead", totals.shuffle_read())
        .field("totalShuffleWrite", totals[Metric::ShuffleWriteBytes])
        .field("isBlacklisted", executor.excluded)
        .field("maxMemory", executor.storage.total)
        .field("addTime", date(executor.added))
        .some("removeTime", executor.removed.map(date))
        .some("removeReason", executor.removed_reason.map(text))
        .field("executorLogs", &executor.logs);
    if executor.storage_is_split {
        object.object("memoryMetrics", |memory| {
            memory
                .field("usedOnHeapStorageMemory", executor.storage_used.on_heap)
                .field("usedOffHeapStorageMemory", executor.storage_used.off_heap)
                .field("totalOnHeapStorageMemory", executor.storage.on_heap)
                .field("totalOffHeapStorageMemory", executor.storage.off_heap);
        });
    }
    object.field("blacklistedInStages", &executor.excluded_in_stages);
    peaks(object, "peakMemoryMetrics", executor.peaks.as_deref());
    object
        .field("attributes", &executor.attributes)
        .field("resources", &executor.resources)
        .field("resourceProfileId", executor.resource_profile)
        .field("isExcluded", executor.excluded)
        .field("excludedInStages", &executor.excluded_in_stages);
}
