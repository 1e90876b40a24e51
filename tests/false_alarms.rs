//! Sequences of events that look like damage, but that Spark writes in a whole log.

mod common;

use common::writer::{Task, Writer};
use common::{Sandbox, column};
use serde_json::{Value, json};

/// The events of one job with one stage of three tasks, without the application's end.
fn one_job() -> Vec<Value> {
    let mut writer = Writer::with(1, json!({}));
    writer.job(vec![vec![Task::lasting(5); 3]], None);
    let text = String::from_utf8(writer.out).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn position(events: &[Value], name: &str) -> usize {
    let name = format!("SparkListener{name}");
    events
        .iter()
        .position(|event| event["Event"] == name)
        .unwrap()
}

/// Ends the application, and saves its log as `log`.
fn save(events: &[Value]) -> Sandbox {
    let end =
        json!({"Event": "SparkListenerApplicationEnd", "Timestamp": common::writer::START + 99});
    let lines = events
        .iter()
        .chain([&end])
        .map(|event| format!("{event}\n"));
    let sandbox = Sandbox::new();
    sandbox.write("log", lines.collect::<String>());
    sandbox
}

fn rules(sandbox: &Sandbox) -> Value {
    column(&sandbox.json(&["diagnose", "log"])["findings"], "rule")
}

#[test]
fn a_task_may_start_with_an_unknown_stage_attempt() {
    let mut events = one_job();
    let start = position(&events, "TaskStart");
    events[start]["Stage Attempt ID"] = json!(-1);
    let sandbox = save(&events);
    let run = sandbox.run(&["tasks", "log", "--strict", "--format", "json"]);
    assert_eq!(run.expect(0, "").err, "");
    assert_eq!(column(&run.json(), "stage_attempt"), json!([0, 0, 0]));
    assert_eq!(
        column(&sandbox.json(&["stages", "log"]), "attempt"),
        json!([0])
    );
}

#[test]
fn a_task_that_ends_twice_is_one_task() {
    let mut events = one_job();
    let end = position(&events, "TaskEnd");
    let mut lost = events[end].clone();
    lost["Task End Reason"] = json!({"Reason": "ExecutorLostFailure", "Executor ID": "0"});
    lost["Task Info"]["Failed"] = json!(true);
    events.insert(end, lost);
    let sandbox = save(&events);
    let run = sandbox.run(&["tasks", "log", "--strict", "--format", "json"]);
    assert_eq!(run.expect(0, "").err, "");
    assert_eq!(column(&run.json(), "task_id"), json!([0, 1, 2]));
}

#[test]
fn an_application_may_end_in_mid_job() {
    let events = one_job();
    for cut in position(&events, "JobStart")..position(&events, "TaskEnd") + 2 {
        let sandbox = save(&events[..=cut]);
        let run = sandbox.run(&["summary", "log", "--strict"]);
        run.expect(0, "note: the application ended with 1 job running");
        assert!(!rules(&sandbox).to_string().contains("events-missing"));
    }
}

#[test]
fn a_job_whose_last_stage_is_done_has_lost_its_end() {
    let events = one_job();
    for first_dropped in ["StageCompleted", "JobEnd"] {
        let sandbox = save(&events[..position(&events, first_dropped)]);
        let run = sandbox.run(&["summary", "log", "--strict"]);
        run.expect(1, "1 job never ended");
        assert_eq!(rules(&sandbox), json!(["events-missing"]));
    }
}
