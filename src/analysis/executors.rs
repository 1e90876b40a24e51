//! How an executor ended, read from the free text of its removal, and what it was given.

use std::fmt;

use crate::event::DRIVER;
use crate::model::{Application, Executor};
use crate::units::{self, MIB};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ending {
    OutOfHeap,
    OverMemoryLimit,
    /// Exit code 137.
    Killed,
    /// Exit code 143.
    Terminated,
    Exited(i64),
    Heartbeat,
    Disconnected,
    BadNode,
    Preempted,
    Decommissioned,
    Deleted,
    /// By the driver, or by scaling down.
    Released,
    Unknown,
}

/// How the cluster managers word each ending, in lower case.
const OVER_MEMORY_LIMIT: &[&str] = &["for exceeding", "oomkilled", "memory limit"];
const PREEMPTED: &[&str] = &["preempt", "spot instance"];
const RELEASED: &[&str] = &[
    "killed by driver",
    "scale down",
    "autoscal",
    "idle",
    "requested by driver",
];
const DELETED: &[&str] = &["deleted by a user or the framework", "evicted"];
const BAD_NODE: &[&str] = &["bad node", "worker lost"];
const DISCONNECTED: &[&str] = &[
    "disassociated",
    "process lost",
    "slave lost",
    "container marked as failed",
];

impl Ending {
    /// `None` for an executor that has not been removed.
    pub fn of(app: &Application, executor: &Executor) -> Option<Self> {
        executor.removed?;
        Some(Self::from_reason(removal_reason(app, executor)))
    }

    /// A reason may fit several endings, so they are tried from the most telling to the least.
    pub fn from_reason(reason: &str) -> Self {
        let reason = without_names(&reason.to_lowercase());
        let says = |fragments: &[&str]| fragments.iter().any(|fragment| reason.contains(fragment));
        match exit_code(&reason) {
            _ if says(OVER_MEMORY_LIMIT) => Self::OverMemoryLimit,
            Some(52) => Self::OutOfHeap,
            _ if says(&["outofmemoryerror"]) => Self::OutOfHeap,
            _ if says(PREEMPTED) => Self::Preempted,
            _ if says(RELEASED) => Self::Released,
            _ if says(&["decommission"]) => Self::Decommissioned,
            _ if says(&["heartbeat timed out"]) => Self::Heartbeat,
            Some(137) => Self::Killed,
            Some(143) => Self::Terminated,
            _ if says(DELETED) => Self::Deleted,
            Some(-100) => Self::BadNode,
            Some(code) => Self::Exited(code),
            None if says(BAD_NODE) => Self::BadNode,
            None if says(DISCONNECTED) => Self::Disconnected,
            None => Self::Unknown,
        }
    }

    /// Whether the executor is known to have ended without Spark asking it to.
    pub fn is_abnormal(self) -> bool {
        !matches!(
            self,
            Self::Decommissioned | Self::Released | Self::Exited(0) | Self::Unknown
        )
    }
}

/// Follows the words "Executor 7".
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = match self {
            Self::Exited(code) => return write!(out, "{} (exit {code})", exit_meaning(*code)),
            Self::OutOfHeap => "ran out of heap memory (exit 52)",
            Self::OverMemoryLimit => "was killed for passing its container's memory limit",
            Self::Killed => "was killed by SIGKILL (exit 137)",
            Self::Terminated => "was told to stop by SIGTERM (exit 143)",
            Self::Heartbeat => "stopped sending heartbeats",
            Self::Disconnected => "lost its connection to the driver",
            Self::BadNode => "was lost with its node",
            Self::Preempted => "was preempted",
            Self::Decommissioned => "was decommissioned",
            Self::Deleted => "had its pod deleted",
            Self::Released => "was removed by the driver",
            Self::Unknown => "was removed",
        };
        out.write_str(words)
    }
}

fn exit_meaning(code: i64) -> &'static str {
    match code {
        0 => "ended normally",
        50 | 51 => "died of an uncaught exception",
        53 => "could not create a local directory",
        54 | 55 => "could not use its external block store",
        56 => "could not send heartbeats to the driver",
        57 => "was ended by the task reaper",
        58 => "could not register its block manager again",
        134 | 139 => "crashed in native code",
        _ => "failed",
    }
}

/// Drops the names of hosts and pods. People choose those, so they may hold any telling word.
fn without_names(reason: &str) -> String {
    let mut kept = Vec::new();
    let mut previous = "";
    for word in reason.split_whitespace() {
        let is_dashed_name = word.contains('-') && word.starts_with(char::is_alphabetic);
        if previous != "host:" && !is_dashed_name {
            kept.push(word);
        }
        previous = word;
    }
    kept.join(" ")
}

fn exit_code(reason: &str) -> Option<i64> {
    let markers = ["exited with code", "exit code", "exit status", "exitcode"];
    markers.into_iter().find_map(|marker| {
        let (_, rest) = reason.split_once(marker)?;
        let rest = rest.trim_start_matches([' ', ':', '=']);
        let rest = rest.trim_start_matches("is ");
        let mut numbers = rest.split(|c: char| c != '-' && !c.is_ascii_digit());
        numbers.next()?.parse().ok()
    })
}

/// The cluster manager's own words, or nothing.
pub fn removal_reason<'a>(app: &'a Application, executor: &Executor) -> &'a str {
    let reason = executor.removed_reason;
    reason.map_or("", |reason| app.text(reason))
}

/// Whether the executor has been removed without Spark asking for it.
pub fn ended_abnormally(app: &Application, executor: &Executor) -> bool {
    Ending::of(app, executor).is_some_and(Ending::is_abnormal)
}

/// A vendor's feature that lets executors run clean-up code as they exit. Only its settings reach
/// the log.
pub struct ShutdownCleaner<'a> {
    timeout: Option<&'a str>,
}

impl<'a> ShutdownCleaner<'a> {
    /// `None` unless it is turned on.
    pub fn of(app: &'a Application) -> Option<Self> {
        let enabled = app.setting("spark.executor.execute.shutdown.cleaner")?;
        let timeout = app.setting("spark.executor.execute.shutdown.cleaner.max.timeout");
        enabled
            .eq_ignore_ascii_case("true")
            .then_some(Self { timeout })
    }
}

impl fmt::Display for ShutdownCleaner<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let timeout = self.timeout.unwrap_or("not set");
        write!(out, "shutdown cleaner on, timeout {timeout}")
    }
}

/// The heap that the executor was given, in bytes.
pub fn heap_size(app: &Application, executor: &Executor) -> Option<i64> {
    let from_setting = |key| units::spark_size(app.setting(key).unwrap_or("1g"), MIB);
    if app.text(executor.id) == DRIVER {
        return from_setting("spark.driver.memory");
    }
    let profile = app.resource_profiles.get(&executor.resource_profile);
    match profile.and_then(|profile| profile.executor.get("memory")) {
        Some(memory) => Some((memory.amount as i64).saturating_mul(MIB)),
        None => from_setting("spark.executor.memory"),
    }
}

#[cfg(test)]
mod tests {
    use super::Ending::{self, *};

    #[test]
    fn each_cluster_managers_wording_is_read() {
        for (reason, ending) in [
            ("Command exited with code 137", Killed),
            ("Command exited with code 52", OutOfHeap),
            (
                "Container killed by YARN for exceeding physical memory limits. 9 GB of 9 GB used.",
                OverMemoryLimit,
            ),
            (
                "Container from a bad node: c_1 on host: h. Exit status: 143. Diagnostics: killed",
                Terminated,
            ),
            (
                "Container marked as failed: c_1 on host: h. Exit status: -100. \
                 Diagnostics: Container released on a *lost* node",
                BadNode,
            ),
            (
                "The executor with id 3 exited with exit code 137\
                 (SIGKILL, possible container OOM).\n \
                 termination reason: OOMKilled",
                OverMemoryLimit,
            ),
            ("Container c_1 on host: h was preempted.", Preempted),
            ("Executor heartbeat timed out after 130000 ms", Heartbeat),
            ("Executor killed by driver.", Released),
            (
                "Executor decommission: worker decommissioned",
                Decommissioned,
            ),
            (
                "Remote RPC client disassociated. \
                 Likely due to containers exceeding thresholds, or network issues.",
                Disconnected,
            ),
            ("something new", Unknown),
            (
                "Container from a bad node: c_1 on host: autoscale0. Exit status: 137.",
                Killed,
            ),
            (
                "The pod idle-preempt-exec-1 exited with exit code 1",
                Exited(1),
            ),
        ] {
            assert_eq!(Ending::from_reason(reason), ending, "{reason}");
        }
    }
}
