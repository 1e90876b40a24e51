//! The options that narrow a table to a job, a stage or an executor. Each adds to the one before.

use anyhow::{Context, Result, ensure};

use crate::model::Application;
use crate::table::Scope;

#[derive(clap::Args)]
pub struct JobScope {
    /// Only those of this job
    #[arg(long, value_name = "ID")]
    job: Option<i32>,
}

impl JobScope {
    /// Fails if the application has no such job.
    pub fn resolve(&self, app: &Application) -> Result<Scope> {
        if let Some(id) = self.job {
            ensure!(app.job(id).is_some(), "there is no job {id}");
        }
        Ok(Scope {
            job: self.job,
            ..Scope::default()
        })
    }
}

#[derive(clap::Args)]
pub struct StageScope {
    #[command(flatten)]
    of_job: JobScope,
    /// Only those of this stage [default attempt: the latest]
    #[arg(long, value_name = "ID[.ATTEMPT]", conflicts_with = "job")]
    stage: Option<String>,
}

impl StageScope {
    /// Fails if the application has no such job or stage.
    pub fn resolve(&self, app: &Application) -> Result<Scope> {
        let mut scope = self.of_job.resolve(app)?;
        if let Some(label) = &self.stage {
            let stage = app.stage_labelled(label);
            let stage = stage.with_context(|| format!("there is no stage {label}"))?;
            scope.stage = Some(stage.key());
        }
        Ok(scope)
    }
}

#[derive(clap::Args)]
pub struct TaskScope {
    #[command(flatten)]
    of_stage: StageScope,
    /// Only those of this executor
    #[arg(long, value_name = "ID")]
    executor: Option<String>,
}

impl TaskScope {
    /// Fails if the application has no such job, stage or executor.
    pub fn resolve(&self, app: &Application) -> Result<Scope> {
        if let Some(id) = &self.executor {
            ensure!(has_executor(app, id), "there is no executor {id}");
        }
        Ok(Scope {
            executor: self.executor.clone(),
            ..self.of_stage.resolve(app)?
        })
    }
}

/// In a damaged log an executor may be known only from its tasks.
fn has_executor(app: &Application, id: &str) -> bool {
    let added = app.executors.iter().map(|executor| executor.id);
    let with_tasks = app.all_tasks().map(|task| task.executor());
    added.chain(with_tasks).any(|known| app.text(known) == id)
}
