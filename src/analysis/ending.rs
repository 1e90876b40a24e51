//! How an executor ended, read from the free text of its removal.

use crate::model::{Application, Executor};

const CLEANER: &str = "spark.executor.execute.shutdown.cleaner";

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

fn exit_code(reason: &str) -> Option<i64> {
    ["exited with code", "exit code", "exit status", "exitcode"]
        .into_iter()
        .find_map(|mark| {
            let rest = reason
                .split_once(mark)?
                .1
                .trim_start_matches([' ', ':', '='])
                .trim_start_matches("is ");
            rest[..rest
                .find(|c: char| c != '-' && !c.is_ascii_digit())
                .unwrap_or(rest.len())]
                .parse()
                .ok()
        })
}

impl Ending {
    pub fn of(reason: &str) -> Self {
        // The names of hosts and pods are chosen by people, and may hold any of the words below.
        let (lower, mut before) = (reason.to_lowercase(), "");
        let words = lower.split_whitespace().filter(|word| {
            let is_dashed = word.contains('-') && word.starts_with(char::is_alphabetic);
            std::mem::replace(&mut before, word) != "host:" && !is_dashed
        });
        let reason = words.collect::<Vec<_>>().join(" ");
        let says = |fragments: &[&str]| fragments.iter().any(|fragment| reason.contains(fragment));
        match exit_code(&reason) {
            _ if says(&["for exceeding", "oomkilled", "memory limit"]) => Self::OverMemoryLimit,
            Some(52) => Self::OutOfHeap,
            _ if says(&["outofmemoryerror"]) => Self::OutOfHeap,
            _ if says(&["preempt", "spot instance"]) => Self::Preempted,
            _ if says(&[
                "killed by driver",
                "scale down",
                "autoscal",
                "idle",
                "requested by driver",
            ]) =>
            {
                Self::Released
            }
            _ if says(&["decommission"]) => Self::Decommissioned,
            _ if says(&["heartbeat timed out"]) => Self::Heartbeat,
            Some(137) => Self::Killed,
            Some(143) => Self::Terminated,
            _ if says(&["deleted by a user or the framework", "evicted"]) => Self::Deleted,
            Some(-100) => Self::BadNode,
            Some(code) => Self::Exited(code),
            None if says(&["bad node", "worker lost"]) => Self::BadNode,
            None if says(&[
                "disassociated",
                "process lost",
                "slave lost",
                "container marked as failed",
            ]) =>
            {
                Self::Disconnected
            }
            None => Self::Unknown,
        }
    }

    /// Nobody meant it to end.
    pub fn is_abnormal(self) -> bool {
        !matches!(
            self,
            Self::Decommissioned | Self::Released | Self::Exited(0) | Self::Unknown
        )
    }

    /// Follows the words "Executor 7".
    pub fn words(self) -> String {
        let exit = |code, what| format!("{what} (exit {code})");
        match self {
            Self::OutOfHeap => exit(52, "ran out of heap memory"),
            Self::OverMemoryLimit => "was killed for passing its container's memory limit".into(),
            Self::Killed => exit(137, "was killed by SIGKILL"),
            Self::Terminated => exit(143, "was told to stop by SIGTERM"),
            Self::Exited(0) => exit(0, "ended normally"),
            Self::Exited(code @ (50 | 51)) => exit(code, "died of an uncaught exception"),
            Self::Exited(53) => exit(53, "could not create a local directory"),
            Self::Exited(code @ (54 | 55)) => exit(code, "could not use its external block store"),
            Self::Exited(56) => exit(56, "could not send heartbeats to the driver"),
            Self::Exited(57) => exit(57, "was ended by the task reaper"),
            Self::Exited(58) => exit(58, "could not register its block manager again"),
            Self::Exited(code @ (134 | 139)) => exit(code, "crashed in native code"),
            Self::Exited(code) => exit(code, "failed"),
            Self::Heartbeat => "stopped sending heartbeats".into(),
            Self::Disconnected => "lost its connection to the driver".into(),
            Self::BadNode => "was lost with its node".into(),
            Self::Preempted => "was preempted".into(),
            Self::Decommissioned => "was decommissioned".into(),
            Self::Deleted => "had its pod deleted".into(),
            Self::Released => "was removed by the driver".into(),
            Self::Unknown => "was removed".into(),
        }
    }
}

impl Application {
    pub fn ending(&self, executor: &Executor) -> Option<Ending> {
        executor.removed.map(|_| {
            Ending::of(
                executor
                    .removed_reason
                    .map_or("", |reason| self.text(reason)),
            )
        })
    }

    /// A vendor's setting that lets executors run clean-up code as they exit. Only the setting reaches the log.
    pub fn shutdown_cleaner(&self) -> Option<String> {
        self.setting(CLEANER)
            .filter(|on| on.eq_ignore_ascii_case("true"))
            .map(|_| {
                let timeout = self
                    .setting(&format!("{CLEANER}.max.timeout"))
                    .unwrap_or("not set");
                format!("shutdown cleaner on, timeout {timeout}")
            })
    }

    /// The heap that the executor was given, in bytes.
    pub fn heap_size(&self, executor: &Executor) -> Option<i64> {
        let is_driver = self.text(executor.id) == crate::event::DRIVER;
        let profile = self
            .resource_profiles
            .get(&executor.resource_profile)
            .filter(|_| !is_driver);
        let from_profile = profile
            .and_then(|profile| profile.executor.get("memory"))
            .map(|memory| (memory.amount as i64).saturating_mul(crate::units::MIB));
        let setting = || {
            self.setting(if is_driver {
                "spark.driver.memory"
            } else {
                "spark.executor.memory"
            })
        };
        from_profile
            .or_else(|| crate::units::spark_size(setting().unwrap_or("1g"), crate::units::MIB))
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
                "Container marked as failed: c_1 on host: h. Exit status: -100. Diagnostics: Container released on a *lost* node",
                BadNode,
            ),
            (
                "The executor with id 3 exited with exit code 137(SIGKILL, possible container OOM).\n termination reason: OOMKilled",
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
                "Remote RPC client disassociated. Likely due to containers exceeding thresholds, or network issues.",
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
            assert_eq!(Ending::of(reason), ending, "{reason}");
        }
    }
}
