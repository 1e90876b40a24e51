//! Settings, properties and the classpath.

use std::sync::Arc;

use super::Rank::*;
use super::{Column, Of, Table};
use crate::ingest::Snapshot;

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let (app, environment) = (&snapshot.app, &snapshot.app.environment);
    let sections = [
        ("spark", &environment.spark),
        ("runtime", &environment.jvm),
        ("hadoop", &environment.hadoop),
        ("system", &environment.system),
        ("metrics", &environment.metrics),
        ("classpath", &environment.classpath),
    ];
    let settings = sections.into_iter().flat_map(|(section, pairs)| {
        pairs
            .iter()
            .map(move |(key, value)| (key.to_owned(), value.to_string(), section))
    });
    let profiles = app.resource_profiles.values().map(|profile| {
        (
            format!("resource profile {}", profile.id),
            profile.summary(),
            "profile",
        )
    });
    let mut table = Of::rows(snapshot, settings.chain(profiles).collect());
    table.add(Column::text("key", Always), |_, (key, ..)| {
        key.as_str().into()
    });
    table.add(Column::text("value", Always), |_, (_, value, _)| {
        value.as_str().into()
    });
    table.add(Column::text("section", High), |_, (.., section)| {
        (*section).into()
    });
    table.build()
}
