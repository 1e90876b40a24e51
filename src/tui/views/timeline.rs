//! Timelines: of the application, of a job's stages, and of a stage's tasks.

use std::sync::Arc;

use anyhow::Result;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::analysis::slots::{self, Slot};
use crate::analysis::{Occupancy, Period, cores};
use crate::event::StageKey;
use crate::ingest::Snapshot;
use crate::model::Status;
use crate::table::timeline::{self, Stretch, StretchKind};
use crate::table::{Rank, Tone};
use crate::tui::page::{Content, Lanes, Page, Pane, Rows, Scene};
use crate::tui::theme::{self, span};

const BLANK: (char, Style) = (' ', theme::PLAIN);

/// The start and the end of each of `width` cells.
fn cells((from, to): (i64, i64), width: usize) -> impl Iterator<Item = (f64, f64)> {
    let length = (to - from).max(1) as f64 / width as f64;
    (0..width).map(move |cell| {
        (
            from as f64 + length * cell as f64,
            from as f64 + length * (cell + 1) as f64,
        )
    })
}

fn legend(entries: &[((char, Style), &str)]) -> Line<'static> {
    entries
        .iter()
        .flat_map(|((symbol, style), what)| {
            [
                span(symbol.to_string(), *style),
                span(format!(" {what}  "), theme::FAINT),
            ]
        })
        .collect()
}

struct Stretches {
    rows: Arc<[Stretch]>,
    period: (i64, i64),
    /// Busy and held.
    cores: Option<(Occupancy, Occupancy)>,
}

impl Stretches {
    fn content(
        snapshot: &Arc<Snapshot>,
        rows: Vec<Stretch>,
        cores: Option<(Occupancy, Occupancy)>,
    ) -> Content {
        let rows: Arc<[Stretch]> = rows.into();
        let period = rows
            .iter()
            .filter_map(|row| row.period)
            .map(|period| (period.start, period.end))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0, 1));
        let table = timeline::table(snapshot, rows.clone(), Rank::OnRequest);
        Content::Table(Rows {
            lanes: Some(Arc::new(Self {
                rows,
                period,
                cores,
            })),
            ..table.into()
        })
    }
}

const JOB: (char, Style) = ('▆', theme::BAR);
const STAGE: (char, Style) = ('━', theme::ACCENT);
const CRITICAL: (char, Style) = ('▆', theme::tone(Tone::Warning));
const EXECUTOR: (char, Style) = ('─', theme::tone(Tone::Good));
const FAILED: (char, Style) = ('✖', theme::tone(Tone::Bad));

impl Lanes for Stretches {
    fn period(&self) -> (i64, i64) {
        self.period
    }

    fn paint(&self, row: u32, period: (i64, i64), width: usize) -> Vec<(char, Style)> {
        let row = &self.rows[row as usize];
        if let (Some((busy, held)), StretchKind::Cores) = (&self.cores, row.kind) {
            let level = |(busy, held): (f64, f64)| match theme::level(busy / held.max(busy)) {
                ' ' if held > 0.0 => ('·', theme::FAINT),
                level => (level, theme::SECOND),
            };
            let period = Period::new(period.0, period.1);
            return busy
                .means(period, width)
                .into_iter()
                .zip(held.means(period, width))
                .map(level)
                .collect();
        }
        let Some((start, end)) = row
            .period
            .map(|Period { start, end }| (start as f64, (end as f64).max(start as f64 + 0.01)))
        else {
            return vec![BLANK; width];
        };
        let (symbol, style) = match row.kind {
            _ if row.is_critical => CRITICAL,
            StretchKind::Job => JOB,
            StretchKind::Stage => STAGE,
            _ => EXECUTOR,
        };
        let paint = |(from, to): (f64, f64)| match row.state.0 {
            _ if to <= start || from >= end => BLANK,
            Tone::Bad if to >= end => FAILED,
            Tone::Bad => (symbol, FAILED.1),
            _ => (symbol, style),
        };
        cells(period, width).map(paint).collect()
    }

    fn legend(&self) -> Line<'static> {
        match self.cores {
            Some(_) => legend(&[
                (('▅', theme::SECOND), "busy of held cores"),
                (JOB, "job"),
                (STAGE, "stage"),
                (EXECUTOR, "executor"),
                (FAILED, "failed or lost"),
            ]),
            None => legend(&[
                (CRITICAL, "critical path (★)"),
                (STAGE, "other stage"),
                (FAILED, "failed"),
                (('└', theme::PLAIN), "feeds the stage above"),
            ]),
        }
    }
}

pub fn page(scene: &Scene) -> Result<Page> {
    Ok(Page::of(Pane::of(
        "Timeline",
        scene.snapshot()?,
        |snapshot| {
            let app = &snapshot.app;
            Stretches::content(
                snapshot,
                timeline::of_application(app),
                Some((cores::busy(app), cores::held(app))),
            )
        },
    )))
}

pub fn of_job(snapshot: &Arc<Snapshot>, id: i32) -> Pane {
    Pane::of("Graph", snapshot, move |snapshot| {
        Stretches::content(
            snapshot,
            snapshot
                .app
                .job(id)
                .map_or(Vec::new(), |job| timeline::of_job(&snapshot.app, job)),
            None,
        )
    })
}

struct Slots {
    snapshot: Arc<Snapshot>,
    slots: Arc<[Slot]>,
    period: (i64, i64),
}

const SHUFFLE: (char, Style) = ('▒', theme::SECOND);
const OVERHEAD: (char, Style) = ('░', theme::ACCENT);
/// For each of [`slots::PHASES`].
const PHASES: [(char, Style); slots::PHASES.len()] = [
    ('·', theme::PLAIN),
    OVERHEAD,
    SHUFFLE,
    ('▆', theme::tone(Tone::Good)),
    ('▃', theme::tone(Tone::Warning)),
    SHUFFLE,
    OVERHEAD,
];
/// A cell may cover thousands of tasks; this many are looked at for a failure.
const TASKS_PER_CELL: usize = 32;

impl Lanes for Slots {
    fn period(&self) -> (i64, i64) {
        self.period
    }

    /// Each cell shows the phase at its middle, so that many short tasks show each phase in proportion.
    fn paint(&self, row: u32, period: (i64, i64), width: usize) -> Vec<(char, Style)> {
        let (app, rows) = (&self.snapshot.app, &self.slots[row as usize].rows);
        let launched_by =
            |time: f64| rows.partition_point(|row| app.task(*row).launched() as f64 <= time);
        let paint = |(from, to): (f64, f64)| {
            let near = rows[launched_by(from).saturating_sub(1)..launched_by(to)]
                .iter()
                .take(TASKS_PER_CELL)
                .map(|row| app.task(*row));
            let mut within = near.filter(|task| task.ended() as f64 >= from);
            if within.clone().any(|task| task.status() == Status::Failed) {
                return FAILED;
            }
            let middle = (from + to) / 2.0;
            let at_middle = launched_by(middle)
                .checked_sub(1)
                .map(|place| app.task(rows[place]))
                .filter(|task| task.ended() as f64 >= middle);
            let Some(task) = at_middle.or_else(|| within.next()) else {
                return BLANK;
            };
            let mut into = (middle
                .max(task.launched() as f64)
                .min(task.ended() as f64 - 0.5)
                - task.launched() as f64) as i64;
            let phase = slots::phases(task).into_iter().position(|millis| {
                into -= millis;
                into < 0
            });
            PHASES[phase.unwrap_or(0)]
        };
        cells(period, width).map(paint).collect()
    }

    fn legend(&self) -> Line<'static> {
        legend(&[
            (PHASES[0], "delay"),
            (OVERHEAD, "(de)serialising"),
            (SHUFFLE, "shuffle"),
            (PHASES[3], "computing"),
            (PHASES[4], "GC"),
            (FAILED, "failed"),
        ])
    }
}

pub fn of_stage(snapshot: &Arc<Snapshot>, key: StageKey) -> Pane {
    let pane = Pane::of("Timeline", snapshot, move |snapshot| {
        let slots: Arc<[Slot]> = slots::of_stage(&snapshot.app, key).into();
        let period = snapshot
            .app
            .tasks_of(key)
            .map(|task| (task.launched(), task.ended()))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let table = crate::table::slots::table(snapshot, key, slots.clone(), Rank::OnRequest);
        let lanes = Slots {
            snapshot: snapshot.clone(),
            slots,
            period: period.map_or((0, 1), |(start, end)| (start, end.max(start + 1))),
        };
        Content::Table(Rows {
            lanes: Some(Arc::new(lanes)),
            ..table.into()
        })
    });
    pane.or_else("No task has started.")
}
