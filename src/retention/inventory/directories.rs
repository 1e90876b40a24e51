//! Which directories to scan.

use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, ensure};

use crate::layout::names::ROLLING_DIRECTORY;
use crate::retention::settings::{Settings, keys};
use crate::source::Node;

/// A directory that the server cleans.
#[derive(Clone)]
pub struct LogDirectory {
    pub node: Node,
    /// Whether the server was given it with a URI scheme, which changes what it counts.
    pub has_scheme: bool,
}

impl LogDirectory {
    /// A directory that a person has named. It counts as having a URI scheme.
    pub fn named(source: &OsStr) -> Result<Self> {
        let lower = source.to_string_lossy().to_lowercase();
        ensure!(
            !lower.starts_with("http://") && !lower.starts_with("https://"),
            "retention needs the log directory itself, because a History Server or web address \
             gives no sizes and times of files; name the directory, or give a saved listing of it \
             with --listing"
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

    fn configured(path: &str) -> Result<Self> {
        let mut directory = Self::named(path.as_ref())
            .context("the log directory in the settings is out of reach")?;
        directory.has_scheme = has_scheme(path);
        Ok(directory)
    }
}

/// A single letter before the colon is a Windows drive.
pub(super) fn has_scheme(path: &str) -> bool {
    match path.split_once(':') {
        Some((scheme, _)) => scheme.len() > 1 && !scheme.contains('/'),
        None => false,
    }
}

/// The directories that were named, or else those of the settings.
pub fn log_directories(named: &[OsString], settings: &Settings) -> Result<Vec<LogDirectory>> {
    if !named.is_empty() {
        return named.iter().map(|it| LogDirectory::named(it)).collect();
    }
    let paths = settings.conf.log_directories();
    ensure!(
        !paths.is_empty(),
        "name a directory, or give settings that have {}",
        keys::LOG_DIRECTORY
    );
    paths
        .iter()
        .map(|it| LogDirectory::configured(it))
        .collect()
}
