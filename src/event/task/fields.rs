//! The one table from a JSON path in a task event to a field.

use crate::event::metric::Group;
use crate::event::{Metric, PEAK_NAMES};

/// Fields that hold a number or a flag. Metrics and peaks follow them in a record.
#[derive(Clone, Copy)]
pub enum Number {
    Stage,
    StageAttempt,
    Id,
    Index,
    Attempt,
    Partition,
    Launched,
    GettingResult,
    Finished,
    Speculative,
    Failed,
    Killed,
    AccumulatorId,
    AccumulatorUpdate,
    /// Takes the values that nothing needs, so that the fast path stores without a branch.
    Discard,
}

pub const FIRST_METRIC: usize = Number::Discard as usize + 1;
pub const FIRST_PEAK: usize = FIRST_METRIC + Metric::COUNT;
pub const NUMBERS: usize = FIRST_PEAK + PEAK_NAMES.len();

/// Fields that are kept as a range of the line.
#[derive(Clone, Copy)]
pub enum Span {
    Executor,
    Host,
    Locality,
    Reason,
    Discard,
}

pub const SPANS: usize = Span::Discard as usize + 1;

/// An object or array whose members matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Event,
    Info,
    Accumulators,
    Accumulator,
    Peaks,
    Metrics(Group),
}

/// What to do with a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Number(u8),
    Span(u8),
    /// An accumulator's update, which is a SQL metric's only if it is a number in quotes.
    Update,
    Unused,
    /// Unused, and so seldom different that it counts as part of a line's shape.
    Constant,
    /// A constant that also foretells which accumulator comes next.
    Landmark,
    Unknown,
}

pub enum Member {
    Container(Container),
    Value(Target),
}

pub fn member(parent: Container, key: &str) -> Member {
    use Container::*;
    let number = |field: Number| Target::Number(field as u8);
    let span = |field: Span| Target::Span(field as u8);
    Member::Value(match (parent, key) {
        (Event, "Task Info") => return Member::Container(Info),
        (Event, "Task Executor Metrics") => return Member::Container(Peaks),
        (Event, "Task Metrics") => return Member::Container(Metrics(Group::Task)),
        (Info, "Accumulables") => return Member::Container(Accumulators),
        (Metrics(Group::Task), "Input Metrics") => return Member::Container(Metrics(Group::Input)),
        (Metrics(Group::Task), "Output Metrics") => {
            return Member::Container(Metrics(Group::Output));
        }
        (Metrics(Group::Task), "Shuffle Read Metrics") => {
            return Member::Container(Metrics(Group::ShuffleRead));
        }
        (Metrics(Group::Task), "Shuffle Write Metrics") => {
            return Member::Container(Metrics(Group::ShuffleWrite));
        }
        (Metrics(Group::ShuffleRead), "Push Based Shuffle") => {
            return Member::Container(Metrics(Group::Push));
        }

        (Event, "Event" | "Task Type") => Target::Constant,
        (Event, "Stage ID") => number(Number::Stage),
        (Event, "Stage Attempt ID") => number(Number::StageAttempt),
        (Event, "Task End Reason") => span(Span::Reason),
        (Info, "Task ID") => number(Number::Id),
        (Info, "Index") => number(Number::Index),
        (Info, "Attempt") => number(Number::Attempt),
        (Info, "Partition ID") => number(Number::Partition),
        (Info, "Launch Time") => number(Number::Launched),
        (Info, "Getting Result Time") => number(Number::GettingResult),
        (Info, "Finish Time") => number(Number::Finished),
        (Info, "Speculative") => number(Number::Speculative),
        (Info, "Failed") => number(Number::Failed),
        (Info, "Killed") => number(Number::Killed),
        (Info, "Executor ID") => span(Span::Executor),
        (Info, "Host") => span(Span::Host),
        (Info, "Locality") => span(Span::Locality),
        (Accumulator, "ID") => number(Number::AccumulatorId),
        (Accumulator, "Update") => Target::Update,
        (Accumulator, "Name") => Target::Landmark,
        (Accumulator, "Value") => Target::Unused,
        (Accumulator, "Internal" | "Count Failed Values" | "Metadata") => Target::Constant,
        (Metrics(_), "Updated Blocks" | "Host Name" | "Data Read Method" | "Data Write Method") => {
            Target::Unused
        }
        (Metrics(group), _) => Metric::at(group, key).map_or(Target::Unknown, |metric| {
            Target::Number(FIRST_METRIC as u8 + metric as u8)
        }),
        (Peaks, _) => {
            let peak = PEAK_NAMES.iter().position(|name| *name == key);
            peak.map_or(Target::Unknown, |peak| {
                Target::Number((FIRST_PEAK + peak) as u8)
            })
        }
        _ => Target::Unknown,
    })
}
