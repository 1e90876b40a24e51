//! `join-explosion`: a join that gives far more rows than it is given.

use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Subject};
use crate::units::{self, SECOND};

const FACTOR: i64 = 10;
const FEWEST_ROWS: i64 = 1_000_000;

pub fn check(case: &Case) -> Vec<Finding> {
    let (app, mut findings) = (case.app, Vec::new());
    for (query, plan) in app.queries_with(SECOND, |name| {
        name.contains("Join") || name == "CartesianProduct"
    }) {
        let readings = app.row_readings(query);
        let (inputs, figures) = (plan.inputs(), |id: u32| {
            app.figures(&plan.operators[id as usize], &readings)
        });
        // An operator with no count of its own passes on its input's rows.
        let rows_from = |id: u32| {
            std::iter::successors(Some(id), |id| inputs[*id as usize].first().copied())
                .find_map(|id| figures(id).rows)
        };
        for (join, id) in plan.operators.iter().zip(0..).filter(|(operator, _)| {
            app.text(operator.name).contains("Join")
                || app.text(operator.name) == "CartesianProduct"
        }) {
            let (own, sides) = (
                figures(id),
                inputs[id as usize]
                    .iter()
                    .map(|input| rows_from(*input))
                    .collect::<Option<Vec<_>>>(),
            );
            let (Some(out), Some([left, right])) =
                (own.rows, sides.as_deref().and_then(<[_]>::first_chunk))
            else {
                continue;
            };
            let Some(stage) = own
                .stages
                .iter()
                .filter_map(|key| app.stage(*key))
                .max_by_key(|stage| case.wall(stage) as i64)
            else {
                continue;
            };
            // A cartesian product reads each side many times, and counts the rows each time.
            let most = if app.text(join.name) == "CartesianProduct" {
                0
            } else {
                *left.max(right)
            };
            if out >= FEWEST_ROWS
                && out >= most.saturating_mul(FACTOR)
                && out >= left.min(right).saturating_mul(FACTOR)
            {
                let summary = format!(
                    "Query {}: {} made {} rows from {} and {}",
                    query.id,
                    app.text(join.name).trim(),
                    units::count(out),
                    units::count(*left),
                    units::count(*right)
                );
                let finding = Finding {
                    sql: Some(query.id),
                    ..Finding::new("join-explosion", Subject::Operator(query.id, id), summary)
                }
                .in_stage(app, stage);
                findings.push(
                    finding
                        .costing(case.wall_of(stage, stage.totals[crate::event::Metric::RunTime] as f64) * (1.0 - most as f64 / out as f64))
                        .because(format!("It ran in stage {}, which took {}", stage.label(), units::duration(case.wall(stage) as i64)))
                        .advising("Keys repeat on both sides, or part of the condition is missing: check it, and deduplicate or aggregate one side first."),
                );
            }
        }
    }
    case.merged_over_floor(findings)
}
