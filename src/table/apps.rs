//! The list of applications.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Rank::*;
use super::{Builder, Column, Kind, Link, State, Table, Tone};
use crate::catalog::Listing;
use crate::units::Unit::*;

/// The latest first. Each row links to the number that comes with its listing.
pub fn table(mut rows: Vec<(usize, Arc<Listing>)>, with_outcomes: bool) -> Table {
    rows.sort_by_cached_key(|(_, listing)| Reverse(listing.recency()));
    let nameless = rows.iter().any(|(_, listing)| listing.head.id.is_none());
    let mut table = Builder::new((), rows);
    table.add(
        Column::identifier("app_id", if with_outcomes { Medium } else { Always })
            .titled("Application"),
        |_, (_, app)| app.head.id.as_deref().into(),
    );
    table.add(
        Column::text("attempt", High).titled("Try"),
        |_, (_, app)| app.head.attempt.as_deref().into(),
    );
    table.add(Column::text("name", Always), |_, (_, app)| {
        app.head.name.as_deref().into()
    });
    if with_outcomes {
        table.add(Column::state("outcome", Always), |_, (_, app)| {
            app.outcome.as_ref().map(|outcome| outcome.verdict).into()
        });
    }
    table.add(
        Column::state("state", if with_outcomes { Low } else { Always }),
        |_, (_, app)| state(app).into(),
    );
    table.add(
        Column::new("completed", Kind::Flag, OnRequest),
        |_, (_, app)| app.is_completed().into(),
    );
    table.add(Column::text("user", Low), |_, (_, app)| {
        app.head.user.as_deref().into()
    });
    table.add(Column::number("started", Time, Always), |_, (_, app)| {
        app.head.started.into()
    });
    table.add(Column::number("ended", Time, OnRequest), |_, (_, app)| {
        app.tail.and_then(|tail| tail.ended).into()
    });
    table.add(Column::number("duration", Millis, Always), |_, (_, app)| {
        app.duration().into()
    });
    table.add(Column::number("size", Bytes, Low), |_, (_, app)| {
        (!app.log.root.is_history_server())
            .then(|| app.log.size())
            .into()
    });
    table.add(
        Column::text("spark_version", Low).titled("Spark"),
        |_, (_, app)| app.head.spark_version.as_deref().into(),
    );
    if with_outcomes {
        let failed_jobs = Column::number("failed_jobs", Count, OnRequest);
        table.add(failed_jobs, |_, (_, app)| {
            app.outcome
                .as_ref()
                .map(|outcome| outcome.failed_jobs)
                .into()
        });
        let failed_tasks = Column::number("failed_tasks", Count, Medium);
        table.add(failed_tasks, |_, (_, app)| {
            app.outcome
                .as_ref()
                .map(|outcome| outcome.failed_tasks)
                .into()
        });
        table.add(Column::text("cause", High), |_, (_, app)| {
            app.outcome
                .as_ref()
                .and_then(|outcome| outcome.cause.as_deref())
                .into()
        });
    }
    table.add(
        Column::identifier("path", if nameless { Medium } else { Low }),
        |_, (_, app)| app.log.show().into(),
    );
    table.linked(|_, (place, _)| Some(Link::Log(*place)))
}

fn state(app: &Listing) -> State {
    match (app.is_completed(), app.log.in_progress) {
        (true, _) => State(Tone::Good, "completed"),
        (false, Some(true)) => State(Tone::Busy, "in-progress"),
        (false, _) => State(Tone::Warning, "incomplete"),
    }
}
