//! `emberlog sql`.

use std::sync::Arc;

use anyhow::Result;

use super::Context;
use super::one_log::OneLog;
use super::output::with_stdout;
use crate::analysis::plan::{MeasuredPlan, PlanVersion, read_details};
use crate::table::{TableName, plan};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    log: OneLog,
    /// Show this execution's plan, an operator on each row
    #[arg(long, value_name = "N")]
    id: Option<i64>,
    /// Show every metric of every operator
    #[arg(long, requires = "id", conflicts_with_all = ["initial", "text"])]
    metrics: bool,
    /// Show the plan that it began with, before adaptive execution changed it
    #[arg(long, requires = "id")]
    initial: bool,
    /// Print the plan's text
    #[arg(long, requires = "id")]
    text: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let snapshot = args.log.load(context)?;
    let output = &args.log.output;
    let Some(id) = args.id else {
        return output.print(context, &TableName::Sql.of(&snapshot));
    };
    let version = if args.initial {
        PlanVersion::First
    } else {
        PlanVersion::Latest
    };
    if args.text {
        let details = read_details(&snapshot, id, version)?;
        let plan_text = text::block(details.text.trim_end());
        return with_stdout(|out| Ok(writeln!(out, "{plan_text}")?));
    }
    // Only the latest plan has metrics.
    if args.initial {
        let details = read_details(&snapshot, id, version)?;
        return output.print(context, &plan::outline(details));
    }
    let measured = Arc::new(MeasuredPlan::read(&snapshot, id)?);
    let table = if args.metrics {
        plan::metrics(&measured, None)
    } else {
        plan::operators(&measured, |_| false, None)
    };
    output.print(context, &table)
}
