//! Finds the real place that a path leads to, also where part of it does not exist yet.

use std::io;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The absolute path without links, `.` or `..`.
///
/// A folder that does not exist yet counts as a plain directory, so `new/../logs` is `logs`. A link
/// is followed even if nothing is at its other end, since a write would create that.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut links_left = MAX_LINKS;
    follow(&std::path::absolute(path)?, &mut links_left)
}

fn follow(absolute: &Path, links_left: &mut usize) -> io::Result<PathBuf> {
    if let Ok(existing) = absolute.canonicalize() {
        return Ok(existing);
    }
    let mut resolved = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        let next = resolved.join(component);
        resolved = if let Ok(existing) = next.canonicalize() {
            existing
        } else if let Ok(target) = next.read_link() {
            *links_left = links_left
                .checked_sub(1)
                .ok_or_else(|| io::Error::other("its symbolic links go round in a circle"))?;
            follow(&resolved.join(target), links_left)?
        } else {
            next
        };
    }
    Ok(resolved)
}
