//! Findings, and the changes between two runs.

use super::Rank::*;
use super::{Builder, Column, Kind, Link, State, Table, Tone};
use crate::diagnose::compare::Comparison;
use crate::diagnose::{Finding, Severity, Subject};
use crate::units::{self, Unit::*};

pub fn state(severity: Severity) -> State {
    match severity {
        Severity::Critical => State(Tone::Bad, "critical"),
        Severity::Warning => State(Tone::Warning, "warning"),
        Severity::Info => State(Tone::Quiet, "info"),
    }
}

pub fn link(subject: Subject) -> Link {
    match subject {
        Subject::Job(id) => Link::Job(id),
        Subject::Stage(key) => Link::Stage(key),
        Subject::Task(stage, id) => Link::Task(stage, id),
        Subject::Executor(place) => Link::Executor(place),
        Subject::Operator(query, id) => Link::Operator(query, id),
        Subject::Query(id) => Link::Query(id),
        Subject::Stream(place) => Link::Stream(place),
        Subject::Failure(id) => Link::Failure(id),
        Subject::View(name) => Link::Named(name),
    }
}

pub fn table(findings: Vec<Finding>) -> Table {
    let mut table = Builder::new((), findings);
    table.add(Column::state("severity", Always), |_, finding| {
        state(finding.severity).into()
    });
    table.add(Column::text("rule", Low), |_, finding| finding.rule.into());
    table.add(
        Column::number("cost", Millis, Always).titled("Est. cost"),
        |_, finding| finding.cost.into(),
    );
    table.add(Column::number("count", Count, OnRequest), |_, finding| {
        finding.count.into()
    });
    table.add(Column::text("summary", Always), |_, finding| {
        finding.summary.as_str().into()
    });
    table.add(Column::text("evidence", OnRequest), |_, finding| {
        finding.evidence.join("\n").into()
    });
    table.add(Column::text("advice", OnRequest), |_, finding| {
        finding.advice.as_str().into()
    });
    table.add(Column::number("stage_id", Id, OnRequest), |_, finding| {
        finding.stage.map(|(id, _)| id).into()
    });
    table.add(
        Column::number("stage_attempt", Id, OnRequest),
        |_, finding| finding.stage.map(|(_, attempt)| attempt).into(),
    );
    table.add(Column::number("job_id", Id, OnRequest), |_, finding| {
        finding.job.into()
    });
    table.add(Column::number("sql_id", Id, OnRequest), |_, finding| {
        finding.sql.into()
    });
    table.linked(|_, finding| Some(link(finding.subject)))
}

pub fn changes(comparison: &Comparison) -> Table {
    let mut table = Builder::new(comparison.time, comparison.changes.clone());
    table.add(Column::text("kind", Always), |_, change| {
        change.kind.name().into()
    });
    table.add(Column::text("subject", Always), |_, change| {
        change.subject.as_str().into()
    });
    table.add(Column::text("before", Always), |_, change| {
        change.before.as_deref().into()
    });
    table.add(Column::text("after", Always), |_, change| {
        change.after.as_deref().into()
    });
    table.add(
        Column::number("time_change", Millis, High).titled("Time"),
        |_, change| change.time.into(),
    );
    table.add(
        Column::new("share_percent", Kind::Number(Count), Medium).titled("% of change"),
        |whole, change| {
            change
                .time
                .filter(|_| whole.abs() >= units::SECOND)
                .map(|time| (time as f64 * 100.0 / *whole as f64).round() as i64)
                .into()
        },
    );
    table.build()
}

/// The difference in run time, and what accounts for most of it.
pub fn verdict(comparison: &Comparison) -> String {
    let Comparison { time, changes } = comparison;
    let (by, direction) = (
        units::duration(time.saturating_abs()),
        if *time > 0 { "longer" } else { "shorter" },
    );
    let same_way = changes
        .iter()
        .filter(|change| change.kind == crate::diagnose::compare::Kind::Time);
    match same_way
        .filter_map(|change| Some((change.time? * time.signum(), change)))
        .max_by_key(|(time, _)| *time)
    {
        _ if changes.is_empty() => "No change.".into(),
        Some((most @ 1.., change)) => format!(
            "The later run was {by} {direction}; {} of that is in {}.",
            units::duration(most.min(time.saturating_abs())),
            change.subject
        ),
        _ if *time == 0 => "Both runs took the same time.".into(),
        _ => format!("The later run was {by} {direction}."),
    }
}
