//! Wildcards in a remote path.

use std::io::{self, ErrorKind};

use rayon::prelude::*;
use wildmatch::WildMatch;

use super::protocol::{Entry, join};
use crate::source::{Kind, Meta, REMOTE_REQUESTS};

/// A file or directory that a pattern matches.
pub struct Match {
    pub path: String,
    pub meta: Meta,
}

/// Lists a directory on the server.
type List<'a> = dyn Fn(&str) -> io::Result<Vec<Entry>> + Sync + 'a;

pub fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// The entries of the one directory that a pattern stands for. Those are what a wildcard at its
/// end matches, or else the entries of every directory that it matches.
pub fn expand(pattern: &str, list: &List) -> io::Result<Vec<Match>> {
    let mut parts: Vec<_> = pattern.split('/').filter(|part| !part.is_empty()).collect();
    if parts.last().is_some_and(|last| !is_pattern(last)) {
        parts.push("*");
    }
    let mut directories = vec![String::from("/")];
    let mut matches = Vec::new();
    for part in parts {
        if is_pattern(part) {
            matches = matches_in_all(&directories, &WildMatch::new(part), list)?;
            let folders = matches
                .iter()
                .filter(|found| found.meta.kind == Kind::Directory);
            directories = folders.map(|found| found.path.clone()).collect();
        } else {
            directories = directories
                .iter()
                .map(|directory| join(directory, part))
                .collect();
        }
    }
    if matches.is_empty() {
        return Err(io::Error::new(ErrorKind::NotFound, "nothing matches it"));
    }
    Ok(matches)
}

fn matches_in_all(
    directories: &[String],
    wildcard: &WildMatch,
    list: &List,
) -> io::Result<Vec<Match>> {
    // These threads only wait for the server, so they are not taken from those that read logs.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(directories.len().clamp(1, REMOTE_REQUESTS))
        .build()
        .map_err(io::Error::other)?;
    let by_directory: Vec<_> = pool.install(|| {
        let matches = directories
            .par_iter()
            .map(|directory| matches_in(directory, wildcard, list));
        matches.collect::<io::Result<_>>()
    })?;
    Ok(by_directory.into_iter().flatten().collect())
}

fn matches_in(directory: &str, wildcard: &WildMatch, list: &List) -> io::Result<Vec<Match>> {
    let entries = match list(directory) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        listed => listed?,
    };
    let matches = entries
        .into_iter()
        .filter(|entry| wildcard.matches(&entry.name))
        .map(|entry| Match {
            path: join(directory, &entry.name),
            meta: entry.meta,
        });
    Ok(matches.collect())
}
