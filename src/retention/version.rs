//! The releases of Spark whose History Servers are modelled.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A release of Spark. One given without a patch number stands for the last of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
}

const LAST_PATCH: u32 = u32::MAX;

impl Version {
    pub(super) const NEWEST: Self = Self::last_of(4, 3);
    const LINES: [Self; 7] = [
        Self::last_of(3, 3),
        Self::last_of(3, 4),
        Self::last_of(3, 5),
        Self::last_of(4, 0),
        Self::last_of(4, 1),
        Self::last_of(4, 2),
        Self::NEWEST,
    ];

    pub(super) const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// The last release of a line, such as `3.5`.
    pub(super) const fn last_of(major: u32, minor: u32) -> Self {
        Self::new(major, minor, LAST_PATCH)
    }

    /// The same without its patch number.
    pub(super) fn line(self) -> Self {
        Self::last_of(self.major, self.minor)
    }

    /// Whether it takes a list of log directories, some of which it may be told not to scan.
    pub(super) fn has_directory_lists(self) -> bool {
        self >= Self::new(4, 2, 0)
    }

    pub(super) fn compresses_by_default(self) -> bool {
        self >= Self::new(4, 0, 0)
    }

    /// Whether the compactor gives up on a file that it cannot replay to its end.
    pub(super) fn needs_whole_replay(self) -> bool {
        match (self.major, self.minor) {
            (4, 0) => self.patch >= 5,
            (4, 1) => self.patch >= 4,
            _ => self >= Self::new(4, 2, 1),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let without_vendor = text.trim().split('-').next()?;
        let mut numbers = without_vendor.split('.');
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        let patch = match numbers.next() {
            Some(patch) => patch.parse().ok()?,
            None => LAST_PATCH,
        };
        let version = Self::new(major, minor, patch);
        Self::LINES.contains(&version.line()).then_some(version)
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Takes a vendor's suffix too, as in `3.5.1-amzn-0`.
    fn from_str(text: &str) -> Result<Self> {
        const ADVICE: &str = "give a release from 3.3 to 4.3, such as 3.5.10";
        Self::parse(text).with_context(|| format!("Spark {text:?} is not modelled; {ADVICE}"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)?;
        if self.patch != LAST_PATCH {
            write!(out, ".{}", self.patch)?;
        }
        Ok(())
    }
}
