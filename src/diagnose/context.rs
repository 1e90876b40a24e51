//! What the rules share: the run, figures that are worked out once, and the floors under which
//! nothing is said.

use std::cell::OnceCell;

use super::errors::Errors;
use super::finding::{Finding, Severity};
use super::prose::{Prose, duration, plural, prose};
use super::settings::Settings;
use crate::analysis::cores::CoreUse;
use crate::analysis::hosts::{self, SlowHost};
use crate::analysis::outliers::{self, Outlier};
use crate::analysis::streams::Mode;
use crate::analysis::{Occupancy, outcome};
use crate::ingest::Snapshot;
use crate::model::{Application, Job, Period, Stage, Status, Task};
use crate::text;
use crate::units::SECOND;

/// A performance finding has to be worth this long, and this share of the run.
pub const FLOOR: i64 = 3 * SECOND;
const FLOOR_SHARE: f64 = 0.05;

pub struct RuleContext<'a> {
    pub snapshot: &'a Snapshot,
    pub app: &'a Application,
    pub now: i64,
    pub errors: Errors<'a>,
    pub cores: CoreUse<'a>,
    pub settings: Settings<'a>,
    /// The stages whose speed says something. Each has a task that succeeded.
    pub stages: Vec<&'a Stage>,
    deciding_job: Option<i32>,
    outliers: OnceCell<Vec<Outlier<'a>>>,
    slow_hosts: OnceCell<Vec<SlowHost>>,
}

impl<'a> RuleContext<'a> {
    pub fn new(snapshot: &'a Snapshot, now: i64) -> Self {
        let app = &snapshot.app;
        Self {
            snapshot,
            app,
            now,
            errors: Errors::of(app),
            cores: CoreUse::of(app),
            settings: Settings::of(app),
            stages: stages_to_judge(app),
            deciding_job: outcome::deciding_failure(app).map(|job| job.id),
            outliers: OnceCell::new(),
            slow_hosts: OnceCell::new(),
        }
    }

    pub fn outliers(&self) -> &[Outlier<'a>] {
        self.outliers
            .get_or_init(|| outliers::find(self.app, &self.cores, &self.stages))
    }

    /// The task that the stage waited for because it had far more data than the rest.
    pub fn skewed_task(&self, stage: &Stage) -> Option<Task<'a>> {
        let skewed = self.outliers().iter().filter(|it| it.surplus.is_some());
        let mut tasks = skewed.map(|outlier| outlier.task);
        tasks.find(|task| task.stage().key() == stage.key())
    }

    /// Only those that pass the floors: a host that joined late is slow while its JVM is cold.
    pub fn slow_hosts(&self) -> &[SlowHost] {
        self.slow_hosts.get_or_init(|| {
            let mut slow = hosts::slow(self.app, &self.cores, &self.stages);
            slow.retain(|host| self.is_worth_saying(host.cost as i64));
            slow
        })
    }

    /// Whether this much time passes the floors.
    pub fn is_worth_saying(&self, millis: i64) -> bool {
        let run_time = self.app.duration().unwrap_or(0);
        millis >= FLOOR && millis as f64 >= run_time as f64 * FLOOR_SHARE
    }

    /// One finding that stands for all of these, or none if there are none.
    pub fn merge(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        Vec::from_iter(Finding::merge(self.app, Vec::from_iter(findings)))
    }

    /// As [`Self::merge`], if together they pass the floors.
    pub fn merge_over_floor(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        let mut merged = self.merge(findings);
        merged.retain(|finding| self.is_worth_saying(finding.cost));
        merged
    }

    /// Makes a finding the explanation of these failed jobs, if there are any. It is then critical,
    /// and costs at least the time that they ran.
    pub fn with_failed_jobs(&self, mut finding: Finding, jobs: &[&Job]) -> Finding {
        let Some(last) = jobs.iter().max_by_key(|job| job.line) else {
            return finding;
        };
        let periods = jobs
            .iter()
            .filter_map(|job| Some(Period::new(job.submitted?, job.completed?)));
        let running_time = Occupancy::counting(periods).occupied_millis();
        finding.cost = finding.cost.max(running_time);
        finding.is_decisive = jobs.iter().any(|job| Some(job.id) == self.deciding_job);
        if finding.location.stage.is_none()
            && let Some(stage) = self.failed_stage(last)
        {
            finding = finding.in_stage(self.app, stage);
        }
        finding
            .in_job(last)
            .severity(Severity::Critical)
            .because(describe_failed_jobs(self.app, last, jobs.len()))
    }

    /// The last of the job's stages that failed.
    pub fn failed_stage<'s>(&'s self, job: &'s Job) -> Option<&'s Stage> {
        let mut stages = self.app.stages_of(job);
        stages.rfind(|stage| stage.status == Status::Failed)
    }
}

/// The stages that ran and did not fail, except those of Real-Time Mode, which are meant to run
/// for long.
fn stages_to_judge(app: &Application) -> Vec<&Stage> {
    // One look at the distinct plans spares most runs a look at the plan of every stage.
    let mut operators = app.plans.iter().flat_map(|plan| &plan.operators);
    let has_real_time = operators.any(|operator| app.text(operator.name).contains("RealTime"));
    let is_real_time = |stage: &Stage| {
        let mut jobs = stage.jobs.iter().filter_map(|job| app.job(*job));
        has_real_time && jobs.any(|job| Mode::of_job(app, job).real_time)
    };
    app.stages
        .iter()
        .map(|stage| &**stage)
        .filter(|stage| matches!(stage.status, Status::Succeeded | Status::Running))
        .filter(|stage| stage.tasks.succeeded > 0 && !is_real_time(stage))
        .collect()
}

fn describe_failed_jobs(app: &Application, last: &Job, jobs: usize) -> Prose {
    let which = if jobs == 1 {
        prose!("Job {}", last.id)
    } else {
        prose!("{}, the last of them job {},", plural(jobs, "job"), last.id)
    };
    let after = match app.elapsed(last.submitted, last.completed) {
        Some(millis) if last.completed.is_some() => prose!(" after {}", duration(millis)),
        _ => Prose::default(),
    };
    let title = text::fit(app.text(last.title()), 100);
    prose!("{} failed{}: {}", which, after, title)
}
