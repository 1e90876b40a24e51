//! Versions, settings and resources that differ, without those that differ in every run.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Kind};
use crate::analysis::cores;
use crate::model::Application;

/// Keys that name a run rather than configure it: by their last word, or by a part.
const NOISY_ENDINGS: &[&str] = &[
    "id",
    "ids",
    "port",
    "host",
    "hosts",
    "address",
    "ip",
    "dns",
    "uri",
    "bases",
    "starttime",
    "submittime",
    "outputdir",
    "podnameprefix",
    "bindaddress",
    "appuiaddress",
];
const NOISY_PARTS: &[&str] = &[
    "clusterUsageTags",
    "AmIpFilter",
    "spark.yarn.cache",
    "spark.yarn.app.",
    "spark.app.initial",
    "spark.app.attempt",
    "pod.name",
    "spark.repl.",
    "spark.ui.proxy",
    "spark.yarn.tags",
    ".annotation.",
    ".label.",
];

/// A name that ends in this many hexadecimal digits and dashes is taken for a random one.
const RANDOM_LENGTH: usize = 30;

pub fn changes(before: &Application, after: &Application) -> Vec<Change> {
    let mut changes = version_changes(before, after);
    changes.extend(setting_changes(before, after));
    changes.extend(Change::between(
        Kind::Resources,
        "most cores held",
        Some(cores::held(before).peak()),
        Some(cores::held(after).peak()),
    ));
    changes
}

fn version_changes(before: &Application, after: &Application) -> Vec<Change> {
    let mut changes = Vec::new();
    changes.extend(Change::between(
        Kind::Version,
        "Spark",
        before.spark_version.as_deref(),
        after.spark_version.as_deref(),
    ));
    for (name, key) in [("Java", "Java Version"), ("Scala", "Scala Version")] {
        let old = before.environment.jvm.get(key).map(|version| &**version);
        let new = after.environment.jvm.get(key).map(|version| &**version);
        changes.extend(Change::between(Kind::Version, name, old, new));
    }
    changes
}

fn setting_changes(before: &Application, after: &Application) -> Vec<Change> {
    let earlier = settings(before);
    let later = settings(after);
    let keys: BTreeSet<_> = earlier.keys().chain(later.keys()).collect();
    let is_other_spark = before.spark_version != after.spark_version;
    let mut changes = Vec::new();
    for key in keys {
        let old = earlier.get(key).copied();
        let new = later.get(key).copied();
        let steady_old = old.map(|value| steady_part(before, value));
        let steady_new = new.map(|value| steady_part(after, value));
        let comes_with_spark = is_other_spark
            && old.is_none_or(|flags| are_sparks_own_flags(key, flags))
            && new.is_none_or(|flags| are_sparks_own_flags(key, flags));
        if steady_old != steady_new && !comes_with_spark {
            changes.extend(Change::between(Kind::Setting, key, old, new));
        }
    }
    changes
}

/// The application's settings, and over them the last that its SQL sessions set.
fn settings(app: &Application) -> BTreeMap<&str, &str> {
    let of_application = app.environment.spark.iter();
    let mut settings: BTreeMap<_, _> = of_application.map(|(key, value)| (key, &**value)).collect();
    let sessions: BTreeSet<_> = app.executions.values().map(|it| it.settings).collect();
    for session in sessions {
        let lines = app.text(session).lines();
        settings.extend(lines.filter_map(|line| line.split_once('=')));
    }
    settings.retain(|key, _| !is_noise(key));
    settings
}

fn is_noise(key: &str) -> bool {
    let last = key.rsplit(['.', '_']).next().unwrap_or(key);
    NOISY_ENDINGS.contains(&last.to_lowercase().as_str())
        || last.ends_with("Id")
        || NOISY_PARTS.iter().any(|part| key.contains(part))
}

/// Spark adds JVM flags of its own, which differ with its version.
fn are_sparks_own_flags(key: &str, flags: &str) -> bool {
    key.ends_with("extraJavaOptions") && flags.contains("--add-opens") && !flags.contains("GC")
}

/// The value without the run's own id, and without the random names of temporary directories.
fn steady_part(app: &Application, value: &str) -> String {
    let value = value.replace(app.id().unwrap_or(""), "");
    let words = value.split(['/', ',', ' ']);
    let steady: Vec<_> = words.filter(|word| !is_random(word)).collect();
    steady.join("/")
}

fn is_random(word: &str) -> bool {
    let mut end = word.chars().rev().take(RANDOM_LENGTH);
    word.len() >= RANDOM_LENGTH && end.all(|c| c.is_ascii_hexdigit() || c == '-')
}
