//! Accounts for cached partitions and broadcasts, on their RDDs and their executors.

use super::Fold;
use crate::event::{Block, RddInfo};
use crate::model::{Rdd, Sym};

fn add(bytes: &mut i64, delta: i64) {
    *bytes = bytes.saturating_add(delta).max(0);
}

/// The RDD and partition of a block called `rdd_10_1`.
fn partition_of(block: &str) -> Option<(i32, i32)> {
    let (rdd, partition) = block.strip_prefix("rdd_")?.split_once('_')?;
    Some((rdd.parse().ok()?, partition.parse().ok()?))
}

impl Fold {
    pub(super) fn announce_rdd(&mut self, info: &RddInfo) {
        if self
            .app
            .rdds
            .get(&info.id)
            .is_none_or(|rdd| rdd.unpersisted)
        {
            let (name, planned_partitions) =
                (self.app.strings.intern(&info.name), info.partitions.into());
            self.app.rdds.insert(
                info.id,
                Rdd {
                    id: info.id,
                    name,
                    level: info.level,
                    planned_partitions,
                    ..Rdd::default()
                },
            );
        }
    }

    pub(super) fn update_block(&mut self, block: &Block) {
        let partition = partition_of(&block.id);
        if partition.is_none() && !block.id.starts_with("broadcast_") {
            return;
        }
        // A block that leaves a tier is logged with its old size there.
        let signed = |bytes: i64, stored: bool| {
            if stored {
                bytes
            } else {
                bytes.saturating_neg()
            }
        };
        let (memory, disk) = (
            signed(block.memory, block.level.memory),
            signed(block.disk, block.level.disk),
        );
        let id = self.app.strings.intern(&block.manager.executor);
        if let Some(executor) = self.live_executor(id) {
            executor.storage_used.add(memory, block.level.off_heap);
            add(&mut executor.disk_used, disk);
        }
        let Some((rdd_id, index)) = partition else {
            return;
        };
        let Some(rdd) = self
            .app
            .rdds
            .get_mut(&rdd_id)
            .filter(|rdd| !rdd.unpersisted)
        else {
            return;
        };
        let partition = rdd.partitions.entry(index).or_default();
        let blocks = match (block.level.is_stored(), partition.executors.contains(&id)) {
            (true, true) => 0,
            (true, false) => {
                partition.executors.push(id);
                1
            }
            (false, _) => {
                partition.executors.retain(|holder| *holder != id);
                -1
            }
        };
        add(&mut partition.memory, memory);
        add(&mut partition.disk, disk);
        if partition.executors.is_empty() {
            rdd.partitions.remove(&index);
        }
        add(&mut rdd.memory, memory);
        add(&mut rdd.disk, disk);
        let executor = self
            .app
            .executor_places
            .get(&id)
            .map(|place| &mut self.app.executors[*place as usize]);
        let Some(executor) = executor.filter(|executor| executor.removed.is_none()) else {
            return;
        };
        executor.cached_blocks += blocks;
        executor.storage_used_at_caching = executor.storage_used;
        if executor.cached_blocks > 0 {
            let (held_memory, held_disk) = rdd.holders.entry(id).or_default();
            held_memory.add(memory, block.level.off_heap);
            add(held_disk, disk);
        } else {
            rdd.holders.remove(&id);
        }
    }

    pub(super) fn unpersist(&mut self, id: i32) {
        let Some(mut rdd) = self.app.rdds.remove(&id) else {
            return;
        };
        if !std::mem::replace(&mut rdd.unpersisted, true) {
            for holder in rdd
                .partitions
                .values()
                .flat_map(|partition| &partition.executors)
            {
                self.live_executor(*holder)
                    .into_iter()
                    .for_each(|executor| executor.cached_blocks -= 1);
            }
            for (holder, (memory, disk)) in &rdd.holders {
                if let Some(executor) = self.live_executor(*holder) {
                    let used = &mut executor.storage_used;
                    add(&mut used.total, -memory.total);
                    match rdd.level.off_heap {
                        true => add(&mut used.off_heap, -memory.off_heap),
                        false => add(&mut used.on_heap, -memory.on_heap),
                    }
                    add(&mut executor.disk_used, -disk);
                }
            }
        }
        self.app.rdds.insert(id, rdd);
    }

    /// Takes a removed executor's share from each partition that it held.
    pub(super) fn drop_blocks_of(&mut self, executor: Sym) {
        for rdd in self.app.rdds.values_mut().filter(|rdd| !rdd.unpersisted) {
            rdd.holders.remove(&executor);
            rdd.partitions.retain(|_, partition| {
                if partition.executors.contains(&executor) {
                    let copies = partition.executors.len() as i64;
                    for (whole, part) in [
                        (&mut rdd.memory, &mut partition.memory),
                        (&mut rdd.disk, &mut partition.disk),
                    ] {
                        add(whole, -(*part / copies));
                        *part -= *part / copies;
                    }
                    partition.executors.retain(|holder| *holder != executor);
                }
                !partition.executors.is_empty()
            });
        }
    }
}
