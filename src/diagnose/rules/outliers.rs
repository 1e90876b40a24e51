//! `data-skew` and `straggler`: a stage that waited for one slow task, with far more data or with ordinary data.

use rustc_hash::FxHashMap;

use crate::analysis::quantiles;
use crate::diagnose::Finding;
use crate::diagnose::case::{Case, FLOOR};
use crate::event::Metric;
use crate::model::{Measure, Stage, Status, Task};
use crate::units::{self, MIB, SECOND};

/// Times the median task.
const SLOW: i64 = 3;
const MORE_DATA: i64 = 3;
/// The stage has to have waited this share of its time for slow tasks alone, with this share of the cores idle.
const TAIL_SHARE: f64 = 0.15;
const IDLE_SHARE: f64 = 0.2;
/// An executor's first tasks pay for loading classes and starting Python, which can take this long.
const WARM_UP: i64 = 20 * SECOND;

pub struct Outlier<'a> {
    pub task: Task<'a>,
    median: i64,
    /// How long the stage ran for slow tasks alone.
    tail: i64,
    /// What it has far more of than the median task: the verb, its amount and the median's.
    surplus: Option<(&'static str, String, String)>,
}

pub struct Outliers<'a>(pub Vec<Outlier<'a>>);

fn median(mut values: Vec<i64>) -> i64 {
    quantiles(&mut values, &[0.499])[0]
}

/// Without the time to fetch its code, which is a cost of starting.
fn working_time(task: Task) -> i64 {
    task.duration()
        .saturating_sub(task.metric(Metric::DeserializeTime))
}

impl<'a> Outliers<'a> {
    pub fn of(case: &Case<'a>) -> Self {
        let long = case.stages.iter().filter(|stage| {
            case.wall(stage) >= FLOOR as f64
                && stage.tasks.succeeded >= 2
                && stage.planned_tasks >= 3
        });
        let mut found: Vec<_> = long.filter_map(|stage| find(case, stage)).collect();
        if found.iter().any(|outlier| outlier.surplus.is_none()) {
            let mut first_ends = FxHashMap::default();
            for task in case.app.all_tasks() {
                first_ends.entry(task.executor()).or_insert(task.ended());
            }
            let is_cold = |task: Task| task.launched() < first_ends[&task.executor()];
            found.retain(
                |Outlier {
                     task,
                     median,
                     surplus,
                     ..
                 }| {
                    surplus.is_some() || !is_cold(*task) || working_time(*task) - median > WARM_UP
                },
            );
        }
        Self(found)
    }

    pub fn is_skewed(&self, stage: &Stage) -> Option<Task<'a>> {
        self.0
            .iter()
            .find(|outlier| outlier.surplus.is_some() && outlier.task.stage().key() == stage.key())
            .map(|outlier| outlier.task)
    }
}

fn find<'a>(case: &Case<'a>, stage: &Stage) -> Option<Outlier<'a>> {
    let (tasks, (start, end)) = (case.app.tasks_of(stage.key()), case.period(stage));
    // Speculation leaves its loser running after the stage has ended.
    let awaited = tasks.clone().filter(|task| {
        task.status() == Status::Succeeded
            || (stage.status == Status::Running && !task.is_finished())
    });
    let task = awaited
        .clone()
        .filter(|task| task.duration() >= FLOOR && (end - task.ended()) * 10 <= end - start)
        .max_by_key(|task| working_time(*task))?;
    let succeeded = tasks.filter(|task| task.status() == Status::Succeeded);
    let median_time = median(succeeded.clone().map(working_time).collect());
    let is_slow = |task: &Task| {
        working_time(*task)
            >= median_time
                .saturating_mul(SLOW)
                .max(median_time.saturating_add(FLOOR))
    };
    let others_done = awaited
        .clone()
        .filter(|task| !is_slow(task))
        .map(|task| task.ended())
        .max()?;
    let from = others_done
        .max(task.launched().saturating_add(median_time))
        .min(end);
    if !is_slow(&task)
        || ((end - from) as f64) < (end - start) as f64 * TAIL_SHARE
        || case.idle_share(from, end) < IDLE_SHARE
    {
        return None;
    }
    let of = |metric| Measure::Metric(metric);
    let amounts = [
        ("read", [Measure::ShuffleRead, of(Metric::InputBytes)], MIB),
        (
            "read",
            [of(Metric::ShuffleReadRecords), of(Metric::InputRecords)],
            1_000,
        ),
        (
            "wrote",
            [of(Metric::ShuffleWriteBytes), of(Metric::OutputBytes)],
            MIB,
        ),
    ];
    let surplus = amounts.into_iter().find_map(|(verb, measures, least)| {
        let amount = |task: Task| {
            task.measure(measures[0])
                .saturating_add(task.measure(measures[1]))
        };
        let (own, usual) = (
            amount(task),
            median(succeeded.clone().map(amount).collect()),
        );
        let show = |amount| {
            if least == MIB {
                units::bytes(amount)
            } else {
                units::plural(amount, "row")
            }
        };
        (own >= least && own >= usual.saturating_mul(MORE_DATA))
            .then(|| (verb, show(own), show(usual)))
    });
    Some(Outlier {
        task,
        median: median_time,
        tail: end - from,
        surplus,
    })
}

fn describe(case: &Case, rule: &'static str, outlier: &Outlier, what: String) -> Finding {
    let (app, task) = (case.app, outlier.task);
    let took = format!(
        "Task {} (partition {}) on {} took {}; the median task took {}",
        task.id(),
        task.index(),
        app.text(task.host()),
        units::duration(task.duration()),
        units::duration(outlier.median)
    );
    let spilled = Some(task.metric(Metric::DiskSpilled))
        .filter(|bytes| *bytes > 0)
        .map(|bytes| format!("It spilled {}", units::bytes(bytes)));
    let paused = Some(task.metric(Metric::GcTime))
        .filter(|gc| *gc > task.duration() / 5)
        .map(|gc| format!("It spent {} in GC", units::duration(gc)));
    let waited = format!(
        "The stage ran for {} more after its ordinary tasks were done",
        units::duration(outlier.tail)
    );
    Finding::of_stage(rule, app, task.stage(), what)
        .at_task(app, task)
        .costing(outlier.tail as f64)
        .because(took)
        .because(spilled)
        .because(paused)
        .because(waited)
}

/// The floors are held against the slow tasks' extra time, which is certain, and not against the estimate.
fn over_floor<'a>(
    case: &Case,
    outliers: impl Iterator<Item = &'a Outlier<'a>> + Clone,
    finding: impl Fn(&Outlier) -> Finding,
) -> Vec<Finding> {
    let extra = outliers
        .clone()
        .map(|outlier| working_time(outlier.task) - outlier.median)
        .fold(0, i64::saturating_add);
    case.merged(
        outliers
            .filter(|_| case.is_worth_saying(extra))
            .map(finding),
    )
    .into_iter()
    .collect()
}

pub fn skew(case: &Case) -> Vec<Finding> {
    over_floor(
        case,
        case.outliers()
            .0
            .iter()
            .filter(|outlier| outlier.surplus.is_some()),
        |outlier| {
            let (stage, (verb, own, usual)) = (
                outlier.task.stage(),
                outlier.surplus.clone().unwrap_or_default(),
            );
            let names = case.app.operator_names(stage);
            let operator = ["Join", "Window", "Aggregate", "Generate", "Sort", "Scan"]
                .into_iter()
                // A stage that reads no shuffle has its data from its splits, whatever it does with it.
                .filter(|kind| {
                    stage.totals.shuffle_read() > 0 || verb == "wrote" || *kind == "Scan"
                })
                .find_map(|kind| names.iter().find(|name| name.contains(kind)));
            let [adaptive, splitting] = [
                "spark.sql.adaptive.enabled",
                "spark.sql.adaptive.skewJoin.enabled",
            ];
            let is_on_by_default = names.iter().any(|name| name.contains("AQEShuffleRead"));
            let splits_skew = case.flag(Some(stage), adaptive).unwrap_or(is_on_by_default)
                && case.flag(Some(stage), splitting) != Some(false);
            let advice = match operator {
            Some(name) if name.contains("Broadcast") => "A few keys match most rows of the broadcast side. Filter them, or repartition before the join.".into(),
Some(name) if name.contains("Join") && splits_skew => format!("A few keys hold most rows, and adaptive execution did not split them enough. Lower {}, broadcast the smaller side, or salt the key.", case.setting(Some(stage), "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "256m")),
Some(name) if name.contains("Join") => format!(
                "A few keys hold most rows. Turn on {} and {}, broadcast the smaller side, or salt the key.",
                case.setting(Some(stage), adaptive, "true"),
                case.setting(Some(stage), splitting, "true")
            ),
            _ if stage.totals.shuffle_read() > 0 => "A few keys hold most rows (nulls, often). Filter or salt them, or aggregate in two steps.".into(),
            _ => "One input split is far larger than the rest, as a gzip file is. Split it, or repartition after reading.".into(),
        };
            let place = operator.map_or(String::new(), |name| format!(" ({name})"));
            describe(
                case,
                "data-skew",
                outlier,
                format!("one task {verb} {own}, the median {usual}{place}"),
            )
            .advising(advice)
        },
    )
}

pub fn stragglers(case: &Case) -> Vec<Finding> {
    let ordinary = case
        .outliers()
        .0
        .iter()
        .filter(|outlier| outlier.surplus.is_none());
    let slow_hosts = if ordinary.clone().next().is_some() {
        super::bad_host::slow_hosts(case)
    } else {
        Vec::new()
    };
    over_floor(
        case,
        ordinary.filter(|outlier| {
            !slow_hosts
                .iter()
                .any(|slow| slow.host == outlier.task.host())
        }),
        |outlier| {
            let (own, usual) = (
                units::duration(outlier.task.duration()),
                units::duration(outlier.median),
            );
            let what = match outlier.task.is_finished() {
                true => format!(
                    "one task took {own}, the median {usual}, with no more data than the rest"
                ),
                false => format!("one task has run for {own}; the median took {usual}"),
            };
            let advice = format!(
                "Look at what that task called and where it ran.{}",
                case.suggest(
                    "spark.speculation",
                    "would start a second copy of such a task"
                )
            );
            describe(case, "straggler", outlier, what).advising(advice)
        },
    )
}
