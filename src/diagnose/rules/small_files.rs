//! `small-files`, read or written.

use crate::diagnose::context::RuleContext;
use crate::diagnose::finding::Finding;
use crate::diagnose::prose::{bytes, plural, prose};
use crate::diagnose::rule::Rule;
use crate::event::{Operator, OperatorId};
use crate::model::{Application, Execution, Sym};
use crate::units::MIB;

const FEWEST_FILES: i64 = 100;
const SMALL_BYTES: i64 = 3 * MIB;
/// To list, open and close one, on a core.
const MILLIS_PER_FILE: f64 = 20.0;

/// Reading or writing.
struct Access {
    verb: &'static str,
    files_metric: &'static str,
    size_metric: &'static str,
    advice: &'static str,
}

const READING: Access = Access {
    verb: "read",
    files_metric: "number of files read",
    size_metric: "size of files read",
    advice: "Compact the table into larger files, or fix the job that writes it.",
};

const WRITING: Access = Access {
    verb: "wrote",
    files_metric: "number of written files",
    size_metric: "written output",
    advice: "Coalesce or rebalance before writing, by the table's partition columns if it has any, \
             and check maxRecordsPerFile.",
};

/// The small files of one operator.
struct SmallFiles<'a> {
    query: &'a Execution,
    operator: OperatorId,
    operator_name: &'a str,
    files: i64,
    size: i64,
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for access in [&READING, &WRITING] {
        let queries = context.app.executions.values();
        let found = queries.flat_map(|query| find(context.app, query, access));
        findings.extend(context.merge(found.map(|small| describe(context, &small, access))));
    }
    findings
}

/// The driver reports both the number and the size, so no task has to be looked at.
fn find<'a>(app: &'a Application, query: &'a Execution, access: &Access) -> Vec<SmallFiles<'a>> {
    let mut from_driver = query.driver_updates.iter();
    if from_driver.all(|update| update.value < FEWEST_FILES) {
        return Vec::new();
    }
    let Some(plan) = app.plan(query) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (id, operator) in plan.numbered() {
        if let Some(files) = driver_value(app, query, operator, access.files_metric)
            && let Some(size) = driver_value(app, query, operator, access.size_metric)
            && files >= FEWEST_FILES
            && size / files < SMALL_BYTES
        {
            found.push(SmallFiles {
                query,
                operator: id,
                operator_name: app.text(operator.name).trim(),
                files,
                size,
            });
        }
    }
    found
}

/// The last value that the driver reported for the operator's metric of this name.
fn driver_value(
    app: &Application,
    query: &Execution,
    operator: &Operator<Sym>,
    name: &str,
) -> Option<i64> {
    let first_accumulator = query.plan?.first_accumulator;
    let mut metrics = operator.metrics.iter();
    let metric = metrics.find(|metric| app.text(metric.name) == name)?;
    let accumulator = metric.accumulator.wrapping_add(first_accumulator);
    let mut updates = query.driver_updates.iter();
    let latest = updates.rfind(|update| update.id == accumulator)?;
    Some(latest.value)
}

/// The handling of the files, spread over the cores; at most half of the query's time.
fn cost(context: &RuleContext, small: &SmallFiles) -> f64 {
    let query = small.query;
    let period = context
        .app
        .period(query.submitted.unwrap_or(0), query.completed);
    let cores = context.cores.held().mean(period).max(1.0);
    let handling = small.files as f64 * MILLIS_PER_FILE / cores;
    handling.min(period.millis() as f64 / 2.0)
}

fn describe(context: &RuleContext, small: &SmallFiles, access: &Access) -> Finding {
    let summary = prose!(
        "Query {} {} {} averaging {}",
        small.query.id,
        access.verb,
        plural(small.files, "file"),
        bytes(small.size / small.files)
    );
    let total = prose!("{} in all, in {}", bytes(small.size), small.operator_name);
    Finding::of_operator(Rule::SmallFiles, small.query.id, small.operator, summary)
        .costing(cost(context, small))
        .because(total)
        .advising(access.advice)
}
