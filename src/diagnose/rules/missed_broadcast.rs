//! `missed-broadcast`: a join that shuffles a large side to meet a small one.

use crate::analysis::plan::{self, OperatorFigures};
use crate::diagnose::context::RuleContext;
use crate::diagnose::finding::Finding;
use crate::diagnose::prose::{bytes, prose};
use crate::diagnose::rule::Rule;
use crate::event::{Metric, Operator, OperatorId, Plan};
use crate::model::{Application, Execution, Stage, Sym};
use crate::units::MIB;

const SMALL_SIDE_BYTES: i64 = 10 * MIB;
const LARGE_SIDE_BYTES: i64 = 100 * MIB;
/// The share of the stages on both sides of a shuffle that goes to the shuffle and its sort.
const SHUFFLE_SHARE: f64 = 0.6;

const SIZE: &str = "data size";
/// Operators that give no more rows than they take.
const PASSES_ROWS_ON: [&str; 5] = [
    "Sort",
    "Project",
    "Filter",
    "AQEShuffleRead",
    "CustomShuffleReader",
];

/// A join whose small side could have been broadcast.
struct Join<'a> {
    query: i64,
    operator: OperatorId,
    name: &'a str,
    small: Side<'a>,
    large: Side<'a>,
}

/// A side of a join that comes from a shuffle.
struct Side<'a> {
    size: i64,
    /// Those that wrote and read the shuffle.
    stages: Vec<&'a Stage>,
    /// Whether the join's type lets this side be broadcast.
    may_broadcast: bool,
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    // Where the join is skewed, that finding already advises a broadcast.
    let is_skewed = |join: &Join| {
        let mut stages = join.large.stages.iter();
        stages.any(|stage| context.skewed_task(stage).is_some())
    };
    let joins = plan::long_queries_with(context.app, shuffles_both_sides)
        .flat_map(|(query, plan)| find(context.app, query, plan))
        .filter(|join| !is_skewed(join));
    context.merge_over_floor(joins.map(|join| describe(context, &join)))
}

fn shuffles_both_sides(name: &str) -> bool {
    matches!(name, "SortMergeJoin" | "ShuffledHashJoin")
}

fn find<'a>(app: &'a Application, query: &Execution, plan: &Plan<Sym>) -> Vec<Join<'a>> {
    // The rows read tell which stage read a shuffle.
    let wanted = [SIZE, "records read"];
    let readings = app.readings_of(query, |metric| wanted.contains(&app.text(metric.name)));
    let inputs = plan.inputs();
    let side = |input: OperatorId, may_broadcast: bool| {
        let shuffle = shuffle_under(app, plan, &inputs, input)?;
        let stages = OperatorFigures::of(app, shuffle, &readings).stages;
        Some(Side {
            size: plan::metric_total(app, shuffle, &readings, SIZE)?,
            stages: stages.iter().filter_map(|key| app.stage(*key)).collect(),
            may_broadcast,
        })
    };
    let mut joins = Vec::new();
    for (id, operator) in plan.numbered() {
        let name = app.text(operator.name);
        if shuffles_both_sides(name)
            && let [left, right, ..] = inputs[id.position()][..]
            && let Some(left) = side(left, operator.may_broadcast.left)
            && let Some(right) = side(right, operator.may_broadcast.right)
        {
            let (small, large) = smaller_first(left, right);
            let is_lopsided = small.size <= SMALL_SIDE_BYTES && large.size >= LARGE_SIDE_BYTES;
            if is_lopsided && small.may_broadcast {
                joins.push(Join {
                    query: query.id,
                    operator: id,
                    name,
                    small,
                    large,
                });
            }
        }
    }
    joins
}

fn smaller_first<'a>(left: Side<'a>, right: Side<'a>) -> (Side<'a>, Side<'a>) {
    if left.size < right.size {
        (left, right)
    } else {
        (right, left)
    }
}

/// The shuffle that an operator's rows come straight from. Only then is its side of the join as
/// small as that shuffle.
fn shuffle_under<'a>(
    app: &Application,
    plan: &'a Plan<Sym>,
    inputs: &[Vec<OperatorId>],
    mut id: OperatorId,
) -> Option<&'a Operator<Sym>> {
    loop {
        let operator = &plan[id];
        match app.text(operator.name) {
            "Exchange" => return Some(operator),
            name if PASSES_ROWS_ON.contains(&name) => id = *inputs[id.position()].first()?,
            _ => return None,
        }
    }
}

fn cost(context: &RuleContext, join: &Join) -> f64 {
    let mut millis = 0.0;
    for stage in &join.large.stages {
        let shuffling = stage.totals[Metric::RunTime] as f64 * SHUFFLE_SHARE;
        millis += context.cores.task_time_to_wall_clock(stage, shuffling);
    }
    millis
}

fn describe(context: &RuleContext, join: &Join) -> Finding {
    let summary = prose!(
        "Query {}: {} shuffled {} to join it with only {}",
        join.query,
        join.name,
        bytes(join.large.size),
        bytes(join.small.size)
    );
    let settings = match join.large.stages.first() {
        Some(stage) => context.settings.in_stage(stage),
        None => context.settings,
    };
    let threshold = settings.mention_broadcast_threshold();
    let finding = Finding::of_operator(Rule::MissedBroadcast, join.query, join.operator, summary)
        .costing(cost(context, join))
        .because("Broadcasting the small side would spare the large one its shuffle and sort")
        .advising(format!("Add a broadcast hint, or raise {threshold}."));
    match join.large.stages.last() {
        Some(stage) => finding.in_stage(context.app, stage),
        None => finding,
    }
}
