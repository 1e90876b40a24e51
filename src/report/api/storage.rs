//! `storage/rdd`.

use super::Object;
use crate::model::{Application, Rdd};

pub fn listed(app: &Application) -> impl Iterator<Item = &Rdd> {
    app.rdds
        .values()
        .rev()
        .filter(|rdd| !rdd.unpersisted && !rdd.partitions.is_empty())
}

pub fn fill(object: &mut Object, app: &Application, rdd: &Rdd) {
    let holders = rdd
        .holders
        .iter()
        .filter_map(|(id, held)| Some((app.executor(*id)?, held)));
    object
        .field("id", rdd.id)
        .field("name", app.text(rdd.name))
        .field("numPartitions", rdd.planned_partitions)
        .field("numCachedPartitions", rdd.partitions.len())
        .field("storageLevel", rdd.level.to_string())
        .field("memoryUsed", rdd.memory)
        .field("diskUsed", rdd.disk)
        .objects(
            "dataDistribution",
            holders,
            |object, (executor, (memory, disk))| {
                let (all, used) = (executor.storage, executor.storage_used_at_caching);
                object
                    .field(
                        "address",
                        app.text(executor.host_port.unwrap_or(executor.host)),
                    )
                    .field("memoryUsed", memory.total)
                    .field("memoryRemaining", all.total.saturating_sub(used.total))
                    .field("diskUsed", disk);
                if executor.storage_is_split {
                    object
                        .field("onHeapMemoryUsed", memory.on_heap)
                        .field("offHeapMemoryUsed", memory.off_heap)
                        .field(
                            "onHeapMemoryRemaining",
                            all.on_heap.saturating_sub(used.on_heap),
                        )
                        .field(
                            "offHeapMemoryRemaining",
                            all.off_heap.saturating_sub(used.off_heap),
                        );
                }
            },
        )
        .objects(
            "partitions",
            &rdd.partitions,
            |object, (index, partition)| {
                object
                    .field("blockName", format!("rdd_{}_{index}", rdd.id))
                    .field("storageLevel", partition.level(rdd.level).to_string())
                    .field("memoryUsed", partition.memory)
                    .field("diskUsed", partition.disk)
                    .field(
                        "executors",
                        partition
                            .executors
                            .iter()
                            .map(|id| app.text(*id))
                            .collect::<Vec<_>>(),
                    );
            },
        );
}
