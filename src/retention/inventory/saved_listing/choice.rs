//! Chooses which of the directories in a saved listing are the log directories.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use super::lines::{Line, split_path};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::retention::inventory::Directory;
use crate::retention::inventory::directories::has_scheme;
use crate::retention::settings::Settings;

pub struct Chosen<'a> {
    /// As the listing spells it.
    pub path: &'a str,
    has_scheme: bool,
    holds_driver_logs: bool,
}

impl<'a> Chosen<'a> {
    /// It counts as having a URI scheme, as one that a person names does.
    fn new(path: &'a str) -> Self {
        Self {
            path,
            has_scheme: true,
            holds_driver_logs: false,
        }
    }

    /// With no items counted yet.
    pub fn directory(&self) -> Directory {
        Directory {
            prefix: format!("{}/", self.path),
            qualified: self.path.into(),
            node: None,
            has_scheme: self.has_scheme,
            holds_driver_logs: self.holds_driver_logs,
            items: 0,
        }
    }
}

/// Those that are named, else those of the settings, else the topmost. That of the driver logs
/// comes last, if the listing has it.
pub fn choose<'a>(
    lines: &[Line<'a>],
    named: &[OsString],
    settings: &Settings,
) -> Result<Vec<Chosen<'a>>> {
    let listed = ListedDirectories::of(lines);
    let driver_logs = settings.driver_logs.as_ref();
    let driver_logs = driver_logs.and_then(|logs| listed.find(&logs.directory));
    let mut chosen = Vec::new();
    for wanted in named {
        let wanted = wanted.to_string_lossy();
        let path = listed.find(&wanted);
        let path = path.with_context(|| format!("it lists nothing in {wanted}"))?;
        chosen.push(Chosen::new(path));
    }
    if chosen.is_empty() {
        chosen = configured(&listed, settings);
    }
    if chosen.is_empty() {
        let topmost = listed.topmost().filter(|path| Some(*path) != driver_logs);
        chosen = topmost.map(Chosen::new).collect();
    }
    ensure!(
        !chosen.is_empty(),
        "it lists no directory of logs; list the one that holds them"
    );
    chosen.sort_unstable_by_key(|it| (it.path, it.has_scheme));
    chosen.dedup_by_key(|it| it.path);
    if let Some(path) = driver_logs {
        chosen.push(Chosen {
            holds_driver_logs: true,
            ..Chosen::new(path)
        });
    }
    Ok(chosen)
}

fn configured<'a>(listed: &ListedDirectories<'a>, settings: &Settings) -> Vec<Chosen<'a>> {
    let mut chosen = Vec::new();
    for wanted in settings.conf.log_directories() {
        if let Some(path) = listed.find(&wanted) {
            chosen.push(Chosen {
                has_scheme: has_scheme(&wanted),
                ..Chosen::new(path)
            });
        }
    }
    chosen
}

/// The directories that the listing shows something in, other than those of rolling logs.
struct ListedDirectories<'a> {
    sorted: Vec<&'a str>,
}

impl<'a> ListedDirectories<'a> {
    fn of(lines: &[Line<'a>]) -> Self {
        let is_rolling = |path: &str| split_path(path).1.starts_with(ROLLING_DIRECTORY);
        let parents = lines.iter().map(|line| line.parent);
        let mut paths: Vec<&str> = parents.filter(|path| !is_rolling(path)).collect();
        // Neighbours mostly share their parent, which leaves little to sort.
        paths.dedup();
        paths.sort_unstable();
        paths.dedup();
        Self { sorted: paths }
    }

    fn contains(&self, path: &str) -> bool {
        self.sorted.binary_search(&path).is_ok()
    }

    /// The directory with this path, or else with the same path on any file system.
    fn find(&self, wanted: &str) -> Option<&'a str> {
        let wanted = wanted.trim_end_matches('/');
        let paths = || self.sorted.iter().copied();
        let exact = paths().find(|path| *path == wanted);
        exact.or_else(|| paths().find(|path| bare_path(path) == bare_path(wanted)))
    }

    /// Those that lie in no other.
    fn topmost(&self) -> impl Iterator<Item = &'a str> {
        self.sorted.iter().copied().filter(|path| {
            let mut ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
            let is_below_dot = *path != "." && self.contains(".");
            !is_below_dot && !ancestors.any(|ancestor| self.contains(ancestor))
        })
    }
}

/// The path without a scheme, a host or a last slash.
fn bare_path(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    let after_scheme = match path.split_once(':') {
        Some((_, rest)) if has_scheme(path) => rest,
        _ => return path,
    };
    match after_scheme.strip_prefix("//") {
        Some(with_host) => with_host.find('/').map_or("", |end| &with_host[end..]),
        None => after_scheme,
    }
}
