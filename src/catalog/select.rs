//! Decides which log a source and its options mean.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow, bail};

use super::{Found, Known, Listing, Walk};
use crate::cache::Cache;
use crate::layout::{Form, Log, names};
use crate::source::Node;
use crate::threads::lock;
use crate::units::plural;

/// `--app` and `--attempt`.
#[derive(Clone, Default)]
pub struct Choice {
    /// An id, or a name, which means its latest run.
    pub app: Option<String>,
    pub attempt: Option<String>,
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        self.app.is_none() && self.attempt.is_none()
    }

    fn has_id(&self, listing: &Listing) -> bool {
        self.app.is_some() && listing.head.id.as_deref() == self.app.as_deref()
    }

    pub fn admits(&self, listing: &Listing) -> bool {
        let app = self.app.is_none()
            || self.has_id(listing)
            || listing.head.name.as_deref() == self.app.as_deref();
        app && (self.attempt.is_none()
            || listing.head.attempt.as_deref() == self.attempt.as_deref())
    }
}

pub enum Opened {
    One(Box<Log>),
    Several,
}

/// What a walk has found.
#[derive(Default)]
pub struct Survey {
    pub logs: Vec<Listing>,
    pub others: Vec<String>,
    pub problems: Vec<String>,
}

impl Survey {
    pub fn add(&mut self, found: Found) {
        match found {
            Found::Log(listing) => self.logs.push(*listing),
            Found::Other(why) => self.others.push(why),
            Found::Problem(problem) => self.problems.push(problem),
        }
    }

    /// Walks until it has found `enough` logs.
    pub fn of(root: &Node, walk: Walk, enough: usize) -> Result<Self> {
        let survey = Mutex::new(Self::default());
        walk.run(root, |found| {
            let mut survey = lock(&survey);
            survey.add(found);
            survey.logs.len() < enough
        })?;
        let mut survey = survey.into_inner().unwrap_or_else(PoisonError::into_inner);
        survey.problems.sort();
        Ok(survey)
    }

    pub fn nothing_found(mut self, root: &Node) -> anyhow::Error {
        self.others.sort();
        match (self.problems.as_slice(), self.others.as_slice()) {
            ([], []) => anyhow!("{} holds no Spark event log: it has no files", root.show()),
            ([only], []) | ([], [only]) => anyhow!("{only}"),
            ([first, ..], _) => {
                anyhow!("{} holds no readable Spark event log: {first}", root.show())
            }
            ([], [first, ..]) => {
                anyhow!(
                    "{} holds {} but no event log; {first}",
                    root.show(),
                    plural(self.others.len(), "file")
                )
            }
        }
    }
}

impl Log {
    /// The log that a listing stands for. A History Server's is downloaded here; any other is returned as it is.
    pub fn downloaded(self) -> Result<Self> {
        if !(self.form == Form::Single && self.root.is_directory()) {
            return Ok(self);
        }
        let mut survey = Survey::of(&self.root, Walk::default(), usize::MAX)?;
        // An application that has no attempt ids is sent with every log that bears its id.
        let Some(latest) = survey.logs.drain(..).max_by_key(Listing::recency) else {
            return Err(survey.nothing_found(&self.root));
        };
        Ok(latest.log)
    }
}

/// Whether the source holds one log or several. Holding none is an error.
pub fn open(root: &Node) -> Result<Opened> {
    let mut survey = Survey::of(
        root,
        Walk::default(),
        if root.is_history_server() {
            usize::MAX
        } else {
            2
        },
    )?;
    // The page of an application means its latest attempt.
    if root.is_history_server()
        && survey
            .logs
            .windows(2)
            .all(|pair| pair[0].head.id == pair[1].head.id)
    {
        survey.logs = Vec::from_iter(survey.logs.into_iter().max_by_key(Listing::recency));
    }
    match survey.logs.pop() {
        None => Err(survey.nothing_found(root)),
        Some(Listing { mut log, .. }) if survey.logs.is_empty() => {
            log.faults.extend(survey.problems);
            Ok(Opened::One(Box::new(log.downloaded()?)))
        }
        Some(_) => Ok(Opened::Several),
    }
}

/// The one log that `choice` means, and a note if it had to be chosen among several.
pub fn pick(root: &Node, choice: &Choice, cache: Option<&Cache>) -> Result<(Log, Option<String>)> {
    if choice.is_empty() {
        return match open(root)? {
            Opened::One(log) => Ok((*log, None)),
            Opened::Several => {
                const MOST_ATTEMPTS: usize = 100;
                let logs = Survey::of(root, Walk::default(), MOST_ATTEMPTS)?.logs;
                let is_attempt =
                    |log: &Listing| log.head.attempt.is_some() && log.head.id == logs[0].head.id;
                if let Some(id) = logs.first().and_then(|log| log.head.id.as_ref())
                    && logs.len() < MOST_ATTEMPTS
                    && logs.iter().all(is_attempt)
                {
                    return pick(
                        root,
                        &Choice {
                            app: Some(id.to_string()),
                            attempt: None,
                        },
                        cache,
                    );
                }
                bail!(
                    "{} holds several logs; pick one with --app or --attempt (`emberlog ls` lists them)",
                    root.show()
                )
            }
        };
    }
    // Spark names a log after its id, so in a large directory only a few need to be opened.
    let by_name = choice
        .app
        .as_deref()
        .map(|app| {
            Survey::of(
                root,
                Walk {
                    named: Some(&names::sanitized(app)),
                    ..Walk::default()
                },
                usize::MAX,
            )
        })
        .transpose()?;
    let named = by_name.filter(|survey| {
        survey
            .logs
            .iter()
            .any(|log| choice.has_id(log) && choice.admits(log))
    });
    let of_all = || {
        let known = Known::of(root, cache);
        Survey::of(
            root,
            Walk {
                known: Some(&known),
                ..Walk::default()
            },
            usize::MAX,
        )
        .inspect(|_| known.store())
    };
    let mut survey = named.map_or_else(of_all, Ok)?;
    if survey.logs.is_empty() {
        return Err(survey.nothing_found(root));
    }
    let typed = choice.app.as_deref().unwrap_or("").to_lowercase();

    let near = survey
        .logs
        .iter()
        .flat_map(|listing| [&listing.head.name, &listing.head.id])
        .flatten()
        .find(|name| name.to_lowercase().contains(&typed))
        .filter(|_| choice.attempt.is_none());
    let hint = near.map_or("`emberlog ls` lists what it holds".into(), |name| {
        format!("did you mean {:?}?", &**name)
    });
    survey.logs.retain(|listing| choice.admits(listing));
    if survey.logs.iter().any(|listing| choice.has_id(listing)) {
        survey.logs.retain(|listing| choice.has_id(listing));
    }
    let Some(latest) = survey.logs.iter().max_by_key(|listing| listing.recency()) else {
        let app = choice
            .app
            .as_ref()
            .map_or(String::new(), |app| format!(" with the id or name {app:?}"));
        let attempt = choice.attempt.as_ref().map_or(String::new(), |attempt| {
            format!(" with attempt {attempt:?}")
        });
        bail!(
            "{} holds no application{app}{attempt} ({hint})",
            root.show()
        );
    };
    if choice.app.is_none()
        && survey
            .logs
            .iter()
            .any(|listing| listing.head.id != latest.head.id)
    {
        bail!(
            "several applications in {} have that attempt; add --app",
            root.show()
        );
    }
    let note = (survey.logs.len() > 1).then(|| {
        format!(
            "{} match; this is the latest, {}",
            plural(survey.logs.len(), "log"),
            latest.log.show()
        )
    });
    Ok((latest.log.clone().downloaded()?, note))
}
