//! What a server does with an entry, and what that comes to over all servers.

use crate::retention::servers::PerServer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Every server that the plan speaks for deletes it.
    Delete,
    /// Some of them do, or may.
    AtRisk,
    /// The server cannot see it.
    NeverCleaned,
    Keep,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Delete, Self::AtRisk, Self::NeverCleaned, Self::Keep];

    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::AtRisk => "at-risk",
            Self::NeverCleaned => "never-cleaned",
            Self::Keep => "keep",
        }
    }
}

/// The pass of the cleaner that takes a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Age,
    /// It is old, and the server found no application id in it.
    NoId,
    Count,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::NoId => "no-app-id",
            Self::Count => "count",
        }
    }
}

/// What one server does with one entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Kept,
    Deleted(Rule),
    MayBeDeleted(Doubt),
}

/// What each server does with one entry.
pub type PerServerResult = PerServer<Outcome>;

/// Why the directory alone does not settle what a server does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The count pass at start-up sees only the logs that have been parsed by then, and those are
    /// the newest.
    StartupRace,
    /// Several files hold the attempt, and the server knows it by the one that it parsed last.
    SeveralCopies,
    /// Its mtime is known only to the minute, and that is the minute of the cutoff.
    CoarseMtime,
    /// The server does not scan its directory, and so knows of it only if someone has opened it.
    Unscanned,
    /// The count pass may or may not get this far, because of other doubts.
    ReachOfCount,
    /// emberlog cannot see the log, or cannot tell what the server knows of it.
    Unseen,
    /// A driver log is timed from the cleaner's first run after its last write.
    DriverLogClock,
}

impl Outcome {
    pub fn is_deleted(self) -> bool {
        matches!(self, Self::Deleted(_))
    }

    /// The pass that takes the entry, or may.
    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Deleted(rule) => Some(rule),
            Self::MayBeDeleted(Doubt::StartupRace | Doubt::ReachOfCount) => Some(Rule::Count),
            Self::MayBeDeleted(Doubt::CoarseMtime | Doubt::DriverLogClock) => Some(Rule::Age),
            Self::MayBeDeleted(_) | Self::Kept => None,
        }
    }
}
