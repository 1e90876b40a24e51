//! Matches the queries and stages of two runs by their structure, since ids shift, and says how each changed.

use std::collections::BTreeMap;

use super::{Change, Kind};
use crate::analysis::{Busy, census};
use crate::event::{Metric, Metrics};
use crate::model::{Application, Measure, Stage, pattern};
use crate::text;
use crate::units::{self, MIB, SECOND};

/// Smaller changes are noise: in time, in data, and as a share of what there was.
const LEAST_TIME: i64 = SECOND / 2;
const LEAST_BYTES: i64 = MIB;
const LEAST_SHARE: f64 = 0.1;

/// All the occurrences of one piece of work in a run, such as a query that runs in a loop.
#[derive(Default)]
struct Work<'a> {
    label: String,
    /// From the most exact to the loosest.
    keys: [String; 3],
    times: usize,
    periods: Vec<(i64, i64)>,
    /// Its share of the run's time, with time that it shared with others split evenly.
    time: i64,
    totals: Metrics,
    operators: BTreeMap<&'a str, i64>,
}

/// `collect at job.py`: line numbers move whenever the code is edited.
fn without_line(name: &str) -> &str {
    name.rsplit_once(':')
        .filter(|(_, line)| line.parse::<u32>().is_ok())
        .map_or(name, |(call, _)| call)
}

fn gather<'a>(app: &Application, pieces: impl Iterator<Item = Work<'a>>) -> Vec<Work<'a>> {
    let (mut all, mut places) = (Vec::<Work>::new(), BTreeMap::<String, usize>::new());
    for piece in pieces {
        match places.get(&piece.keys[0]).map(|place| &mut all[*place]) {
            Some(work) => {
                work.times += 1;
                work.periods.extend(piece.periods);
                work.totals.add(&piece.totals);
            }
            None => {
                places.insert(piece.keys[0].clone(), all.len());
                all.push(Work { times: 1, ..piece });
            }
        }
    }
    let shares = Busy::of(
        all.iter()
            .flat_map(|work| &work.periods)
            .map(|(start, end)| (*start, *end, 1)),
    )
    .reciprocal();
    let clamp = |time: i64| time.min(app.last_time());
    all.iter_mut().for_each(|work| {
        work.time = work
            .periods
            .iter()
            .map(|(start, end)| shares(*start, clamp(*end)))
            .sum::<f64>()
            .round() as i64
    });
    all
}

fn period(app: &Application, start: Option<i64>, end: Option<i64>) -> Vec<(i64, i64)> {
    Vec::from_iter(start.map(|start| (start, end.unwrap_or(app.last_time()))))
}

/// Each query that is part of no other, and each job that is part of no query.
fn actions(app: &Application) -> Vec<Work<'_>> {
    let mut nested = BTreeMap::<i64, Vec<_>>::new();
    app.executions.values().for_each(|query| {
        nested
            .entry(if app.executions.contains_key(&query.root) {
                query.root
            } else {
                query.id
            })
            .or_default()
            .push(query)
    });
    let queries = nested.into_iter().filter_map(|(root, parts)| {
        let query = app.execution(root)?;
        let description = query.description.map_or("", |text| app.text(text));
        let operators = census(
            parts
                .iter()
                .filter_map(|part| app.plan(part))
                .flat_map(|plan| &plan.operators)
                .map(|operator| app.text(operator.name)),
        );
        let sources = operators
            .keys()
            .filter(|name| name.contains("Scan") || name.contains("Range"))
            .copied()
            .collect::<Vec<_>>()
            .join(",");
        let mut totals = Metrics::default();
        parts
            .iter()
            .for_each(|part| totals.add(&app.totals_of(part)));
        let name = pattern(without_line(description));
        let keys = [
            format!("{name} {operators:?}"),
            format!("{name} {sources}"),
            if sources.is_empty() { name } else { sources },
        ];
        Some(Work {
            label: format!("query {root} {}", text::fit(description, 60)),
            keys,
            periods: period(app, query.submitted, query.completed),
            totals,
            operators,
            ..Work::default()
        })
    });
    let jobs = app
        .jobs
        .iter()
        .filter(|job| job.sql_id.is_none())
        .map(|job| {
            let (name, mut totals) = (without_line(app.text(job.name)), Metrics::default());
            app.stages_of(job)
                .filter(|stage| stage.jobs.first() == Some(&job.id))
                .for_each(|stage| totals.add(&stage.totals));
            let keys = [
                format!("job {} {}", app.text(job.name), job.stage_ids.len()),
                format!("job {name} {}", job.stage_ids.len()),
                format!("job {name}"),
            ];
            Work {
                label: format!("job {} {}", job.id, text::fit(app.text(job.title()), 60)),
                keys,
                periods: period(app, job.submitted, job.completed),
                totals,
                ..Work::default()
            }
        });
    gather(app, queries.chain(jobs))
}

fn stages(app: &Application) -> Vec<Work<'_>> {
    let piece = |stage: &Stage| {
        let (name, names) = (app.text(stage.name), app.operator_names(stage));
        let (operators, action) = (
            names.join(" → "),
            app.execution_of(stage)
                .and_then(|query| query.description)
                .map_or(String::new(), |text| pattern(without_line(app.text(text)))),
        );
        let keys = match names.first() {
            Some(source) => [
                format!("{action} {operators}"),
                operators.clone(),
                format!("{action} {source}"),
            ],
            None => [
                name.into(),
                without_line(name).into(),
                name.split(' ').next().unwrap_or("").into(),
            ],
        };
        let label = format!(
            "stage {} {}",
            stage.id,
            text::fit(if names.is_empty() { name } else { &operators }, 70)
        );
        Work {
            label,
            keys,
            periods: period(app, stage.started(), stage.completed),
            totals: stage.totals.clone(),
            ..Work::default()
        }
    };
    gather(
        app,
        app.stages
            .iter()
            .filter(|stage| stage.has_run())
            .map(|stage| piece(stage)),
    )
}

/// Pairs by each key in turn, in the order of the runs. What is left over is in only one of them.
fn pairs<'a, 'b>(
    before: Vec<Work<'a>>,
    after: Vec<Work<'b>>,
) -> Vec<(Option<Work<'a>>, Option<Work<'b>>)> {
    let (mut unmatched, mut pairs): (Vec<_>, Vec<_>) = (
        before.into_iter().map(Some).collect(),
        after.into_iter().map(|work| (None, Some(work))).collect(),
    );
    for key in 0..3 {
        let mut waiting = BTreeMap::<String, Vec<usize>>::new();
        unmatched
            .iter()
            .enumerate()
            .rev()
            .for_each(|(place, work)| {
                work.iter().for_each(|work| {
                    waiting
                        .entry(work.keys[key].clone())
                        .or_default()
                        .push(place)
                })
            });
        for (earlier, later) in pairs.iter_mut().filter(|(earlier, _)| earlier.is_none()) {
            *earlier = later
                .as_ref()
                .and_then(|later| unmatched[waiting.get_mut(&later.keys[key])?.pop()?].take());
        }
    }
    pairs.extend(
        unmatched
            .into_iter()
            .flatten()
            .map(|work| (Some(work), None)),
    );
    pairs
}

fn is_notable(before: i64, after: i64, least: i64) -> bool {
    before.abs_diff(after) >= least as u64
        && before.abs_diff(after) as f64 >= before.min(after) as f64 * LEAST_SHARE
}

fn time_change(kind: Kind, before: Option<&Work>, after: Option<&Work>) -> Option<Change> {
    let [was, is] = [before, after].map(|work| work.map_or(0, |work| work.time));
    let show = |work: &Work| {
        units::duration(work.time)
            + &if work.times > 1 {
                format!(" in {} runs", units::count(work.times as i64))
            } else {
                String::new()
            }
    };
    is_notable(was, is, LEAST_TIME).then(|| {
        Some(Change {
            kind,
            subject: after.or(before)?.label.clone(),
            before: before.map(show),
            after: after.map(show),
            time: Some(is - was),
        })
    })?
}

pub fn changes(before: &Application, after: &Application, are_whole: bool) -> Vec<Change> {
    let (mut changes, mut outside) = (
        Vec::new(),
        [before, after].map(|app| app.duration().unwrap_or(0)),
    );
    for (earlier, later) in pairs(actions(before), actions(after)) {
        changes.extend(time_change(Kind::Time, earlier.as_ref(), later.as_ref()));
        outside = [
            outside[0] - earlier.as_ref().map_or(0, |work| work.time),
            outside[1] - later.as_ref().map_or(0, |work| work.time),
        ];
        let (Some(earlier), Some(later)) = (earlier, later) else {
            continue;
        };
        let only_in = |own: &Work, other: &Work| {
            let mut names: Vec<_> = own
                .operators
                .iter()
                .filter(|(name, count)| {
                    other
                        .operators
                        .get(*name)
                        .is_none_or(|others| others < count)
                })
                .map(|(name, _)| *name)
                .collect();
            names.sort_by_key(|name| !name.contains("Join"));
            Some(names.join(", ")).filter(|names| !names.is_empty())
        };
        let plan = Change::of(
            Kind::Plan,
            &later.label,
            only_in(&earlier, &later),
            only_in(&later, &earlier),
        );
        changes.extend(plan.map(|change| Change {
            time: Some(later.time - earlier.time),
            ..change
        }));
        let amounts = [
            (Kind::Data, "input", Measure::Metric(Metric::InputBytes)),
            (
                Kind::Data,
                "shuffle",
                Measure::Metric(Metric::ShuffleWriteBytes),
            ),
            (Kind::Data, "output", Measure::Metric(Metric::OutputBytes)),
            (Kind::Spill, "spill", Measure::Metric(Metric::DiskSpilled)),
        ];
        for (kind, what, measure) in amounts {
            let [was, is] = [&earlier, &later].map(|work| measure.total(&work.totals).unwrap_or(0));
            changes.extend(
                Change::of(
                    kind,
                    &format!("{what} of {}", later.label),
                    Some(units::bytes(was)),
                    Some(units::bytes(is)),
                )
                .filter(|_| is_notable(was, is, LEAST_BYTES)),
            );
        }
    }
    let [was, is] = outside.map(|time| Work {
        label: "time outside jobs (start-up, the driver's own work)".into(),
        time: time.max(0),
        times: 1,
        ..Work::default()
    });
    // Work that is missing from a log is not time outside any work.
    changes.extend(time_change(Kind::Time, Some(&was), Some(&is)).filter(|_| are_whole));
    changes.extend(
        pairs(stages(before), stages(after))
            .iter()
            .filter_map(|(earlier, later)| {
                time_change(Kind::Stage, earlier.as_ref(), later.as_ref())
            }),
    );
    changes
}
