//! The lives of executors, their exclusions and their memory samples.

use super::Fold;
use crate::event::{
    BlockManagerAdded, DRIVER, Exclusion, ExecutorAdded, ExecutorRemoved, StagePeaks,
};
use crate::model::{Executor, Memory, Sym};

impl Fold {
    pub(super) fn live_executor(&mut self, id: Sym) -> Option<&mut Executor> {
        let place = *self.app.executor_places.get(&id)?;
        Some(&mut self.app.executors[place as usize]).filter(|executor| executor.removed.is_none())
    }

    /// The live executor of that id. An id that comes back after its removal begins a new life.
    fn announce_executor(&mut self, id: &str, time: i64) -> &mut Executor {
        let id = self.app.strings.intern(id);
        if self.live_executor(id).is_none() {
            if let Some(earlier) = self
                .app
                .executor_places
                .insert(id, self.app.executors.len() as u32)
            {
                self.app.executors[earlier as usize].replaced = true;
            }
            self.app.executors.push(Executor {
                id,
                added: time.max(-1),
                line: self.line,
                ..Executor::default()
            });
        }
        &mut self.app.executors[self.app.executor_places[&id] as usize]
    }

    pub(super) fn add_executor(&mut self, ExecutorAdded { time, id, info }: ExecutorAdded) {
        let profile = self.app.resource_profiles.get(&info.resource_profile);
        let from_profile = profile
            .and_then(|profile| profile.task.get("cpus"))
            .map(|cpus| cpus.amount as i64);
        let cpus_per_task = from_profile
            .or_else(|| self.app.setting("spark.task.cpus")?.parse().ok())
            .unwrap_or(1);
        let host = self.app.strings.intern(&info.host);
        let (logs, attributes) = (self.masked(info.logs), self.masked(info.attributes));
        let executor = self.announce_executor(&id, time);
        (executor.host, executor.cores) = (host, info.cores.into());
        executor.slots = executor.cores / cpus_per_task.max(1);
        (executor.logs, executor.attributes) = (logs, attributes);
        (executor.resources, executor.resource_profile) = (info.resources, info.resource_profile);
    }

    pub(super) fn add_block_manager(&mut self, manager: &BlockManagerAdded) {
        let host = self.app.strings.intern(&manager.id.host);
        let host_port = self
            .app
            .strings
            .intern(&format!("{}:{}", manager.id.host, manager.id.port));
        let executor = self.announce_executor(&manager.id.executor, manager.time.unwrap_or(-1));
        if executor.host == Sym::default() {
            executor.host = host;
        }
        (executor.host_port, executor.storage.total) = (Some(host_port), manager.memory);
        if let Some(on_heap) = manager.on_heap {
            executor.storage = Memory {
                total: manager.memory,
                on_heap,
                off_heap: manager.off_heap.unwrap_or(0),
            };
            executor.storage_used = Memory {
                total: executor.storage_used.total,
                ..Memory::default()
            };
            executor.storage_is_split = true;
        }
    }

    pub(super) fn remove_executor(&mut self, removed: &ExecutorRemoved) {
        let (id, line) = (self.app.strings.intern(&removed.id), self.line);
        let reason = self.app.strings.intern_some(removed.reason.as_deref());
        let Some(executor) = self.live_executor(id) else {
            return;
        };
        (executor.removed, executor.removed_reason, executor.line) =
            (Some(removed.time.max(-1)), reason, line);
        self.drop_blocks_of(id);
        if self
            .earliest_live_stage()
            .is_some_and(|submitted| submitted < removed.time)
        {
            self.lingering_executors
                .insert(self.app.executor_places[&id]);
        }
    }

    fn earliest_live_stage(&self) -> Option<i64> {
        self.stages
            .values()
            .filter(|live| !live.stage.inferred)
            .map(|live| live.stage.submitted.unwrap_or(0))
            .min()
    }

    /// Lets go of removed executors that no live stage can have run on.
    pub(super) fn forget_removed_executors(&mut self) {
        if !self.lingering_executors.is_empty() {
            let earliest = self.earliest_live_stage().unwrap_or(i64::MAX);
            self.lingering_executors
                .retain(|place| self.app.executors[*place as usize].removed > Some(earliest));
        }
    }

    pub(super) fn sample(&mut self, executor: &str, sample: &StagePeaks) {
        let id = self.app.strings.intern(executor);
        if let Some(place) = self.app.executor_places.get(&id) {
            let executor = &mut self.app.executors[*place as usize];
            if executor.removed.is_none() || self.lingering_executors.contains(place) {
                sample.peaks.raise(&mut executor.peaks);
            }
        }
        if let Some(live) = self.stages.get_mut(&(sample.stage, sample.attempt)) {
            sample.peaks.raise(&mut live.stage.peaks);
        }
    }

    pub(super) fn exclude(&mut self, exclusion: &Exclusion, excluded: bool) {
        let strings = &mut self.app.strings;
        let (host, driver) = (
            strings.intern_some(exclusion.host_id.as_deref()),
            strings.intern(DRIVER),
        );
        let ids: Vec<Sym> = match strings.intern_some(exclusion.executor_id.as_deref()) {
            Some(id) => vec![id],
            None => {
                let live = self
                    .app
                    .executors
                    .iter()
                    .filter(|executor| executor.removed.is_none());
                live.filter(|executor| Some(executor.host) == host && executor.id != driver)
                    .map(|executor| executor.id)
                    .collect()
            }
        };
        for id in ids {
            let stage = exclusion
                .stage_id
                .and_then(|stage| self.stages.get_mut(&(stage, exclusion.stage_attempt_id)));
            if let Some(live) = stage.filter(|live| !live.stage.excluded_executors.contains(&id)) {
                live.stage.excluded_executors.push(id);
            }
            if let Some(executor) = self.live_executor(id) {
                executor.ever_excluded |= excluded;
                match exclusion.stage_id {
                    Some(stage) => drop(executor.excluded_in_stages.insert(stage)),
                    None => executor.excluded = excluded,
                }
            }
        }
    }
}
