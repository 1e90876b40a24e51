//! Two marked applications, compared.

use anyhow::{Context, Result};

use super::heading::{Facts, heading};
use crate::diagnose::compare::compare;
use crate::ingest::{Loader, Options, Snapshot};
use crate::table::{Tone, changes};
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::theme;

pub fn page(scene: &Scene, places: [usize; 2]) -> Result<Page> {
    let [a, b] = places.map(|place| scene.listings.get(place).cloned().flatten());
    let mut runs = a
        .zip(b)
        .map(<[_; 2]>::from)
        .context("one of the logs has gone")?;
    runs.sort_by_key(|run| run.recency());
    let [before, after] = runs.map(|run| {
        let options = Options {
            reveal: scene.reveal,
            ..Options::default()
        };
        let loader = Loader::new(run.log.clone().downloaded()?, options, scene.cache.clone());
        loader
            .load(|_| scene.ticket.is_wanted())?
            .context("reading was cancelled")
    });
    let (before, after) = (before?, after?);
    let comparison = compare(&before, &after, scene.now);
    let verdict = Facts::default().styled(changes::headline(&comparison), theme::STRONG);
    let heading = heading(
        describe("Before", &before)
            .into_iter()
            .chain(describe("After ", &after))
            .chain([verdict]),
    );
    let pane = Pane::ready("Changes", changes::table(&comparison, &scene.zone))
        .or_else("Nothing that matters changed.");
    Ok(Page {
        heading,
        ..Page::of(pane)
    })
}

/// The run, and what its log lacks.
fn describe(when: &str, Snapshot { app, problems, .. }: &Snapshot) -> [Facts; 2] {
    let run = Facts::default()
        .and(format!("{when}  {}", app.name().unwrap_or("")))
        .faint(app.id())
        .faint(
            app.start
                .as_ref()
                .and_then(|start| start.attempt.as_ref())
                .map(|attempt| format!("attempt {attempt}")),
        )
        .faint(app.duration().map(crate::units::duration));
    let warn =
        |message| Facts::default().styled(format!("▲ {message}"), theme::tone(Tone::Warning));
    [
        run,
        problems
            .first()
            .map(|problem| warn(&problem.message))
            .unwrap_or_default(),
    ]
}
