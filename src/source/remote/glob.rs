//! Wildcards in a remote path.

use std::io::{self, ErrorKind};

use wildmatch::WildMatch;

use super::protocol::join;
use crate::source::{Kind, Meta, REMOTE_REQUESTS};

pub type Entries = Vec<(String, Meta)>;

pub fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// The paths that a pattern stands for as one directory: what a wildcard at its end matches, or else the entries of
/// every directory that it matches.
pub fn expand(
    pattern: &str,
    list: impl Fn(&str) -> io::Result<Entries> + Sync,
) -> io::Result<Entries> {
    let mut parts: Vec<_> = pattern.split('/').filter(|part| !part.is_empty()).collect();
    parts.extend(parts.last().filter(|last| !is_pattern(last)).map(|_| "*"));
    let (mut directories, mut found) = (vec![String::from("/")], Vec::new());
    for part in parts {
        if !is_pattern(part) {
            directories
                .iter_mut()
                .for_each(|directory| *directory = join(directory, part));
            continue;
        }
        let wildcard = WildMatch::new(part);
        let matches = |directory: &String| match list(directory) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Vec::new())
            }
            entries => {
                let matching = entries?
                    .into_iter()
                    .filter(|(name, _)| wildcard.matches(name));
                Ok::<Entries, io::Error>(
                    matching
                        .map(|(name, meta)| (join(directory, &name), meta))
                        .collect(),
                )
            }
        };
        found.clear();
        for some in directories.chunks(REMOTE_REQUESTS) {
            for matched in crate::threads::each(some, matches) {
                found.extend(matched?);
            }
        }
        let folders = found
            .iter()
            .filter(|(_, meta)| meta.kind == Kind::Directory);
        directories = folders.map(|(path, _)| path.clone()).collect();
    }
    if found.is_empty() {
        Err(io::Error::new(ErrorKind::NotFound, "nothing matches it"))
    } else {
        Ok(found)
    }
}
