//! The names that Spark and Databricks give to log files.

/// Ends the name of a log, or of its status file, while Spark has it open.
pub const IN_PROGRESS: &str = ".inprogress";
pub const COMPACT: &str = ".compact";
pub const ROLLING_DIRECTORY: &str = "eventlog_v2_";
pub const STATUS_FILE: &str = "appstatus_";
pub const SEGMENT_FILE: &str = "events_";
/// The segment that Databricks is writing.
pub const DATABRICKS_NEWEST: &str = "eventlog";
/// Starts the name of each earlier segment of a Databricks log.
pub(super) const DATABRICKS_DATED: &str = "eventlog-";

/// The parts of a segment's name, `events_N_base[.codec][.compact]`.
#[derive(Debug, PartialEq, Eq)]
pub struct SegmentName<'a> {
    pub index: u64,
    pub base: &'a str,
    pub compact: bool,
    /// A compaction's output that is not complete yet.
    pub temporary: bool,
}

impl<'a> SegmentName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (index, rest) = name.strip_prefix(SEGMENT_FILE)?.split_once('_')?;
        let compact = rest.contains(COMPACT);
        Some(Self {
            index: index.parse().ok()?,
            base: base(rest),
            compact,
            temporary: compact && rest.ends_with(IN_PROGRESS),
        })
    }
}

/// The name without its suffixes; Spark puts no dot in the base.
pub fn base(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// An application's id as it appears in file names.
pub fn sanitized(id: &str) -> String {
    id.to_lowercase()
        .replace([' ', ':', '/'], "-")
        .replace(['.', '$', '{', '}', '\'', '"'], "_")
}

/// `eventlog-2022-01-14--17-00.gz`, or `eventlog`, perhaps compressed by whoever passed it on.
pub fn is_databricks_segment(name: &str) -> bool {
    let base = base(name);
    base == DATABRICKS_NEWEST || base.strip_prefix(DATABRICKS_DATED).is_some_and(is_date)
}

/// Whether the text is shaped like `2022-01-14--17-00`.
fn is_date(text: &str) -> bool {
    text.contains("--")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// Whether the file is a checksum, desktop metadata or the like, which is part of no log.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX" || name.ends_with(":Zone.Identifier")
}
