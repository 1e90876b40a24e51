//! Turns a link into a page. Views read the scene, and know nothing of the screen's size or the keys.

mod apps;
mod diff;
mod events;
mod executor;
mod heading;
mod help;
mod job;
mod lists;
mod overview;
mod palette;
pub mod picker;
mod query;
mod retention;
mod segments;
mod stage;
mod stream;
mod task;
mod timeline;

use anyhow::{Context, Result, bail};

use super::keys::Action;
use super::page::{Document, Page, Pane, Scene};
use crate::retention::keys;
use crate::table::Link;

pub const APPS: &str = "apps";
pub const RETENTION: &str = "retention";
pub const OVERVIEW: &str = "overview";
pub const ENVIRONMENT: &str = "env";
pub const SEGMENTS: &str = "segments";
pub const HELP: &str = "keys";
pub const PALETTE: &str = "palette";
pub const PROBLEMS: &str = "problems";

pub const DIRECTORY_TABS: &[&str] = &[APPS, RETENTION];
pub const LOG_TABS: &[&str] = &[
    OVERVIEW,
    "jobs",
    "stages",
    "sql",
    "executors",
    "timeline",
    "streams",
    "more",
];

#[derive(PartialEq)]
pub enum Needs {
    Nothing,
    Directory,
    Log,
}

pub struct View {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub needs: Needs,
    build: fn(&Scene) -> Result<Page>,
}

macro_rules! views {
    ($($name:expr, $title:literal, $needs:ident, $build:expr, $about:literal;)*) => {
        pub const VIEWS: &[View] = &[$(View { name: $name, title: $title, about: $about, needs: Needs::$needs, build: $build }),*];
    };
}

views! {
    APPS, "Applications", Directory, apps::page, "The logs of this directory";
    RETENTION, "Retention", Directory, retention::page, "What the History Server's cleaner will delete";
    OVERVIEW, "Overview", Log, overview::page, "How the run ended, and why";
    "jobs", "Jobs", Log, lists::jobs, "Every job";
    "stages", "Stages", Log, lists::stages, "Every attempt of every stage";
    "executors", "Executors", Log, lists::executors, "Totals, memory, and how each one ended";
    "sql", "SQL", Log, lists::sql, "Queries and their plans";
    "timeline", "Timeline", Log, timeline::page, "Jobs, stages and executors on one axis";
    "streams", "Streams", Log, stream::list, "Streaming queries and their batches";
    "more", "More", Log, lists::more, "The other views";
    "findings", "Findings", Log, overview::findings, "Every finding in full, with its evidence and advice";
    "tasks", "Tasks", Log, lists::tasks, "Every task of the application";
    "failures", "Failures", Log, lists::failures, "Failed and killed tasks, grouped by cause";
    "storage", "Storage", Log, lists::storage, "Cached RDDs and tables";
    ENVIRONMENT, "Environment", Log, lists::environment, "Settings, properties and the classpath";
    "events", "Events", Log, events::page, "The raw log, searchable";
    SEGMENTS, "Segments", Log, segments::page, "The log's files, their state, and what compaction would fold";
    "summary", "Summary", Log, lists::summary, "The application's totals";
    PROBLEMS, "Problems", Nothing, lists::problems, "What is missing from the log, and what was passed over";
    HELP, "Keys", Nothing, help::page, "What each key does";
    PALETTE, "Go to", Nothing, palette::page, "";
}

pub fn named(name: &str) -> Option<&'static View> {
    VIEWS.iter().find(|view| view.name == name)
}

pub fn build(link: &Link, scene: &Scene) -> Result<Page> {
    match link {
        Link::Named(name) => (named(name).context("there is no such view")?.build)(scene),
        Link::Filtered(name, _) => build(&Link::Named(name), scene),
        Link::Folder(path) => picker::page(scene, path),
        Link::Text(_, text) => Ok(Page::of(Pane::ready("Text", Document::plain(text)))),
        Link::Job(id) => job::page(scene, *id),
        Link::Stage(key) => stage::page(scene, *key),
        Link::Tasks(scope, sort) => lists::tasks_in(scene, scope, *sort),
        Link::Task(stage, id) => task::page(scene, *stage, *id),
        Link::Executor(place) => executor::page(scene, *place),
        Link::Failure(id) => Ok(Page::of(task::error_pane(scene.snapshot()?, *id)?)),
        Link::Query(id) => query::page(scene, *id),
        Link::Operator(query, id) => query::operator(scene, *query, *id),
        Link::Stream(place) => stream::page(scene, *place),
        Link::Rdd(id) => lists::partitions(scene, *id),
        Link::Event(line) => events::one(scene, *line),
        Link::Diff(first, second) => diff::page(scene, [*first, *second]),
        Link::Source(_) | Link::Log(_) | Link::Entry(_) | Link::Setting(_) => {
            bail!("there is no such view")
        }
    }
}

/// For the breadcrumbs.
pub fn title(link: &Link, scene: &Scene) -> String {
    let app = scene.snapshot.as_ref().map(|snapshot| &snapshot.app);
    match link {
        Link::Named(name) | Link::Filtered(name, _) => {
            named(name).map_or(*name, |view| view.title).into()
        }
        Link::Folder(_) | Link::Source(_) | Link::Log(_) | Link::Entry(_) | Link::Setting(_) => {
            "Open".into()
        }
        Link::Text(title, _) => title.clone(),
        Link::Diff(..) => "Compare".into(),
        Link::Job(id) => format!("Job {id}"),
        Link::Stage((id, 0)) => format!("Stage {id}"),
        Link::Stage((id, attempt)) => format!("Stage {id}.{attempt}"),
        Link::Tasks(..) => "Tasks".into(),
        Link::Task(_, id) => format!("Task {id}"),
        Link::Executor(place) => format!(
            "Executor {}",
            app.and_then(|app| Some(app.text(app.executors.get(*place as usize)?.id)))
                .unwrap_or("")
        ),
        Link::Query(id) => format!("Query {id}"),
        Link::Operator(_, id) => format!("Operator {id}"),
        Link::Stream(place) => app
            .and_then(|app| Some(app.text(app.streams.get(*place)?.title())))
            .unwrap_or("Stream")
            .into(),
        Link::Rdd(id) => format!("RDD {id}"),
        Link::Failure(_) => "Error".into(),
        Link::Event(line) => format!("Line {}", line + 1),
    }
}

pub fn needs_log(link: &Link) -> bool {
    match link {
        Link::Named(name) | Link::Filtered(name, _) => {
            named(name).is_some_and(|view| view.needs == Needs::Log)
        }
        Link::Folder(_) | Link::Source(_) | Link::Log(_) | Link::Text(..) | Link::Diff(..) => false,
        _ => true,
    }
}

/// Drawn over the page before it, and closed by going anywhere.
pub fn is_overlay(link: &Link) -> bool {
    matches!(link, Link::Named(HELP | PALETTE))
}

/// The key that follows a related link.
pub fn key_for(link: &Link) -> Option<Action> {
    Some(match link {
        Link::Job(_) => Action::ItsJob,
        Link::Stage(_) => Action::ItsStage,
        Link::Query(_) => Action::ItsQuery,
        Link::Executor(_) => Action::ItsExecutor,
        Link::Event(_) => Action::ItsEvent,
        Link::Setting(keys::MAX_AGE) => Action::MaxAge,
        Link::Setting(keys::MAX_NUM) => Action::MaxNum,
        Link::Setting(keys::MAX_FILES) => Action::MaxFiles,
        Link::Setting(super::policy::SERVER) => Action::Server,
        _ => return None,
    })
}
