//! The list of applications.

use anyhow::Result;

use super::heading::{Facts, heading};
use crate::analysis::Verdict;
use crate::table::apps;
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::theme;
use crate::units;

pub fn page(scene: &Scene) -> Result<Page> {
    let rows: Vec<_> = scene
        .listed()
        .map(|(place, listing)| (place, listing.clone()))
        .collect();
    let failed = rows
        .iter()
        .filter(|(_, app)| {
            app.outcome
                .as_ref()
                .is_some_and(|outcome| outcome.verdict == Verdict::Failed)
        })
        .count();
    let unfinished = rows.iter().filter(|(_, app)| !app.is_completed()).count();
    let unread = rows.iter().filter(|(_, app)| app.outcome.is_none()).count();
    let size = rows
        .iter()
        .fold(0u64, |sum, (_, app)| sum.saturating_add(app.log.size()));
    let facts = Facts::default()
        .styled(
            scene
                .directory
                .as_ref()
                .map(|directory| directory.show())
                .unwrap_or_default(),
            theme::STRONG,
        )
        .counted(
            rows.len(),
            "log",
            &[
                (failed as i64, "failed"),
                (unfinished as i64, "unfinished"),
                (unread as i64, "not read yet"),
            ],
        )
        .and(units::bytes(size as i64));
    let marked = scene
        .marked
        .first()
        .and_then(|place| scene.listings.get(*place)?.as_ref())
        .map(|app| {
            format!(
                "★ {} is marked; space on another compares the two",
                app.head.id.as_deref().unwrap_or("one log")
            )
        });
    let marked = marked.into_iter().fold(Facts::default(), |facts, marked| {
        facts.styled(marked, theme::ACCENT)
    });
    let pane = Pane::ready("Applications", apps::table(rows, true))
        .or_else("No event log is here now. New ones appear as they are written.");
    Ok(Page {
        heading: heading([facts, marked]),
        ..Page::of(pane)
    })
}
