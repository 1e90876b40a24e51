//! The History Server's settings as the user has edited them, and the plans that follow from them.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};

use super::message::Ticket;
use crate::retention::{self, Inventory, Mode, Place, Plan, Servers, Settings, compaction};
use crate::source::Node;
use crate::spark_conf::{Conf, Origin};
use crate::threads::lock;

/// Edited like a setting, though Spark has none of this name.
pub const SERVER: &str = "server";

#[derive(Clone)]
pub struct Policy {
    conf: Result<Conf, String>,
    servers: Servers,
    /// A value is being typed, so no log is read for it yet.
    pub is_draft: bool,
    /// The directory is listed once, however often the settings change.
    inventory: Arc<Mutex<Option<Arc<Inventory>>>>,
}

impl Policy {
    pub fn new(conf: Result<Conf>) -> Self {
        let conf = conf.map_err(|error| format!("{error:#}"));
        Self {
            conf,
            servers: Servers::default(),
            is_draft: false,
            inventory: Arc::default(),
        }
    }

    pub fn forget_directory(&mut self) {
        self.inventory = Arc::default();
    }

    fn conf(&self) -> Result<Conf> {
        self.conf.clone().map_err(|error| anyhow!(error))
    }

    /// A draft with one value changed. A bad value is an error, and none leaves it as it is.
    pub fn with(&self, key: &str, value: &str) -> Result<Self> {
        let mut draft = Self {
            is_draft: true,
            ..self.clone()
        };
        match (key, value.trim(), &mut draft.conf) {
            (_, "", _) => {}
            (SERVER, words, _) => draft.servers = servers(words)?,
            (_, value, conf) => conf
                .iter_mut()
                .for_each(|conf| conf.set(key, value, Origin::Typed("this view"))),
        }
        Settings::resolve(draft.conf()?, draft.servers)?;
        draft.compaction()?;
        Ok(draft)
    }

    pub fn compaction(&self) -> Result<compaction::Settings> {
        compaction::Settings::resolve(&self.conf()?, self.servers.version)
    }

    pub fn plan(&self, directory: &Node, now: i64, ticket: &Ticket) -> Result<Plan> {
        let settings = Settings::resolve(self.conf()?, self.servers)?;
        let mut listed = lock(&self.inventory);
        let watch = |_| ticket.is_wanted();
        let plan = match listed.clone() {
            None => retention::scan(&[Place::of(directory.clone())?], &settings, now, &watch)?
                .inspect(|plan| *listed = Some(plan.inventory.clone())),
            Some(inventory) if self.is_draft => Some(Plan::new(&inventory, &settings, now)),
            Some(inventory) => retention::refine(&inventory, &settings, now, &watch),
        };
        plan.context("the scan was cancelled")
    }
}

fn servers(words: &str) -> Result<Servers> {
    words
        .split_whitespace()
        .try_fold(Servers::default(), |servers, word| {
            Ok(
                match [Mode::Running, Mode::Restarted]
                    .into_iter()
                    .find(|mode| mode.name() == word)
                {
                    None if word == "any" => servers,
                    None => {
                        let version = word.parse().ok().context(
                            "type running, restarted, any, or a release from 3.3 to 4.3",
                        )?;
                        Servers {
                            version: Some(version),
                            ..servers
                        }
                    }
                    mode => Servers { mode, ..servers },
                },
            )
        })
}
