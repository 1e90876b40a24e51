//! Who ran the application, and with what settings and resources.

use serde::{Deserialize, Serialize};

use super::Pairs;
use crate::event::{self, AppStart, LoggedRequest, Masked, Masker, Members, ResourceProfileAdded};

/// What the start event says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub name: Masked,
    pub id: Option<Masked>,
    pub attempt: Option<Masked>,
    pub time: i64,
    pub user: Option<Masked>,
}

impl Start {
    pub fn new(event: &AppStart, masker: &Masker) -> Self {
        Self {
            name: masker.text(&event.name),
            id: masker.optional(&event.id),
            attempt: masker.optional(&event.attempt),
            time: event.time,
            user: masker.optional(&event.user),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    pub jvm: Pairs,
    pub spark: Pairs,
    pub hadoop: Pairs,
    pub system: Pairs,
    pub metrics: Pairs,
    /// Each entry, and where it came from.
    pub classpath: Pairs,
}

impl Environment {
    pub(super) fn new(event: &event::Environment, masker: &Masker) -> Self {
        Self {
            jvm: Pairs::named(&event.jvm, masker),
            spark: Pairs::settings(&event.spark, masker),
            hadoop: Pairs::settings(&event.hadoop, masker),
            system: Pairs::settings(&event.system, masker),
            metrics: Pairs::settings(&event.metrics, masker),
            classpath: Pairs::texts(&event.classpath, masker),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResourceProfile {
    pub id: i32,
    pub executor: Pairs<ResourceRequest>,
    pub task: Pairs<ResourceRequest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResourceRequest {
    pub name: Masked,
    pub amount: f64,
    pub discovery_script: Option<Masked>,
    pub vendor: Option<Masked>,
}

impl ResourceProfile {
    pub(super) fn new(event: &ResourceProfileAdded, masker: &Masker) -> Self {
        Self {
            id: event.id,
            executor: requests(&event.executor, masker),
            task: requests(&event.task, masker),
        }
    }
}

fn requests(logged: &Members<LoggedRequest>, masker: &Masker) -> Pairs<ResourceRequest> {
    Pairs::from_members(logged, masker, |_, request| ResourceRequest {
        name: masker.text(&request.name),
        amount: request.amount,
        discovery_script: masker.optional(&request.discovery_script),
        vendor: masker.optional(&request.vendor),
    })
}
