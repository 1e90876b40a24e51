//! Which History Servers are modelled, and how their releases differ.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};

/// A release of Spark. One given without a patch number stands for the last of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32, u32);

const LAST_PATCH: u32 = u32::MAX;

impl Version {
    pub(super) const NEWEST: Self = Self(4, 3, LAST_PATCH);
    const LINES: [(u32, u32); 7] = [(3, 3), (3, 4), (3, 5), (4, 0), (4, 1), (4, 2), (4, 3)];

    /// Whether it takes a list of log directories, some of which it may be told not to scan.
    pub(super) fn has_directory_lists(self) -> bool {
        self >= Self(4, 2, 0)
    }

    pub(super) fn compresses_by_default(self) -> bool {
        self >= Self(4, 0, 0)
    }

    /// Whether the compactor gives up on a file that it cannot replay to its end.
    pub(super) fn needs_whole_replay(self) -> bool {
        match self {
            Self(4, 0, patch) => patch >= 5,
            Self(4, 1, patch) => patch >= 4,
            _ => self >= Self(4, 2, 1),
        }
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Takes a vendor's suffix too, as in `3.5.1-amzn-0`.
    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .trim()
            .split('-')
            .next()
            .unwrap_or_default()
            .split('.')
            .take(3)
            .map(str::parse);
        let version = match numbers.collect::<Result<Vec<u32>, _>>().as_deref() {
            Ok(&[major, minor]) => Some(Self(major, minor, LAST_PATCH)),
            Ok(&[major, minor, patch]) => Some(Self(major, minor, patch)),
            _ => None,
        };
        version
            .filter(|version| Self::LINES.contains(&(version.0, version.1)))
            .ok_or_else(|| {
                anyhow!(
                    "Spark {text:?} is not modelled; give a release from 3.3 to 4.3, such as 3.5.10"
                )
            })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self(major, minor, LAST_PATCH) => write!(formatter, "{major}.{minor}"),
            Self(major, minor, patch) => write!(formatter, "{major}.{minor}.{patch}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It has watched the directory all along.
    Running,
    /// It starts now, with no record of any log.
    Restarted,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Restarted => "restarted",
        }
    }
}

/// The servers that a plan speaks for. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Servers {
    pub version: Option<Version>,
    pub mode: Option<Mode>,
}

/// Releases whose cleaners act alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Model {
    pub mode: Mode,
    pub first: Version,
    pub last: Version,
}

pub(super) const MODELS: usize = 5;

impl Model {
    /// In order of release within each mode.
    pub const ALL: [Self; MODELS] = [
        Self::new(Mode::Running, (3, 3), (4, 1)),
        Self::new(Mode::Running, (4, 2), (4, 3)),
        Self::new(Mode::Restarted, (3, 3), (3, 3)),
        Self::new(Mode::Restarted, (3, 4), (4, 1)),
        Self::new(Mode::Restarted, (4, 2), (4, 3)),
    ];

    const fn new(mode: Mode, first: (u32, u32), last: (u32, u32)) -> Self {
        Self {
            mode,
            first: Version(first.0, first.1, 0),
            last: Version(last.0, last.1, LAST_PATCH),
        }
    }

    /// Whether its first scan deletes whatever is older than the cutoff, without opening it.
    pub fn deletes_unread(self) -> bool {
        self.mode == Mode::Restarted && self.first >= Version(3, 4, 0)
    }

    /// Whether its count pass still counts the logs that its age pass has just removed. Before 4.2 the age pass drops
    /// their records, but misses them under a directory that has no URI scheme.
    pub fn counts_removed(self, has_scheme: bool) -> bool {
        self.mode == Mode::Running && (self.first >= Version(4, 2, 0) || !has_scheme)
    }
}

impl Servers {
    /// Each with its place in [`Model::ALL`].
    pub(super) fn models(self) -> impl Iterator<Item = (usize, Model)> {
        Model::ALL
            .into_iter()
            .enumerate()
            .filter(move |(_, model)| {
                self.mode.is_none_or(|mode| mode == model.mode)
                    && self
                        .version
                        .is_none_or(|version| (model.first..=model.last).contains(&version))
            })
    }

    pub(super) fn include(self, mode: Mode) -> bool {
        self.mode.is_none_or(|only| only == mode)
    }

    /// Those whose places `chosen` accepts, as in "a running 4.2 to 4.3 or a restarted server".
    pub(super) fn name(self, chosen: impl Fn(usize) -> bool) -> String {
        let of_mode = |mode: Mode| {
            let all = || self.models().filter(move |(_, model)| model.mode == mode);
            let some: Vec<_> = all()
                .filter(|(place, _)| chosen(*place))
                .map(|(_, model)| model)
                .collect();
            let line = |version: Version| Version(version.0, version.1, LAST_PATCH);
            let (first, last) = (line(some.first()?.first), some.last()?.last);
            Some(match self.version {
                Some(version) => format!("a {} {version}", mode.name()),
                None if some.len() == all().count() => format!("a {} server", mode.name()),
                None if first == last => format!("a {} {first}", mode.name()),
                None => format!("a {} {first} to {last}", mode.name()),
            })
        };
        [Mode::Running, Mode::Restarted]
            .into_iter()
            .filter_map(of_mode)
            .collect::<Vec<_>>()
            .join(" or ")
    }
}

impl fmt::Display for Servers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let version = self
            .version
            .map_or("3.3 to 4.3".into(), |version| version.to_string());
        write!(
            formatter,
            "Spark {version}, {}",
            self.mode.map_or("running or restarted", Mode::name)
        )
    }
}
