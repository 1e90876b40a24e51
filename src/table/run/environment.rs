//! Settings, properties and the classpath.

use std::sync::Arc;

use crate::ingest::Snapshot;
use crate::model::{Application, Pairs, ResourceProfile, ResourceRequest};
use crate::table::core::Rank::*;
use crate::table::core::{Builder, Column, Table};

struct Row {
    section: &'static str,
    key: String,
    value: String,
}

/// `executor: cores 4, memory 8192; task: cpus 1`
pub fn describe_profile(profile: &ResourceProfile) -> String {
    let executor = describe_requests(&profile.executor);
    let task = describe_requests(&profile.task);
    format!("executor: {executor}; task: {task}")
}

fn describe_requests(requests: &Pairs<ResourceRequest>) -> String {
    let amounts = requests
        .iter()
        .map(|(name, request)| format!("{name} {}", request.amount));
    amounts.collect::<Vec<_>>().join(", ")
}

fn rows(app: &Application) -> Vec<Row> {
    let environment = &app.environment;
    let sections = [
        ("spark", &environment.spark),
        ("runtime", &environment.jvm),
        ("hadoop", &environment.hadoop),
        ("system", &environment.system),
        ("metrics", &environment.metrics),
        ("classpath", &environment.classpath),
    ];
    let mut rows = Vec::new();
    for (section, pairs) in sections {
        rows.extend(pairs.iter().map(|(key, value)| Row {
            section,
            key: key.to_owned(),
            value: value.to_string(),
        }));
    }
    rows.extend(app.resource_profiles.values().map(|profile| Row {
        section: "profile",
        key: format!("resource profile {}", profile.id),
        value: describe_profile(profile),
    }));
    rows
}

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let mut table = Builder::new((), rows(&snapshot.app));
    table.add(Column::text("key", Always), |_, row| {
        row.key.as_str().into()
    });
    table.add(Column::text("value", Always), |_, row| {
        row.value.as_str().into()
    });
    table.add(Column::text("section", High), |_, row| row.section.into());
    table.build()
}
