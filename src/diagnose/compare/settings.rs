//! Versions, settings and resources that differ, without those that differ in every run.

use std::collections::{BTreeMap, BTreeSet};

use super::{Change, Kind};
use crate::model::Application;

/// Keys that name a run rather than configure it: by their last word, or by a part.
const NOISY_ENDINGS: [&str; 16] = [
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
const NOISY_PARTS: [&str; 12] = [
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

fn is_noise(key: &str) -> bool {
    let last = key.rsplit(['.', '_']).next().unwrap_or(key);
    NOISY_ENDINGS.contains(&last.to_lowercase().as_str())
        || last.ends_with("Id")
        || NOISY_PARTS.iter().any(|part| key.contains(part))
}

/// The value without the run's own id, and without the random names of temporary directories.
fn steady(app: &Application, value: &str) -> String {
    let value = app
        .id()
        .filter(|id| !id.is_empty())
        .map_or(value.into(), |id| value.replace(id, ""));
    let is_random = |word: &&str| {
        word.len() >= 30
            && word
                .chars()
                .rev()
                .take(30)
                .all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    value
        .split(['/', ',', ' '])
        .filter(|word| !is_random(word))
        .collect::<Vec<_>>()
        .join("/")
}

/// The application's settings, and over them the last that its SQL sessions set.
fn settings(app: &Application) -> BTreeMap<&str, &str> {
    let sessions: BTreeSet<_> = app
        .executions
        .values()
        .map(|execution| execution.settings)
        .collect();
    let of_sessions = sessions
        .into_iter()
        .flat_map(|settings| app.text(settings).lines())
        .filter_map(|line| line.split_once('='));
    app.environment
        .spark
        .iter()
        .map(|(key, value)| (key, &**value))
        .chain(of_sessions)
        .filter(|(key, _)| !is_noise(key))
        .collect()
}

pub fn changes(before: &Application, after: &Application) -> Vec<Change> {
    let mut changes = Vec::from_iter(Change::of(
        Kind::Version,
        "Spark",
        before.spark_version.as_deref(),
        after.spark_version.as_deref(),
    ));
    for (name, key) in [("Java", "Java Version"), ("Scala", "Scala Version")] {
        changes.extend(Change::of(
            Kind::Version,
            name,
            before.environment.jvm.get(key),
            after.environment.jvm.get(key),
        ));
    }
    let (earlier, later) = (settings(before), settings(after));
    for key in earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (earlier.get(key).copied(), later.get(key).copied());
        // Spark adds its own JVM flags, which differ with its version.
        let is_sparks_own = key.ends_with("extraJavaOptions")
            && [was, is]
                .iter()
                .flatten()
                .all(|flags| flags.contains("--add-opens") && !flags.contains("GC"));
        if was.map(|value| steady(before, value)) != is.map(|value| steady(after, value))
            && !(is_sparks_own && before.spark_version != after.spark_version)
        {
            changes.extend(Change::of(Kind::Setting, key, was, is));
        }
    }
    changes.extend(Change::of(
        Kind::Resources,
        "most cores held",
        Some(before.held_slots().peak()),
        Some(after.held_slots().peak()),
    ));
    changes
}
