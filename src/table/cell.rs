//! Columns, and the values in them.

use std::borrow::Cow;

use crate::analysis::Verdict;
use crate::model::Status;
use crate::text;
use crate::units::{Unit, Zone};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number(Unit),
    /// Each cell has a unit of its own.
    Mixed,
    Decimal,
    Text,
    Flag,
    /// A flag that singles out a few rows.
    Mark,
    State,
    Ids,
}

/// How much a column is worth its room on a screen. JSON and CSV always have every column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Always,
    High,
    Medium,
    Low,
    OnRequest,
}

#[derive(Clone, Debug)]
pub struct Column {
    /// As it is typed in a filter or a sort.
    pub name: &'static str,
    pub kind: Kind,
    pub rank: Rank,
    pub(super) title: Option<&'static str>,
    /// Sits beside a bar of its share of the largest value, where there is room.
    pub has_bar: bool,
    pub(super) is_identifier: bool,
}

impl Column {
    pub fn new(name: &'static str, kind: Kind, rank: Rank) -> Self {
        Self {
            name,
            kind,
            rank,
            title: None,
            has_bar: false,
            is_identifier: false,
        }
    }

    pub fn number(name: &'static str, unit: Unit, rank: Rank) -> Self {
        Self::new(name, Kind::Number(unit), rank)
    }

    pub fn text(name: &'static str, rank: Rank) -> Self {
        Self::new(name, Kind::Text, rank)
    }

    /// A text whose end matters as much as its start.
    pub fn identifier(name: &'static str, rank: Rank) -> Self {
        Self {
            is_identifier: true,
            ..Self::text(name, rank)
        }
    }

    /// One of its cells, safe to print and at most `width` wide.
    pub fn fit<'a>(&self, shown: &'a str, width: usize) -> Cow<'a, str> {
        if self.is_identifier {
            text::fit_ends(shown, width)
        } else {
            text::fit(shown, width)
        }
    }

    pub fn state(name: &'static str, rank: Rank) -> Self {
        Self::new(name, Kind::State, rank)
    }

    pub fn titled(self, title: &'static str) -> Self {
        Self {
            title: Some(title),
            ..self
        }
    }

    pub fn with_bar(self) -> Self {
        Self {
            has_bar: true,
            ..self
        }
    }

    /// The name in JSON and CSV, where numbers are raw and so it carries the unit.
    pub fn key(&self) -> String {
        let suffix = match self.kind {
            Kind::Number(Unit::Bytes) => "_bytes",
            Kind::Number(Unit::Millis) => "_ms",
            Kind::Number(Unit::Nanos) => "_ns",
            Kind::Number(Unit::Time) => "_epoch_ms",
            _ => "",
        };
        format!("{}{suffix}", self.name)
    }

    pub fn title(&self) -> String {
        self.title
            .map_or_else(|| Self::title_of(self.name), str::to_owned)
    }

    /// `gc_time` as `GC time`.
    pub fn title_of(name: &str) -> String {
        let word = |(place, word): (usize, &str)| match word {
            "gc" | "cpu" | "sql" | "rdd" | "id" | "jvm" | "url" => word.to_uppercase(),
            _ if place == 0 => word[..1].to_uppercase() + &word[1..],
            _ => word.to_owned(),
        };
        name.split('_')
            .enumerate()
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The title, with the zone of a time.
    pub fn heading(&self, zone: &Zone) -> String {
        match self.kind {
            Kind::Number(Unit::Time) => format!("{} ({})", self.title(), zone.label()),
            _ => self.title(),
        }
    }

    pub fn is_right_aligned(&self) -> bool {
        matches!(self.kind, Kind::Number(_) | Kind::Mixed | Kind::Decimal)
            && self.kind != Kind::Number(Unit::Time)
    }
}

/// How a state should strike the reader. The order is that of a sort: trouble first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Warning,
    Busy,
    Good,
    Quiet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct State(pub Tone, pub &'static str);

/// Every word of a state, so that a filter can tell a slip of the pen from a state that no row has.
pub(super) const STATE_WORDS: &str = "active,at-risk,busy,cached,cancelled,completed,critical,damaged,delete,dropped,ended,\
    excluded,failed,growing,in-progress,incomplete,info,keep,killed,lost,missing,never-cleaned,not stopped,partial,pending,\
    persisted,read,removed,running,skipped,stopped,succeeded,superseded,unfinished,unread,warning";

impl From<Status> for State {
    fn from(status: Status) -> Self {
        match status {
            Status::Failed => Self(Tone::Bad, "failed"),
            Status::Killed => Self(Tone::Warning, "killed"),
            Status::Running => Self(Tone::Busy, "running"),
            Status::Pending => Self(Tone::Quiet, "pending"),
            Status::Succeeded => Self(Tone::Good, "succeeded"),
            Status::Skipped => Self(Tone::Quiet, "skipped"),
        }
    }
}

impl From<Verdict> for State {
    fn from(verdict: Verdict) -> Self {
        let tone = match verdict {
            Verdict::Failed => Tone::Bad,
            Verdict::Cancelled => Tone::Warning,
            Verdict::Unfinished => Tone::Busy,
            Verdict::Succeeded => Tone::Good,
        };
        Self(tone, verdict.name())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Empty,
    /// In its column's unit.
    Number(i64),
    Amount(i64, Unit),
    Decimal(f64),
    /// As it is in the log: not yet safe to print.
    Text(Cow<'a, str>),
    Flag(bool),
    State(State),
    Ids(Vec<i64>),
}

impl<'a> Cell<'a> {
    pub fn ids<T: Into<i64>>(ids: impl IntoIterator<Item = T>) -> Self {
        Self::Ids(ids.into_iter().map(Into::into).collect())
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Self::Empty | Self::Number(0) | Self::Amount(0, _) | Self::Flag(false) => true,
            Self::Text(text) => text.is_empty(),
            Self::Ids(ids) => ids.is_empty(),
            _ => false,
        }
    }

    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) | Self::Amount(number, _) => Some(*number),
            _ => None,
        }
    }

    /// For a person to read.
    pub fn show(self, kind: Kind, zone: &Zone) -> Cow<'a, str> {
        match (self, kind) {
            (Self::Empty, _) => "".into(),
            (Self::Number(number), Kind::Number(unit)) | (Self::Amount(number, unit), _) => {
                unit.show(number, zone).into()
            }
            (Self::Number(number), _) => number.to_string().into(),
            (Self::Decimal(number), _) if number.abs() >= 100.0 => {
                crate::units::count(number.round() as i64).into()
            }
            (Self::Decimal(number), _) => format!("{number:.2}").into(),
            (Self::Text(text), _) => text,
            (Self::Flag(flag), Kind::Mark) => if flag { "★" } else { "" }.into(),
            (Self::Flag(flag), _) => if flag { "yes" } else { "no" }.into(),
            (Self::State(State(_, word)), _) => word.into(),
            (Self::Ids(ids), _) => id_ranges(&ids).into(),
        }
    }
}

/// `1-4 7 9`.
fn id_ranges(ids: &[i64]) -> String {
    let show = |run: &[i64]| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        few => few.iter().map(i64::to_string).collect::<Vec<_>>().join(" "),
    };
    ids.chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(show)
        .collect::<Vec<_>>()
        .join(" ")
}

macro_rules! cell_from {
    ($($type:ty => |$value:ident| $cell:expr;)*) => {$(
        impl<'a> From<$type> for Cell<'a> {
            fn from($value: $type) -> Self {
                $cell
            }
        }
    )*};
}

cell_from! {
    i64 => |number| Self::Number(number);
    i32 => |number| Self::Number(number.into());
    u64 => |number| Self::Number(number.try_into().unwrap_or(i64::MAX));
    usize => |number| Self::Number(number as i64);
    f64 => |number| if number.is_finite() { Self::Decimal(number) } else { Self::Empty };
    bool => |flag| Self::Flag(flag);
    &'a str => |text| Self::Text(text.into());
    String => |text| Self::Text(text.into());
    Cow<'a, str> => |text| Self::Text(text);
    State => |state| { debug_assert!(STATE_WORDS.split(',').any(|word| word == state.1), "{state:?}"); Self::State(state) };
    Status => |status| Self::State(status.into());
    Verdict => |verdict| Self::State(verdict.into());
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
