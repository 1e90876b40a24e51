//! Goes to anything by typing a little of its name.

use std::cmp::Reverse;

use anyhow::Result;
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use super::{ENVIRONMENT, Needs, VIEWS};
use crate::table::{Builder, Column, Link, Rank};
use crate::text;
use crate::tui::keys::{self, Action};
use crate::tui::page::{Page, Pane, Scene};

const MOST_MATCHES: usize = 200;
const LONGEST_DETAIL: usize = 100;

struct Place {
    name: String,
    detail: String,
    link: Link,
}

fn places(scene: &Scene) -> Vec<Place> {
    let place = |name: String, detail: &str, link| Place {
        name,
        detail: text::fit(detail, LONGEST_DETAIL).into(),
        link,
    };
    let is_open = |needs: &Needs| match needs {
        Needs::Nothing => true,
        Needs::Directory => scene.directory.is_some(),
        Needs::Log => scene.snapshot.is_some(),
    };
    let views = VIEWS
        .iter()
        .filter(|view| is_open(&view.needs) && !view.about.is_empty());
    let mut places: Vec<_> = views
        .map(|view| place(view.title.into(), view.about, Link::Named(view.name)))
        .collect();
    let commands = [
        Action::Open,
        Action::Follow,
        Action::Reload,
        Action::Save,
        Action::Copy,
        Action::Zone,
        Action::Quit,
    ];
    let commands = keys::bindings().filter(|binding| commands.contains(&binding.action));
    places.extend(commands.map(|binding| {
        place(
            text::sentence(binding.label),
            binding.help,
            Link::Named(binding.label),
        )
    }));
    if let Some(app) = scene.snapshot.as_ref().map(|snapshot| &snapshot.app) {
        places.extend(app.jobs.iter().map(|job| {
            place(
                format!("Job {}", job.id),
                app.text(job.title()),
                Link::Job(job.id),
            )
        }));
        places.extend(app.stages.iter().map(|stage| {
            place(
                format!("Stage {}", stage.label()),
                app.text(stage.name),
                Link::Stage(stage.key()),
            )
        }));
        let queries = app.executions.values();
        places.extend(queries.map(|query| {
            place(
                format!("Query {}", query.id),
                query.description.map_or("", |text| app.text(text)),
                Link::Query(query.id),
            )
        }));
        let streams = app.streams.iter().enumerate();
        places.extend(streams.map(|(at, stream)| {
            place(
                format!("Stream {}", app.text(stream.title())),
                app.text(stream.run_id),
                Link::Stream(at),
            )
        }));
        let settings = app.environment.spark.iter();
        places.extend(settings.map(|(key, value)| {
            place(
                key.into(),
                value,
                Link::Filtered(ENVIRONMENT, format!("\"{key}\"")),
            )
        }));
        let executors = app.executors.iter().zip(0..);
        places.extend(executors.map(|(one, at)| {
            place(
                format!("Executor {}", app.text(one.id)),
                app.text(one.host),
                Link::Executor(at),
            )
        }));
    }
    let apps = scene.listed().map(|(at, app)| {
        (
            app.head.name.as_deref().unwrap_or(""),
            app.head.id.as_deref().unwrap_or(""),
            at,
        )
    });
    places.extend(apps.map(|(name, id, at)| place(format!("App {name}"), id, Link::Log(at))));
    places
}

/// A name typed in full comes first, then loose matches of names, then of details.
fn score(matcher: &SkimMatcherV2, place: &Place, typed: &str) -> Option<(u8, i64)> {
    let squeezed = place
        .name
        .chars()
        .filter(|c| *c != ' ')
        .map(|c| c.to_ascii_lowercase());
    if typed.is_empty() || squeezed.eq(typed.chars()) {
        return Some((2, 0));
    }
    let in_detail = || Some((0, matcher.fuzzy_match(&place.detail, typed)?));
    matcher
        .fuzzy_match(&place.name, typed)
        .map(|score| (1, score - place.name.len() as i64))
        .or_else(in_detail)
}

pub fn page(scene: &Scene) -> Result<Page> {
    let (places, snapshot) = (places(scene), scene.snapshot.clone());
    let pane = Pane::new("Go to", move |query, ticket| {
        let (matcher, typed) = (
            SkimMatcherV2::default().ignore_case(),
            query.filter.to_lowercase().replace(' ', ""),
        );
        let wanted = places.iter().take_while(|_| ticket.is_wanted());
        let mut scored: Vec<_> = wanted
            .filter_map(|place| Some((score(&matcher, place, &typed)?, place)))
            .collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        // There are too many tasks to list, so one is looked up by its id.
        let task = typed
            .strip_prefix("task")
            .and_then(|id| id.parse().ok())
            .zip(snapshot.as_ref())
            .and_then(|(id, snapshot): (i64, _)| {
                let stage = snapshot
                    .app
                    .all_tasks()
                    .find(|task| task.id() == id)?
                    .stage();
                Some((
                    format!("Task {id}"),
                    format!("of stage {}", stage.label()),
                    Link::Task(stage.key(), id),
                ))
            });
        let best = scored
            .into_iter()
            .take(MOST_MATCHES)
            .map(|(_, place)| (place.name.clone(), place.detail.clone(), place.link.clone()));
        let mut table = Builder::new((), task.into_iter().chain(best).collect());
        table.add(Column::text("name", Rank::Always), |_, (name, ..)| {
            name.as_str().into()
        });
        table.add(Column::text("detail", Rank::High), |_, (_, detail, _)| {
            detail.as_str().into()
        });
        Ok(table.linked(|_, (.., link)| Some(link.clone())).into())
    });
    Ok(Page::of(pane.answering_query()))
}
