//! How each query, job and stage changed: in time, in its plan, and in its data.

use super::change::{Change, Kind};
use crate::analysis::matching::{self, Pair, Work, WorkId};
use crate::diagnose::prose::{Prose, bytes, count, duration, prose};
use crate::event::Metric;
use crate::ingest::Snapshot;
use crate::text;
use crate::units::{MIB, SECOND};

/// Smaller changes are noise: in time, in data, and as a share of what there was.
const LEAST_TIME: i64 = SECOND / 2;
const LEAST_BYTES: i64 = MIB;
const LEAST_SHARE: f64 = 0.1;

/// The amounts of data that are compared, each with its name.
const AMOUNTS: [(Kind, &str, Metric); 4] = [
    (Kind::Data, "input", Metric::InputBytes),
    (Kind::Data, "shuffle", Metric::ShuffleWriteBytes),
    (Kind::Data, "output", Metric::OutputBytes),
    (Kind::Spill, "spill", Metric::DiskSpilled),
];

pub fn changes(before: &Snapshot, after: &Snapshot) -> Vec<Change> {
    let mut changes = Vec::new();
    let actions = matching::actions(&before.app, &after.app);
    for pair in &actions {
        changes.extend(time_change(Kind::Time, pair));
        if let (Some(earlier), Some(later)) = (&pair.before, &pair.after) {
            changes.extend(plan_change(earlier, later));
            changes.extend(data_changes(earlier, later));
        }
    }
    changes.extend(change_outside_jobs(before, after, &actions));
    for pair in matching::stages(&before.app, &after.app) {
        changes.extend(time_change(Kind::Stage, &pair));
    }
    changes
}

fn is_notable(before: i64, after: i64, least: i64) -> bool {
    let difference = before.abs_diff(after);
    difference >= least as u64 && difference as f64 >= before.min(after) as f64 * LEAST_SHARE
}

fn label(work: &Work) -> String {
    let description = |width| text::fit(&work.description, width);
    match work.id {
        WorkId::Query(id) => format!("query {id} {}", description(60)),
        WorkId::Job(id) => format!("job {id} {}", description(60)),
        WorkId::Stage(id) => format!("stage {id} {}", description(70)),
    }
}

fn time_of(work: &Option<Work>) -> i64 {
    work.as_ref().map_or(0, |work| work.time)
}

fn describe_time(work: &Work) -> Prose {
    match work.occurrences {
        1 => duration(work.time),
        runs => prose!("{} in {} runs", duration(work.time), count(runs)),
    }
}

fn time_change(kind: Kind, Pair { before, after }: &Pair) -> Option<Change> {
    if !is_notable(time_of(before), time_of(after), LEAST_TIME) {
        return None;
    }
    Some(Change {
        kind,
        subject: label(after.as_ref().or(before.as_ref())?),
        before: before.as_ref().map(describe_time),
        after: after.as_ref().map(describe_time),
        time: Some(time_of(after) - time_of(before)),
    })
}

fn change_outside_jobs(before: &Snapshot, after: &Snapshot, actions: &[Pair]) -> Option<Change> {
    // Work that is missing from a log would pass for time outside any work.
    let is_whole = |run: &Snapshot| !run.log.is_compacted() && !run.is_damaged();
    if !is_whole(before) || !is_whole(after) {
        return None;
    }
    let outside = |run: &Snapshot, inside: i64| (run.app.duration().unwrap_or(0) - inside).max(0);
    let old = outside(before, actions.iter().map(|it| time_of(&it.before)).sum());
    let new = outside(after, actions.iter().map(|it| time_of(&it.after)).sum());
    is_notable(old, new, LEAST_TIME).then(|| Change {
        kind: Kind::Time,
        subject: "time outside jobs (start-up, the driver's own work)".into(),
        before: Some(duration(old)),
        after: Some(duration(new)),
        time: Some(new - old),
    })
}

fn plan_change(before: &Work, after: &Work) -> Option<Change> {
    let removed = extra_operators(before, after);
    let added = extra_operators(after, before);
    let mut change = Change::between(Kind::Plan, &label(after), removed, added)?;
    change.time = Some(after.time - before.time);
    Some(change)
}

/// The names of the operators of which `own` has more than `other`, joins first.
fn extra_operators(own: &Work, other: &Work) -> Option<String> {
    let mut names = Vec::new();
    for (&name, &count) in &own.operators {
        if count > other.operators.get(name).copied().unwrap_or(0) {
            names.push(name);
        }
    }
    names.sort_by_key(|name| !name.contains("Join"));
    (!names.is_empty()).then(|| names.join(", "))
}

fn data_changes(before: &Work, after: &Work) -> Vec<Change> {
    let mut changes = Vec::new();
    for (kind, name, metric) in AMOUNTS {
        let old = before.totals[metric];
        let new = after.totals[metric];
        if is_notable(old, new, LEAST_BYTES) {
            changes.push(Change {
                kind,
                subject: format!("{name} of {}", label(after)),
                before: Some(bytes(old)),
                after: Some(bytes(new)),
                time: None,
            });
        }
    }
    changes
}
