//! `emberlog compaction`. `tests/live/test_compaction.py` holds it against Spark itself.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::{Value, json};

const THRESHOLD: &str = "--conf=spark.history.fs.eventLog.rolling.compaction.score.threshold";
const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";

fn emberlog(source: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_emberlog"));
    command
        .env_clear()
        .args(["compaction", "--no-cache"])
        .arg(source);
    command
}

fn preview(source: &Path, more: &[&str]) -> Value {
    let run = emberlog(source)
        .args(["--max-files-to-retain=1", "--format=json"])
        .args(more)
        .assert()
        .success();
    serde_json::from_slice(&run.get_output().stdout).unwrap()
}

/// A rolling log with a file for each text, and an empty one after them.
fn rolling(parent: &Path, base: &str, texts: &[String]) -> PathBuf {
    let folder = parent.join(format!("eventlog_v2_{base}"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(format!("appstatus_{base}")), "").unwrap();
    for (index, text) in (1..).zip(texts.iter().chain([&String::new()])) {
        fs::write(folder.join(format!("events_{index}_{base}")), text).unwrap();
    }
    folder
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events
        .into_iter()
        .map(|event| format!("{event}\n"))
        .collect()
}

/// Three lines: a job, its stage and its task all start, and all have the same id.
fn job(id: i32, execution: Option<&str>) -> String {
    let stage = json!({"Stage ID": id, "Stage Name": "count", "Number of Tasks": 1});
    let task = json!({"Task ID": id, "Index": 0, "Attempt": 0, "Launch Time": 5,
        "Executor ID": "1", "Host": "h", "Locality": "ANY", "Speculative": false,
        "Getting Result Time": 0, "Finish Time": 0, "Failed": false});
    let properties = json!({"spark.sql.execution.id": execution});
    lines([
        json!({"Event": "SparkListenerJobStart", "Job ID": id, "Stage Infos": [stage],
            "Properties": properties}),
        json!({"Event": "SparkListenerStageSubmitted", "Stage Info": stage}),
        json!({"Event": "SparkListenerTaskStart", "Stage ID": id, "Stage Attempt ID": 0,
            "Task Info": task}),
    ])
}

fn finished_job(id: i32, execution: Option<&str>) -> String {
    let end = json!({"Event": "SparkListenerJobEnd", "Job ID": id,
        "Job Result": {"Result": "JobSucceeded"}});
    job(id, execution) + &lines([end])
}

#[test]
fn finished_work_goes_unless_its_execution_is_live() {
    let sql = |edge, id| {
        lines([json!({"Event": format!("{SQL}{edge}"), "executionId": id, "description": "q\x1b"})])
    };
    let progress = |batch| {
        let event = "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent";
        json!({"Event": event, "progress": {"id": "q1", "name": "clicks", "batchId": batch}})
    };
    let first = sql("Start", 7)
        + &finished_job(0, Some("7"))
        + &sql("End", 7)
        + &lines([3, 4].map(progress));
    let second = sql("Start", 8)
        + &finished_job(1, Some("8"))
        + &lines([json!({"Event": "com.example.Own"})]);
    let directory = tempfile::tempdir().unwrap();
    let log = rolling(directory.path(), "a", &[first.clone(), second.clone()]);

    let found = preview(&log, &["--spark-version=3.5.10"]);
    let expected = json!({"compacts": true, "inputs": ["events_1_a", "events_2_a"],
        "output": "events_2_a.compact",
        "events_kept": 6, "events_dropped": 8, "score": 1.0, "saved_bytes": first.len(),
        "lost_job_ids": [0], "lost_sql_execution_ids": [7],
        "lost_progress": [{"query": "clicks", "events": 2, "first_batch": 3, "last_batch": 4}]});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }
    assert_eq!(
        preview(directory.path(), &["--spark-version=3.5.10"]),
        json!([found])
    );

    let text = |more: &[&str]| {
        let run = emberlog(&log)
            .arg("--max-files-to-retain=1")
            .args(more)
            .assert()
            .success();
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    };
    assert!(text(&[]).contains("The output would be zstd, which its name does not say"));
    assert!(text(&["--lost"]).contains("SQL execution       q\\x1b"));
    assert_eq!(fs::read_dir(&log).unwrap().count(), 4, "it only previews");
}

#[test]
fn a_score_equal_to_the_threshold_compacts_and_so_does_none() {
    let directory = tempfile::tempdir().unwrap();
    let half = rolling(
        directory.path(),
        "half",
        &[finished_job(0, None) + &job(1, None)],
    );
    let compacts =
        |log, threshold| preview(log, &[&format!("{THRESHOLD}={threshold}")])["compacts"] == true;
    assert_eq!([compacts(&half, 0.5), compacts(&half, 0.51)], [true, false]);
    assert!(compacts(
        &rolling(
            directory.path(),
            "idle",
            &[lines([json!({"Event": "Other"})])]
        ),
        1.0
    ));
}

#[test]
fn an_earlier_compact_file_is_folded_again_but_does_not_count() {
    let directory = tempfile::tempdir().unwrap();
    let log = rolling(
        directory.path(),
        "a",
        &[finished_job(0, None), finished_job(1, None)],
    );
    fs::write(log.join("events_1_a.compact"), "").unwrap();
    assert_eq!(
        preview(&log, &[])["inputs"],
        json!(["events_1_a.compact", "events_2_a"])
    );
    fs::write(log.join("events_2_a.compact"), "").unwrap();
    assert_eq!(
        preview(&log, &[])["reason"],
        "it has 1 uncompacted file, no more than maxFilesToRetain"
    );
}

#[test]
fn a_line_that_is_no_event_stops_newer_compactors_and_bad_json_stops_all() {
    let directory = tempfile::tempdir().unwrap();
    let log = rolling(
        directory.path(),
        "a",
        &[finished_job(0, None) + "{}\n" + &job(1, None)],
    );
    let dropped = |version| preview(&log, &["--spark-version", version])["events_dropped"].clone();
    assert_eq!(
        ["3.5.10", "4.1.3", "4.1.4", "4.2.0", "4.2.1"].map(dropped),
        [7, 7, 0, 7, 0]
    );
    fs::write(log.join("events_1_a"), finished_job(0, None) + "{oops\n").unwrap();
    assert_eq!(dropped("3.5.10"), 0);
}

#[test]
fn a_real_log_loses_every_job_that_has_ended() {
    let text = fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/assets/local-1798893277634"
    ))
    .unwrap();
    let directory = tempfile::tempdir().unwrap();
    let found = preview(
        &rolling(directory.path(), "a", std::slice::from_ref(&text)),
        &[],
    );
    assert_eq!(
        found["jobs_lost"],
        text.matches("\"SparkListenerJobEnd\"").count()
    );
    let events = ["events_kept", "events_dropped"].map(|key| found[key].as_u64().unwrap() as usize);
    assert!(events[0] > 0 && events[1] > 0 && events[0] + events[1] == text.lines().count());
}

#[test]
fn what_the_server_would_not_touch_says_why() {
    let directory = tempfile::tempdir().unwrap();
    let log = rolling(directory.path(), "a", &[job(0, None), job(1, None)]);
    fs::rename(log.join("events_1_a"), log.join("events_1_a.lz4")).unwrap();
    let reason = |source: &Path| preview(source, &[])["reason"].as_str().unwrap().to_owned();
    assert!(reason(&log).contains("cannot replay events_1_a.lz4, because it is plain"));
    fs::remove_file(log.join("events_2_a")).unwrap();
    assert!(reason(&log).contains("missing from the sequence"));
    let single = Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/assets/local-1798893277634"
    ));
    assert_eq!(reason(single), "it is not a rolling log");
    let run = emberlog(&log)
        .arg("--max-files-to-retain=0")
        .assert()
        .code(2);
    assert!(
        String::from_utf8_lossy(&run.get_output().stderr).contains("maxFilesToRetain is \"0\"")
    );
}
