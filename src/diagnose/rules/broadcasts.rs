//! `large-broadcast` and `missed-broadcast`.

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Severity, Subject};
use crate::event::Metric;
use crate::units::{self, MIB, SECOND};

const THRESHOLD: &str = "spark.sql.autoBroadcastJoinThreshold";
/// As built in memory, where even a small table takes a page of up to 64 MiB.
const LARGE_BYTES: i64 = 200 * MIB;
const SMALL_SIDE_BYTES: i64 = 10 * MIB;
const LARGE_SIDE_BYTES: i64 = 100 * MIB;
const SIZE: &str = "data size";
const TIMES: [&str; 3] = ["time to collect", "time to build", "time to broadcast"];
/// The share of the stages on both sides of a shuffle that goes to the shuffle and its sort.
const SHUFFLE_SHARE: f64 = 0.6;

fn advice(case: &Case) -> String {
    format!(
        "Drop the broadcast hint or lower {}, or select fewer rows and columns of that side.",
        case.setting(None, THRESHOLD, "10m")
    )
}

pub fn failed(case: &Case) -> Vec<Finding> {
    let (app, jobs) = (case.app, &case.errors.by(Class::Broadcast).jobs);
    let of_query = app.executions.values().find_map(|query| {
        Some((
            Subject::Query(query.id),
            query
                .failure
                .filter(|failure| case.errors.class(*failure) == Class::Broadcast)?,
        ))
    });
    let finding = |(subject, failure)| {
        let finding = Finding::new(
            "large-broadcast",
            subject,
            format!(
                "A broadcast failed: {}",
                app.cause(Some(failure)).unwrap_or("")
            ),
        );
        case.errors.failing(
            finding
                .severity(Severity::Critical)
                .because("The whole table has to fit on the driver, in time".to_owned())
                .advising(advice(case)),
            jobs,
        )
    };
    of_query
        .or(jobs
            .last()
            .and_then(|job| Some((Subject::Job(job.id), job.failure?))))
        .map(finding)
        .into_iter()
        .collect()
}

pub fn large(case: &Case) -> Vec<Finding> {
    let (app, mut findings) = (case.app, Vec::new());
    for (query, plan) in app
        .queries_with(SECOND, |name| name == "BroadcastExchange")
        .filter(|(query, _)| {
            query
                .driver_updates
                .iter()
                .any(|(_, value)| *value >= LARGE_BYTES)
        })
    {
        let readings = app.readings_of(query, |metric| {
            app.text(metric.name) == SIZE || TIMES.contains(&app.text(metric.name))
        });
        for (exchange, id) in plan
            .operators
            .iter()
            .zip(0..)
            .filter(|(operator, _)| app.text(operator.name) == "BroadcastExchange")
        {
            let Some(bytes @ LARGE_BYTES..) = app.total_of(exchange, &readings, &[SIZE]) else {
                continue;
            };
            let times = TIMES.map(|name| app.total_of(exchange, &readings, &[name]).unwrap_or(0));
            let [collect, build, send] = times.map(units::duration);
            let finding = Finding::new(
                "large-broadcast",
                Subject::Operator(query.id, id),
                format!("Query {} broadcast {}", query.id, units::bytes(bytes)),
            )
            .costing(times.iter().map(|time| *time as f64).sum())
            .because(format!(
                "It took {collect} to collect, {build} to build and {send} to send, and every executor holds a copy"
            ));
            findings.push(Finding {
                sql: Some(query.id),
                ..finding.advising(advice(case))
            });
        }
    }
    case.merged_over_floor(findings)
}

pub fn missed(case: &Case) -> Vec<Finding> {
    let (app, mut findings) = (case.app, Vec::new());
    let shuffles_both_sides = |name: &str| matches!(name, "SortMergeJoin" | "ShuffledHashJoin");
    for (query, plan) in app.queries_with(SECOND, shuffles_both_sides) {
        let (readings, inputs) = (
            app.readings_of(query, |metric| {
                [SIZE, "records read"].contains(&app.text(metric.name))
            }),
            plan.inputs(),
        );
        // Only a side that comes straight from a shuffle is as small as that shuffle.
        let exchange_under = |id: u32| {
            let passes_rows_on = |id: &u32| {
                [
                    "Sort",
                    "Project",
                    "Filter",
                    "AQEShuffleRead",
                    "CustomShuffleReader",
                ]
                .contains(&app.text(plan.operators[*id as usize].name))
            };
            let last = std::iter::successors(Some(id), |id| {
                inputs[*id as usize]
                    .first()
                    .copied()
                    .filter(|_| passes_rows_on(id))
            })
            .last()?;
            let exchange = Some(&plan.operators[last as usize])
                .filter(|operator| app.text(operator.name) == "Exchange")?;
            Some((
                app.total_of(exchange, &readings, &[SIZE])?,
                app.figures(exchange, &readings).stages,
            ))
        };
        for (join, id) in plan
            .operators
            .iter()
            .zip(0..)
            .filter(|(operator, _)| shuffles_both_sides(app.text(operator.name)))
        {
            let Some([Some(left), Some(right)]) = inputs[id as usize]
                .first_chunk()
                .map(|sides: &[u32; 2]| sides.map(exchange_under))
            else {
                continue;
            };
            let (small, (large, stages), may_build) = if left.0 < right.0 {
                (left.0, right, join.may_broadcast[0])
            } else {
                (right.0, left, join.may_broadcast[1])
            };
            let stages: Vec<_> = stages.iter().filter_map(|key| app.stage(*key)).collect();
            // Where the join is skewed, that finding already advises a broadcast.
            if !may_build
                || small > SMALL_SIDE_BYTES
                || large < LARGE_SIDE_BYTES
                || stages
                    .iter()
                    .any(|stage| case.outliers().is_skewed(stage).is_some())
            {
                continue;
            }
            let summary = format!(
                "Query {}: {} shuffled {} to join it with only {}",
                query.id,
                app.text(join.name),
                units::bytes(large),
                units::bytes(small)
            );
            let finding = Finding {
                sql: Some(query.id),
                ..Finding::new("missed-broadcast", Subject::Operator(query.id, id), summary)
            }
            .costing(
                stages
                    .iter()
                    .map(|stage| {
                        case.wall_of(stage, stage.totals[Metric::RunTime] as f64 * SHUFFLE_SHARE)
                    })
                    .sum(),
            )
            .because(
                "Broadcasting the small side would spare the large one its shuffle and sort"
                    .to_owned(),
            )
            .advising(format!(
                "Add a broadcast hint, or raise {}.",
                case.setting(stages.first().copied(), THRESHOLD, "10m")
            ));
            findings.push(
                stages
                    .last()
                    .into_iter()
                    .fold(finding, |finding, stage| finding.in_stage(app, stage)),
            );
        }
    }
    case.merged_over_floor(findings)
}
