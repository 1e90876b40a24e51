//! The model as the History Server's REST API renders it.

mod common;
mod environment;
mod executors;
mod jobs;
mod metrics;
mod request;
mod sql;
mod sql_metric;
mod stages;
mod storage;
mod tasks;

use std::io::Write;

use anyhow::Result;
use request::Endpoint;
pub use request::Request;

use crate::ingest::Snapshot;

pub fn answer(snapshot: &Snapshot, request: &Request, out: &mut dyn Write) -> Result<()> {
    let app = &snapshot.app;
    match request.endpoint {
        Endpoint::Jobs => jobs::write_list(app, request, out),
        Endpoint::Job(id) => jobs::write_one(app, id, out),
        Endpoint::Stages => stages::write_list(app, request, out),
        Endpoint::TaskList(key) => {
            tasks::write_list(snapshot, stages::find(app, key)?, request, out)
        }
        Endpoint::TaskSummary(key) => {
            tasks::write_summary(app, stages::find(app, key)?, request, out)
        }
        Endpoint::Executions => sql::write_list(snapshot, request, out),
        Endpoint::Execution(id) => sql::write_one(snapshot, id, request, out),
        Endpoint::Environment => environment::write(app, out),
        Endpoint::Rdds => storage::write_list(app, out),
        Endpoint::Executors { with_removed } => executors::write_list(app, with_removed, out),
    }
}
