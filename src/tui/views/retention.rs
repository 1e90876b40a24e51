//! What the cleaner will delete from the open directory.

use std::sync::Arc;

use anyhow::{Context, Result};
use ratatui::style::Style;

use super::heading::{Facts, heading};
use crate::retention::{Amount, Health, Plan, Verdict, keys};
use crate::table::{State, Target, Tone, retention};
use crate::tui::charts::Ages;
use crate::tui::page::{Content, Document, Page, Pane, Scene};
use crate::tui::{policy, theme};
use crate::units::{bytes, count, plural};

const AGE_BUCKETS: usize = 36;
/// A directory that fills up later than in this many days is not said to fill up.
const MAX_DAYS_LEFT: f64 = 1_000.0;

pub fn page(scene: &Scene) -> Result<Page> {
    let directory = scene.directory.as_ref().context("no directory is open")?;
    let plan = Arc::new(scene.policy.plan(directory, scene.now, &scene.ticket)?);
    let health = plan.health();
    let heading = heading([rules(&plan), verdicts(&health), room(&health)]);
    let panes = vec![
        pane("By age", &plan, ages),
        pane("Entries", &plan, retention::table)
            .when_empty("The directory is empty.")
            .focused(),
        pane("Notes", &plan, move |plan| notes(plan, &health)),
        pane("Owners", &plan, |plan| retention::owners(plan)),
        pane("Settings", &plan, |plan| {
            retention::settings(&plan.settings.shown)
        })
        .beside(),
    ];
    let settings = [keys::MAX_AGE, keys::MAX_NUM, policy::SERVER];
    Ok(Page {
        heading,
        panes,
        related: settings.map(Target::Setting).into(),
    })
}

fn pane<C: Into<Content>>(
    title: &'static str,
    plan: &Arc<Plan>,
    content: impl Fn(&Arc<Plan>) -> C + Send + Sync + 'static,
) -> Pane {
    let plan = plan.clone();
    Pane::new(title, move |_, _| Ok(content(&plan).into()))
}

fn ages(plan: &Arc<Plan>) -> Content {
    let histogram = plan.histogram(AGE_BUCKETS);
    Content::Chart(Arc::new(Ages { histogram }))
}

fn rules(plan: &Plan) -> Facts {
    let settings = &plan.settings;
    let max_age = settings.shown.iter().find(|it| it.key == keys::MAX_AGE);
    let max_age = max_age.map_or("", |shown| &shown.value);
    let max_num = if settings.max_num == i64::from(i32::MAX) {
        "off".into()
    } else {
        count(settings.max_num)
    };
    Facts::default()
        .strong(format!("maxAge {max_age}"))
        .strong(format!("maxNum {max_num}"))
        .and(settings.servers.to_string())
        .faint((!plan.is_settled()).then_some("by names alone"))
}

/// `12 (3.4 GiB)`
fn show_amount(amount: Amount) -> String {
    let entries = count(amount.entries as i64);
    format!("{entries} ({})", bytes(amount.bytes as i64))
}

/// What will be deleted is said even if it is nothing.
fn verdicts(health: &Health) -> Facts {
    let mut facts = Facts::default();
    for verdict in Verdict::ALL {
        let amount = health.totals[verdict];
        if amount.entries > 0 || verdict == Verdict::Delete {
            let State { tone, word: name } = verdict.into();
            let fact = format!("{name} {}", show_amount(amount));
            facts = facts.styled(theme::marked(tone, &fact), theme::tone(tone));
        }
    }
    facts
}

fn room(health: &Health) -> Facts {
    let overdue = format!("overdue {}", show_amount(health.backlog));
    let arrivals = format!("{:.0} new a day", health.arrivals_per_day);
    let mut room = format!("room for {}", count(health.headroom));
    if let Some(days) = health.days_left
        && days < MAX_DAYS_LEFT
    {
        room += &format!(", {}", plural(days as i64, "day"));
    }
    Facts::default()
        .styled(overdue, warning_if(health.has_backlog()))
        .faint(Some(arrivals))
        .styled(room, warning_if(health.is_short_of_room()))
}

fn warning_if(is_alarming: bool) -> Style {
    if is_alarming {
        theme::tone(Tone::Warning)
    } else {
        theme::FAINT
    }
}

/// Warnings come first.
fn notes(plan: &Plan, health: &Health) -> Document {
    let notes = plan.notes(health);
    let mut document = Document::default();
    for note in notes.iter().filter(|note| note.is_warning) {
        document.add_marked(Tone::Warning, &note.text);
    }
    for problem in &plan.inventory.problems {
        document.add_marked(Tone::Warning, problem);
    }
    for note in notes.iter().filter(|note| !note.is_warning) {
        document.add_marked(Tone::Quiet, &note.text);
    }
    document.add("This is a preview. emberlog deletes nothing.", theme::FAINT);
    document
}
