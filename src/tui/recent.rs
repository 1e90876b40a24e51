//! The sources that were opened lately, which are kept in the cache.

use std::ffi::OsStr;
use std::path::Path;

use crate::cache::{Cache, Kind};
use crate::source;

const MAX_RECENT: usize = 12;
/// The cache holds one list, so its key is empty.
const KEY: &[u8] = b"";

/// The latest first.
pub fn sources(cache: &Cache) -> Vec<String> {
    match cache.load(Kind::Recent, KEY) {
        Some((sources, _)) => sources,
        None => Vec::new(),
    }
}

/// Puts a source at the head of the list, unless it could not be opened again, like a pipe.
pub fn remember(cache: &Cache, source: &OsStr) {
    let Some(name) = lasting_name(source) else {
        return;
    };
    let mut sources = sources(cache);
    sources.retain(|other| *other != name);
    sources.insert(0, name);
    sources.truncate(MAX_RECENT);
    cache.store(Kind::Recent, KEY, &sources);
}

/// An absolute path, or a URL without its credentials.
fn lasting_name(source: &OsStr) -> Option<String> {
    if let Ok(path) = Path::new(source).canonicalize()
        && (path.is_file() || path.is_dir())
        && let Some(path) = path.to_str()
    {
        return Some(path.to_owned());
    }
    source::is_remote(source).then(|| source::shareable(source))
}
