//! Which directories to scan.

use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, ensure};

use super::{Settings, keys};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::source::Node;

/// A directory that the server cleans.
#[derive(Clone)]
pub struct Place {
    pub node: Node,
    /// Whether the server was given it with a URI scheme, which changes what it counts.
    pub has_scheme: bool,
}

impl Place {
    /// A directory that a person has named. It counts as having a URI scheme.
    pub fn named(source: &OsStr) -> Result<Self> {
        let lower = source.to_string_lossy().to_lowercase();
        ensure!(
            !lower.starts_with("http://") && !lower.starts_with("https://"),
            "retention needs the log directory itself, because a History Server or web address gives no sizes and \
             times of files; name the directory, or give a saved listing of it with --listing"
        );
        ensure!(
            source != "-",
            "retention needs a directory; for a listing on standard input use --listing -"
        );
        Self::of(Node::locate(source)?)
    }

    pub fn of(node: Node) -> Result<Self> {
        ensure!(
            node.is_directory() && !node.name().starts_with(ROLLING_DIRECTORY),
            "{} is not a directory of logs; name the directory that holds it",
            node.show()
        );
        Ok(Self {
            node,
            has_scheme: true,
        })
    }
}

pub(super) fn has_scheme(directory: &str) -> bool {
    directory
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'))
}

/// The directories that were named, or else those of the settings.
pub fn places(named: &[OsString], settings: &Settings) -> Result<Vec<Place>> {
    if !named.is_empty() {
        return named.iter().map(|source| Place::named(source)).collect();
    }
    let configured = settings.conf.log_directories();
    ensure!(
        !configured.is_empty(),
        "name a directory, or give settings that have {}",
        keys::LOG_DIRECTORY
    );
    let place = |directory: &String| {
        let place = Place::named(directory.as_ref())
            .context("the log directory in the settings is out of reach")?;
        Ok(Place {
            has_scheme: has_scheme(directory),
            ..place
        })
    };
    configured.iter().map(place).collect()
}
