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
    Executors { with_removed: bool },
    Executions,
    Execution(i64),
    Environment,
    Rdds,
}

const ENDPOINTS: &str = "jobs, jobs/J, stages, stages/S/A/taskList, stages/S/A/taskSummary, \
    executors, allexecutors, sql, sql/N, environment, storage/rdd";

impl Endpoint {
    fn parse(path: &str) -> Result<Self> {
        let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
        let id = |text: &str| {
            text.parse::<i32>()
                .with_context(|| format!("{text:?} in {path} is not an id"))
        };
        Ok(match without_application(&names) {
            ["jobs"] => Self::Jobs,
            ["jobs", job] => Self::Job(id(job)?),
            ["stages"] => Self::Stages,
            ["stages", stage, attempt, "taskList"] => {
                Self::TaskList(StageKey::new(id(stage)?, id(attempt)?))
            }
            ["stages", stage, attempt, "taskSummary"] => {
                Self::TaskSummary(StageKey::new(id(stage)?, id(attempt)?))
            }
            ["sql"] => Self::Executions,
            ["sql", execution] => Self::Execution(id(execution)?.into()),
            ["environment"] => Self::Environment,
            ["storage", "rdd"] => Self::Rdds,
            ["executors"] => Self::Executors {
                with_removed: false,
            },
            ["allexecutors"] => Self::Executors { with_removed: true },
            _ => bail!("there is no endpoint {path:?}; there are {ENDPOINTS}"),
        })
    }

    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Jobs | Self::Stages => &["status"],
            Self::TaskList(_) => &["offset", "length", "sortBy", "status"],
            Self::TaskSummary(_) => &["quantiles"],
            Self::Executions => &["details", "planDescription", "offset", "length"],
            Self::Execution(_) => &["details", "planDescription"],
            Self::Job(_) | Self::Executors { .. } | Self::Environment | Self::Rdds => &[],
        }
    }

    /// The values that its `status` parameter takes.
    fn statuses(self) -> &'static [&'static str] {
        match self {
            Self::Jobs => &["running", "succeeded", "failed", "unknown"],
            Self::Stages => &["active", "complete", "failed", "pending", "skipped"],
            Self::TaskList(_) => &["running", "success", "killed", "failed", "unknown"],
            _ => &[],
        }
    }
}

/// Drops the History Server's own prefix, up to the application's id and attempt, if it is there.
fn without_application<'a>(names: &'a [&'a str]) -> &'a [&'a str] {
    let Some(index) = names.iter().position(|name| *name == "applications") else {
        return names;
    };
    match &names[index + 1..] {
        [_id, attempt, rest @ ..] if attempt.parse::<i32>().is_ok() => rest,
        [_id, rest @ ..] => rest,
        [] => &[],
    }
}

pub struct Request {
    pub(super) endpoint: Endpoint,
    /// Names and values. A name may come several times.
    parameters: Vec<(String, String)>,
}

impl FromStr for Request {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let endpoint = Endpoint::parse(path)?;
        let parameters = form_urlencoded::parse(query.as_bytes());
        let parameters: Vec<_> = parameters.into_owned().collect();
        for (name, value) in &parameters {
            check_parameter(endpoint, path, name, value)?;
        }
        Ok(Self {
            endpoint,
            parameters,
        })
    }
}

fn check_parameter(endpoint: Endpoint, path: &str, name: &str, value: &str) -> Result<()> {
    let allowed = endpoint.parameters();
    if !allowed.contains(&name) {
        let takes = match allowed {
            [] => "none".into(),
            _ => allowed.join(", "),
        };
        bail!("{path} has no parameter {name:?}; it takes {takes}");
    }
    let statuses = endpoint.statuses();
    ensure!(
        name != "status" || statuses.contains(&value.to_lowercase().as_str()),
        "{path} has no status {value:?}; it has {}",
        statuses.join(", ")
    );
    Ok(())
}

impl Request {
    fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.parameters.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str())
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    pub(super) fn parse_or<T: FromStr>(&self, name: &str, default: T) -> Result<T> {
        let Some(text) = self.text(name) else {
            return Ok(default);
        };
        text.parse()
            .map_err(|_| anyhow!("{name} cannot be {text:?}"))
    }

    pub(super) fn wants_status(&self, status: &str) -> bool {
        let is_status = |wanted: &str| wanted.eq_ignore_ascii_case(status);
        self.text("status").is_none() || self.values("status").any(is_status)
    }
}
