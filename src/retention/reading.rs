//! Decides which logs have to be read for a plan to be exact, and reads them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::contents::Reader;
use super::kin::is_misnamed;
use super::naming::has_usual_name;
use super::{Entry, Inventory, Mode, Plan, Settings, Verdict, Watch};
use crate::threads::{cores, on_threads};

/// Up to this many logs are read for a lesser cause: to give a better reason, or to check on names.
pub(super) const FEW: usize = 10_000;
/// Logs from all over the directory whose end times show whether it is a copy.
const SAMPLES: usize = 16;

/// More than a small machine has cores, because a remote store keeps each of them waiting.
pub(super) fn readers() -> usize {
    cores().clamp(crate::source::REMOTE_REQUESTS, 32)
}

/// The plan, after reading whatever can change it. What is read stays in the inventory for later plans.
/// `None` if `watch` has returned false.
pub fn refine(
    inventory: &Arc<Inventory>,
    settings: &Settings,
    now: i64,
    watch: &(dyn Fn(Watch) -> bool + Sync),
) -> Option<Plan> {
    if inventory.is_listing() {
        return Some(Plan::new(inventory, settings, now));
    }
    let (mut wanted, mut ahead) = (samples(&inventory.entries), 0);
    loop {
        read(inventory, &wanted, settings, watch)?;
        let plan = Plan::new(inventory, settings, now);
        wanted = plan.unsettled();
        let Some(last) = wanted
            .iter()
            .rfind(|at| plan.horizon() >= Some(inventory.entries[**at].modified))
        else {
            match wanted.is_empty() {
                true => return Some(plan),
                false => continue,
            }
        };
        // Each log that the count pass cannot take moves it on by one, so look ever further ahead of it.
        let further =
            (last + 1..inventory.entries.len()).filter(|at| inventory.entries[*at].is_unread());
        wanted.extend(further.take(ahead));
        ahead = (ahead * 2).max(4);
    }
}

fn samples(entries: &[Entry]) -> Vec<usize> {
    let is_finished = |at: &usize| entries[*at].is_attempt() && !entries[*at].is_in_progress();
    let share = |part: usize| part * entries.len() / SAMPLES;
    (0..SAMPLES)
        .filter_map(|part| (share(part)..share(part + 1)).find(is_finished))
        .collect()
}

fn read(
    inventory: &Inventory,
    wanted: &[usize],
    settings: &Settings,
    watch: &(dyn Fn(Watch) -> bool + Sync),
) -> Option<()> {
    let (next, stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
    let work = || {
        let mut reader = Reader::default();
        while !stopped.load(Ordering::Relaxed) {
            let done = next.fetch_add(1, Ordering::Relaxed);
            let Some(entry) = wanted.get(done).map(|at| &inventory.entries[*at]) else {
                return;
            };
            if let Some(directory) = &inventory.directory(entry).node {
                entry
                    .read
                    .get_or_init(|| reader.read(directory, entry, settings.optimized));
            }
            let progress = Watch {
                listed: inventory.entries.len() as u64,
                read: done as u64 + 1,
            };
            stopped.fetch_or(!watch(progress), Ordering::Relaxed);
        }
    };
    on_threads(readers().min(wanted.len()), work);
    let kin = inventory.kin();
    let has_moved = |at: &usize| {
        let entry = &inventory.entries[*at];
        is_misnamed(entry) || (kin.has_family(*at) && !entry.is_attempt())
    };
    if wanted.iter().any(has_moved) {
        inventory.regroup();
    }
    (!stopped.into_inner()).then_some(())
}

impl Plan {
    fn horizon(&self) -> Option<i64> {
        self.passes.iter().filter_map(|pass| pass.horizon).max()
    }

    /// Whether it is as [`refine`] would leave it. If not, some logs have been taken at their names.
    pub fn is_settled(&self) -> bool {
        self.inventory.is_listing() || self.unsettled().is_empty()
    }

    /// The unread logs whose contents can change the plan, from the oldest.
    fn unsettled(&self) -> Vec<usize> {
        let (entries, kin, servers) = (
            &self.inventory.entries,
            self.inventory.kin(),
            self.settings.servers,
        );
        let is_small = entries.len() <= FEW;
        let all_unread = || (0..entries.len()).filter(|at| entries[*at].is_unread());
        let races = servers
            .models()
            .any(|(at, model)| model.mode == Mode::Restarted && self.passes[at].excess.most > 0);
        // A log that turns out not to be completed is safe from the race.
        if races && is_small {
            return all_unread().collect();
        }
        let has_victims = self.rows_of(Verdict::AtRisk).end > 0;
        if servers.models().all(|(_, model)| model.deletes_unread())
            || (!has_victims && self.horizon().is_none())
        {
            let at_cutoff = |at: &usize| {
                entries[*at].modified == self.cutoff() && servers.include(Mode::Running)
            };
            return all_unread().filter(at_cutoff).collect();
        }
        if is_small && entries.iter().any(is_misnamed) {
            return all_unread().collect();
        }
        let expired = entries.partition_point(|entry| entry.modified < self.cutoff());
        let reached = entries.partition_point(|entry| {
            Some(entry.modified) <= self.horizon().max(Some(self.cutoff()))
        });
        // Else an expired log goes whatever it holds, and only the words of its reason depend on that.
        let expired_matter = expired <= FEW
            || entries.len() as i64 > self.settings.max_num
            || servers
                .models()
                .any(|(_, model)| model.mode == Mode::Restarted && !model.deletes_unread());
        let mut is_wanted = vec![false; entries.len()];
        for at in 0..reached {
            if !is_wanted[at] && (at >= expired || expired_matter || kin.has_family(at)) {
                kin.family(at)
                    .for_each(|relative| is_wanted[relative] = true);
            }
        }
        // A name that Spark did not give could hide an attempt or a copy of any application.
        let unusual: Vec<_> = all_unread()
            .filter(|at| !has_usual_name(&entries[*at]))
            .take(FEW + 1)
            .collect();
        if unusual.len() <= FEW {
            unusual.into_iter().for_each(|at| is_wanted[at] = true);
        }
        (0..entries.len())
            .filter(|at| is_wanted[*at] && entries[*at].is_unread())
            .collect()
    }
}
