//! `emberlog sql`.

use std::sync::Arc;

use anyhow::Result;

use super::Context;
use super::listing::Plain;
use super::output::with_stdout;
use crate::analysis::plan::{MeasuredPlan, PlanVersion, read_details};
use crate::table::{TableName, plan};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plain: Plain,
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

pub fn run(
    context: &Context,
    Args {
        plain,
        id,
        metrics,
        initial,
        text,
    }: Args,
) -> Result<()> {
    let version = if initial {
        PlanVersion::First
    } else {
        PlanVersion::Latest
    };
    if let (Some(id), true) = (id, text) {
        let details = read_details(&*context.load(&plain.source)?, id, version)?;
        return with_stdout(|out| Ok(writeln!(out, "{}", text::block(details.text.trim_end()))?));
    }
    plain.print(context, |snapshot| {
        Ok(match id {
            None => TableName::Sql.of(snapshot),
            Some(id) if initial => plan::outline(read_details(snapshot, id, version)?),
            Some(id) if metrics => {
                plan::metrics(&Arc::new(MeasuredPlan::read(snapshot, id)?), None)
            }
            Some(id) => plan::operators(
                &Arc::new(MeasuredPlan::read(snapshot, id)?),
                |_| false,
                None,
            ),
        })
    })
}
