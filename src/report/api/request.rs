//! Reads an endpoint and its query.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::event::StageKey;

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Jobs,
    Job(i32),
    Stages,
    TaskList(StageKey),
    TaskSummary(StageKey),
    Executors { all: bool },
    Sql(Option<i64>),
    Environment,
    Rdds,
}

const ENDPOINTS: &str = "jobs, jobs/J, stages, stages/S/A/taskList, stages/S/A/taskSummary, executors, allexecutors, sql, sql/N, environment, storage/rdd";

pub struct Request {
    pub(super) endpoint: Endpoint,
    parameters: Vec<(String, String)>,
}

impl FromStr for Request {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let id = |text: &str| {
            text.parse::<i32>()
                .with_context(|| format!("{text:?} in {path} is not an id"))
        };
        // The History Server's own prefix, up to the application's id and attempt, may be left in.
        let after_app = parts
            .iter()
            .position(|part| *part == "applications")
            .map_or(0, |at| at + 2);
        let after_attempt = after_app
            + usize::from(
                after_app > 0 && parts.get(after_app).is_some_and(|part| id(part).is_ok()),
            );
        let (endpoint, allowed, statuses): (_, &[&str], &[&str]) =
            match parts.get(after_attempt..).unwrap_or_default() {
                ["jobs"] => (
                    Endpoint::Jobs,
                    &["status"],
                    &["running", "succeeded", "failed", "unknown"],
                ),
                ["jobs", job] => (Endpoint::Job(id(job)?), &[], &[]),
                ["stages"] => (
                    Endpoint::Stages,
                    &["status"],
                    &["active", "complete", "failed", "pending", "skipped"],
                ),
                ["stages", stage, attempt, "taskList"] => (
                    Endpoint::TaskList((id(stage)?, id(attempt)?)),
                    &["offset", "length", "sortBy", "status"],
                    &["running", "success", "killed", "failed", "unknown"],
                ),
                ["stages", stage, attempt, "taskSummary"] => (
                    Endpoint::TaskSummary((id(stage)?, id(attempt)?)),
                    &["quantiles"],
                    &[],
                ),
                ["sql"] => (
                    Endpoint::Sql(None),
                    &["details", "planDescription", "offset", "length"],
                    &[],
                ),
                ["sql", execution] => (
                    Endpoint::Sql(Some(id(execution)?.into())),
                    &["details", "planDescription"],
                    &[],
                ),
                ["environment"] => (Endpoint::Environment, &[], &[]),
                ["storage", "rdd"] => (Endpoint::Rdds, &[], &[]),
                ["executors"] => (Endpoint::Executors { all: false }, &[], &[]),
                ["allexecutors"] => (Endpoint::Executors { all: true }, &[], &[]),
                _ => bail!("there is no endpoint {path:?}; there are {ENDPOINTS}"),
            };
        let parameters: Vec<_> = form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        for (name, value) in &parameters {
            let takes = if allowed.is_empty() {
                "none".into()
            } else {
                allowed.join(", ")
            };
            ensure!(
                allowed.contains(&name.as_str()),
                "{path} has no parameter {name:?}; it takes {takes}"
            );
            let known = name != "status" || statuses.contains(&value.to_lowercase().as_str());
            ensure!(
                known,
                "{path} has no status {value:?}; it has {}",
                statuses.join(", ")
            );
        }
        Ok(Self {
            endpoint,
            parameters,
        })
    }
}

impl Request {
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.parameters
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub(super) fn number<T: FromStr>(&self, name: &str, default: T) -> Result<T> {
        self.text(name).map_or(Ok(default), |text| {
            text.parse()
                .map_err(|_| anyhow!("{name} cannot be {text:?}"))
        })
    }

    pub(super) fn wants_status(&self, status: &str) -> bool {
        self.text("status").is_none()
            || self
                .parameters
                .iter()
                .any(|(key, value)| key == "status" && value.eq_ignore_ascii_case(status))
    }
}
