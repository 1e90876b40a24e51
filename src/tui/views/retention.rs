//! What the cleaner will delete from the open directory.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use crate::retention::{Amount, Health, Plan, Verdict, keys};
use crate::table::{Link, State, Tone, retention};
use crate::tui::page::{Content, Document, Page, Pane, Scene};
use crate::tui::widgets::ages::Ages;
use crate::tui::{policy, theme};
use crate::units::{bytes, count, plural};

const BUCKETS: usize = 36;

pub fn page(scene: &Scene) -> Result<Page> {
    let directory = scene.directory.as_ref().context("no directory is open")?;
    let plan = Arc::new(scene.policy.plan(directory, scene.now, &scene.ticket)?);
    let health = plan.health();
    let of_plan = |title, content: fn(&Arc<Plan>, &Health) -> Content| {
        let (plan, health) = (plan.clone(), health.clone());
        Pane::new(title, move |_, _| Ok(content(&plan, &health)))
    };
    let panes = vec![
        of_plan("By age", |plan, _| {
            Content::Chart(Arc::new(Ages(plan.histogram(BUCKETS))))
        }),
        of_plan("Entries", |plan, _| retention::table(plan).into())
            .focused()
            .or_else("The directory is empty."),
        of_plan("Notes", |plan, health| notes(plan, health).into()),
        of_plan("Owners", |plan, _| retention::owners(plan).into()),
        of_plan("Settings", |plan, _| {
            retention::settings(&plan.settings.shown).into()
        })
        .beside(),
    ];
    let related = [keys::MAX_AGE, keys::MAX_NUM, policy::SERVER]
        .map(Link::Setting)
        .into();
    Ok(Page {
        heading: heading([rules(&plan), verdicts(&health), room(&health)]),
        panes,
        related,
    })
}

fn rules(plan: &Plan) -> Facts {
    let settings = &plan.settings;
    let max_age = settings
        .shown
        .iter()
        .find(|shown| shown.key == keys::MAX_AGE)
        .map_or("", |shown| &shown.value);
    let max_num = if settings.max_num == i64::from(i32::MAX) {
        "off".into()
    } else {
        count(settings.max_num)
    };
    Facts::default()
        .styled(format!("maxAge {max_age}"), theme::STRONG)
        .styled(format!("maxNum {max_num}"), theme::STRONG)
        .and(settings.servers.to_string())
        .faint((!plan.is_settled()).then_some("by names alone"))
}

fn amount(amount: Amount) -> String {
    format!(
        "{} ({})",
        count(amount.entries as i64),
        bytes(amount.bytes as i64)
    )
}

fn verdicts(health: &Health) -> Facts {
    let shown = Verdict::ALL
        .into_iter()
        .filter(|it| *it == Verdict::Delete || health.totals[*it].entries > 0);
    shown.fold(Facts::default(), |facts, verdict| {
        let State(tone, name) = verdict.into();
        facts.styled(
            format!(
                "{} {name} {}",
                theme::symbol(tone),
                amount(health.totals[verdict])
            ),
            theme::tone(tone),
        )
    })
}

fn room(health: &Health) -> Facts {
    let alarm = |is_raised| {
        if is_raised {
            theme::tone(Tone::Warning)
        } else {
            theme::FAINT
        }
    };
    let days = health
        .days_left
        .filter(|days| *days < 1_000.0)
        .map(|days| format!(", {}", plural(days as i64, "day")));
    Facts::default()
        .styled(
            format!("overdue {}", amount(health.backlog)),
            alarm(health.has_backlog()),
        )
        .faint(Some(format!("{:.0} new a day", health.arrivals_per_day)))
        .styled(
            format!(
                "room for {}{}",
                count(health.headroom),
                days.unwrap_or_default()
            ),
            alarm(health.is_short_of_room()),
        )
}

fn notes(plan: &Plan, health: &Health) -> Document {
    let problems = plan
        .inventory
        .problems
        .iter()
        .map(|problem| (true, problem.clone()));
    let mut notes: Vec<_> = plan
        .notes(health)
        .into_iter()
        .map(|it| (it.is_warning, it.text))
        .chain(problems)
        .collect();
    notes.sort_by_key(|(is_warning, _)| !is_warning);
    let mut document = Document::default();
    for (is_warning, text) in notes {
        let tone = if is_warning {
            Tone::Warning
        } else {
            Tone::Quiet
        };
        document.add(
            &format!("{} {text}", theme::symbol(tone)),
            theme::tone(tone),
        );
    }
    document.add("This is a preview. emberlog deletes nothing.", theme::FAINT);
    document
}
