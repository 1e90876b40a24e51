//! The commands that print one table of one log.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};

use super::output::Output;
use super::{Context, console};
use crate::event::StageKey;
use crate::ingest::Snapshot;
use crate::model::Application;
use crate::table::{self, Scope, Table, TableName};

#[derive(clap::Args)]
pub struct Plain {
    /// A log, a directory or bundle of logs, an application id, or - for standard input
    pub source: OsString,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Stages {
    #[command(flatten)]
    plain: Plain,
    /// Only those of this job
    #[arg(long, value_name = "ID")]
    job: Option<i32>,
}

#[derive(clap::Args)]
pub struct OfStage {
    #[command(flatten)]
    stages: Stages,
    /// Only those of this stage [default attempt: the latest]
    #[arg(long, value_name = "ID[.ATTEMPT]", conflicts_with = "job")]
    stage: Option<String>,
}

#[derive(clap::Args)]
pub struct Tasks {
    #[command(flatten)]
    of: OfStage,
    /// Only those of this executor
    #[arg(long, value_name = "ID")]
    executor: Option<String>,
}

impl Plain {
    pub fn print(
        self,
        context: &Context,
        table: impl FnOnce(&Arc<Snapshot>) -> Result<Table>,
    ) -> Result<()> {
        self.output
            .print(context, &table(&context.load(&self.source)?)?)
    }
}

pub fn summary(context: &Context, args: Plain) -> Result<()> {
    args.output.print_record(
        context,
        &TableName::Summary.of(&context.load(&args.source)?),
    )
}

pub fn jobs(context: &Context, args: Plain) -> Result<()> {
    args.print(context, |snapshot| Ok(TableName::Jobs.of(snapshot)))
}

pub fn executors(context: &Context, args: Plain) -> Result<()> {
    args.print(context, |snapshot| Ok(TableName::Executors.of(snapshot)))
}

pub fn storage(context: &Context, args: Plain) -> Result<()> {
    args.print(context, |snapshot| {
        if !table::storage::has_sizes(&snapshot.app) {
            console::say(
                "note",
                &format!(
                    "the sizes of cached data are logged only with {}=true",
                    table::storage::SETTING
                ),
            );
        }
        Ok(TableName::Storage.of(snapshot))
    })
}

pub fn timeline(
    context: &Context,
    OfStage {
        stages: Stages { plain, job },
        stage,
    }: OfStage,
) -> Result<()> {
    plain.print(context, |snapshot| {
        let scope = Scope {
            stage: known_stage(&snapshot.app, stage)?,
            job: known_job(&snapshot.app, job)?,
            ..Scope::default()
        };
        Ok(TableName::Timeline.within(snapshot, &scope))
    })
}

fn known_stage(app: &Application, label: Option<String>) -> Result<Option<StageKey>> {
    label
        .map(|label| {
            app.stage_labelled(&label)
                .map(|stage| stage.key())
                .with_context(|| format!("there is no stage {label}"))
        })
        .transpose()
}

fn known_job(app: &Application, job: Option<i32>) -> Result<Option<i32>> {
    job.map(|id| {
        app.job(id)
            .map(|job| job.id)
            .with_context(|| format!("there is no job {id}"))
    })
    .transpose()
}

pub fn stages(context: &Context, Stages { plain, job }: Stages) -> Result<()> {
    plain.print(context, |snapshot| {
        let scope = Scope {
            job: known_job(&snapshot.app, job)?,
            ..Scope::default()
        };
        Ok(TableName::Stages.within(snapshot, &scope))
    })
}

pub fn tasks(
    context: &Context,
    args: Tasks,
    table: fn(&Arc<Snapshot>, &Scope) -> Table,
) -> Result<()> {
    args.of.stages.plain.print(context, |snapshot| {
        let app = &snapshot.app;
        if let Some(id) = &args.executor {
            let ran = || app.all_tasks().any(|task| app.text(task.executor()) == id);
            ensure!(
                app.executors
                    .iter()
                    .any(|executor| app.text(executor.id) == id)
                    || ran(),
                "there is no executor {id}"
            );
        }
        let scope = Scope {
            stage: known_stage(app, args.of.stage)?,
            job: known_job(app, args.of.stages.job)?,
            executor: args.executor,
            failure: None,
        };
        Ok(table(snapshot, &scope))
    })
}
