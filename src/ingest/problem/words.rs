//! Each problem as a clause that can follow "warning: ".

use std::fmt;

use super::{FileFault, LinePosition, LossCause, MetricsOwner, Problem, Sign, Work};
use crate::layout::names::DATABRICKS_NEWEST;
use crate::units::{self, Zone, plural};

impl Problem {
    pub fn show(&self, zone: &Zone) -> String {
        let time = |time: &i64| zone.labelled(*time);
        let numbers_stop = |last_event: &Option<i64>| match last_event {
            Some(last) => format!("the numbers stop at {}", time(last)),
            None => "it holds no timed event yet".into(),
        };
        match self {
            Self::Files(message) => message.clone(),
            Self::MissingSegments(segments) => missing_segments(*segments.start(), *segments.end()),
            Self::MissingNewestFile => format!(
                "the newest file, {DATABRICKS_NEWEST}, is missing, and all its events with it"
            ),
            Self::CompactedWhileFollowed { segment } => format!(
                "segment {segment} was compacted away while it was followed; its last lines may \
                 be missing"
            ),
            Self::InFile { name, fault } => fault.show(name),
            Self::Compacted { before } => format!(
                "the log is compacted: jobs, queries and batches that finished before {} are gone",
                before.as_ref().map_or("it was compacted".into(), time)
            ),
            Self::LoneSegment => {
                "this is one segment of a rolling log; its directory has the whole run".into()
            }
            Self::MissingStart { first_event } => missing_start(first_event.as_ref().map(time)),
            Self::MissingEnd { last_event } => format!(
                "the application's end event is missing, so the log is incomplete: {}",
                numbers_stop(last_event)
            ),
            Self::Unfinished { last_event } => format!(
                "the log is unfinished (the application is running, or its driver died): {}",
                numbers_stop(last_event)
            ),
            Self::EndedInMidJob { jobs, first_job } => format!(
                "the application ended with {} running (first job {first_job}), so the numbers \
                 stop in mid-job",
                plural(*jobs, "job")
            ),
            Self::SecondApplication(line) => format!(
                "a second application begins at {line}, and is left out; split the file there to \
                 see it"
            ),
            Self::EndsBeforeStart => {
                "the application ends before it starts, so its times cannot be trusted".into()
            }
            Self::MissingEvents { signs, cause } => missing_events(signs, *cause),
            Self::Overflow(owner) => {
                format!(
                    "the metrics of {owner} are absurd: their sum overflows, and is shown capped"
                )
            }
        }
    }
}

fn missing_segments(first: u64, last: u64) -> String {
    if first == last {
        format!("segment {first} is missing, and all its events with it")
    } else {
        format!("segments {first} to {last} are missing, and all their events with them")
    }
}

fn missing_start(first_event: Option<String>) -> String {
    let mut message = String::from("the application's start event is missing");
    if let Some(time) = first_event {
        message += &format!("; the numbers cover only what follows {time}");
    }
    message
}

fn missing_events(signs: &[Sign], cause: LossCause) -> String {
    let signs: Vec<_> = signs.iter().map(Sign::to_string).collect();
    let mut message = format!(
        "events are missing, so totals are too low: {}",
        signs.join(", ")
    );
    if cause == LossCause::DroppedBySpark {
        message += "; Spark drops events when its listener queue is full";
    }
    message
}

impl FileFault {
    fn show(&self, name: &str) -> String {
        match self {
            Self::Gap(gap) => format!("{name}, after line {}: {}", gap.after_line, gap.cause),
            Self::MoreGaps(count) => {
                format!("{name} has {} further on", plural(*count, "more gap"))
            }
            Self::CutInBlock { codec, after_line } => {
                let codec = codec.name();
                format!("{name} is cut short inside a {codec} block, after line {after_line}")
            }
            Self::CutInLine(line) => format!("{name} is cut short inside line {line}"),
            Self::BadLine { line, reason } => {
                format!("{name}, line {line} was passed over: {reason}")
            }
            Self::MoreBadLines(count) => {
                format!(
                    "{name} has {} that could not be read",
                    plural(*count, "more line")
                )
            }
            Self::SegmentsMissingBefore(count) => {
                let verb = if *count == 1 { "is" } else { "are" };
                format!("{} {verb} missing before {name}", plural(*count, "segment"))
            }
            Self::ShrankWhileFollowed => {
                format!("{name} shrank while it was followed, so it was read again from its start")
            }
        }
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::EndsWithoutStart { of, count, first } => {
                let ends = plural(*count, of.noun());
                write!(formatter, "{ends} ended with no start (first at {first})")
            }
            Self::JobsStartedTwice { count, first } => {
                let jobs = plural(*count, "job");
                write!(formatter, "{jobs} started twice (first at {first})")
            }
            Self::TooFewTaskEnds {
                stages,
                first_stage,
                ended,
                planned,
            } => write!(
                formatter,
                "{} succeeded without all task ends (stage {first_stage} has {} of {})",
                plural(*stages, "stage"),
                units::count(*ended),
                units::count(*planned)
            ),
            Self::NeverEnded {
                of,
                count,
                first_id,
            } => {
                let noun = of.noun();
                let unended = plural(*count, noun);
                write!(formatter, "{unended} never ended (first {noun} {first_id})")
            }
        }
    }
}

impl Work {
    fn noun(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::Stage => "stage",
            Self::Task => "task",
        }
    }
}

impl fmt::Display for LinePosition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "line {} of {file}", self.number),
            None => write!(formatter, "line {}", self.number),
        }
    }
}

impl fmt::Display for MetricsOwner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stage { label } => write!(formatter, "stage {label}"),
            Self::Executor { id } => write!(formatter, "executor {id}"),
        }
    }
}
