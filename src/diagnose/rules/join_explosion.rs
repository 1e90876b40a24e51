//! `join-explosion`: a join that gives far more rows than it is given.

use crate::analysis::plan::{self, OperatorFigures};
use crate::diagnose::context::RuleContext;
use crate::diagnose::finding::Finding;
use crate::diagnose::prose::{count, duration, prose};
use crate::diagnose::rule::Rule;
use crate::event::{Metric, OperatorId, Plan};
use crate::model::{Execution, Stage, Sym};

const TIMES_MORE_ROWS: i64 = 10;
const FEWEST_ROWS: i64 = 1_000_000;
const CARTESIAN_PRODUCT: &str = "CartesianProduct";

struct Join<'a> {
    query: i64,
    operator: OperatorId,
    name: &'a str,
    left_rows: i64,
    right_rows: i64,
    output_rows: i64,
    /// The longest of the stages that it ran in.
    stage: &'a Stage,
}

impl Join<'_> {
    /// The rows that a join of these sides may well give.
    fn expected_rows(&self) -> i64 {
        // A cartesian product reads each side many times, and counts the rows each time.
        if self.name == CARTESIAN_PRODUCT {
            0
        } else {
            self.left_rows.max(self.right_rows)
        }
    }

    fn explodes(&self) -> bool {
        let smaller_side = self.left_rows.min(self.right_rows);
        let input_rows = self.expected_rows().max(smaller_side);
        self.output_rows >= FEWEST_ROWS.max(input_rows.saturating_mul(TIMES_MORE_ROWS))
    }
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let joins = plan::long_queries_with(context.app, is_join)
        .flat_map(|(query, plan)| find_joins(context, query, plan))
        .filter(Join::explodes);
    context.merge_over_floor(joins.map(|join| describe(context, &join)))
}

fn is_join(name: &str) -> bool {
    name.contains("Join") || name == CARTESIAN_PRODUCT
}

/// The joins of which the log tells the rows in and out.
fn find_joins<'a>(context: &RuleContext<'a>, query: &Execution, plan: &Plan<Sym>) -> Vec<Join<'a>> {
    let app = context.app;
    let readings = plan::row_readings(app, query);
    let inputs = plan.inputs();
    let figures = |id: OperatorId| OperatorFigures::of(app, &plan[id], &readings);
    // An operator with no count of its own passes on its input's rows.
    let rows_from = |id: OperatorId| {
        let first_input = |id: &OperatorId| inputs[id.position()].first().copied();
        std::iter::successors(Some(id), first_input).find_map(|id| figures(id).rows)
    };
    let measure = |id: OperatorId, name: &'a str| {
        let [left, right] = *inputs[id.position()].first_chunk()?;
        let own = figures(id);
        let stages = own.stages.iter().filter_map(|key| app.stage(*key));
        Some(Join {
            query: query.id,
            operator: id,
            name,
            left_rows: rows_from(left)?,
            right_rows: rows_from(right)?,
            output_rows: own.rows?,
            stage: stages.max_by_key(|stage| context.cores.wall_clock(stage))?,
        })
    };
    let mut joins = Vec::new();
    for (id, operator) in plan.numbered() {
        let name = app.text(operator.name);
        if is_join(name) {
            joins.extend(measure(id, name));
        }
    }
    joins
}

/// The stage's time, in the share of its rows that are more than expected.
fn cost(context: &RuleContext, join: &Join) -> f64 {
    let task_time = join.stage.totals[Metric::RunTime] as f64;
    let stage_time = context.cores.task_time_to_wall_clock(join.stage, task_time);
    stage_time * (1.0 - join.expected_rows() as f64 / join.output_rows as f64)
}

fn describe(context: &RuleContext, join: &Join) -> Finding {
    let summary = prose!(
        "Query {}: {} made {} rows from {} and {}",
        join.query,
        join.name.trim(),
        count(join.output_rows),
        count(join.left_rows),
        count(join.right_rows)
    );
    Finding::of_operator(Rule::JoinExplosion, join.query, join.operator, summary)
        .in_stage(context.app, join.stage)
        .costing(cost(context, join))
        .because(prose!(
            "It ran in stage {}, which took {}",
            join.stage.label(),
            duration(context.cores.wall_clock(join.stage))
        ))
        .advising(
            "Keys repeat on both sides, or part of the condition is missing: check it, and \
             deduplicate or aggregate one side first.",
        )
}
