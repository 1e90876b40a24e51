//! Input that lacks a part must not pass as whole, nor lose what it still has.

mod common;

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use common::{EXECUTOR_LOST, Sandbox, encode, finish, text_of};
use serde_json::json;

/// The lines of a real log, in `count` parts.
fn parts(count: usize) -> Vec<Vec<u8>> {
    let text = text_of(EXECUTOR_LOST);
    let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
    let parts = lines.chunks(lines.len().div_ceil(count));
    parts.map(|lines| lines.concat()).collect()
}

/// Follows a rolling log whose segment 3 is being written, while Spark adds segment 4 and ends.
/// `meanwhile` runs just before that. Returns the exit status and standard error.
fn follow_to_the_end(sandbox: &Sandbox, meanwhile: impl FnOnce()) -> (Option<i32>, String) {
    let parts = parts(4);
    let status = sandbox.write("log/appstatus_a.inprogress", "");
    sandbox.write("log/events_3_a", &parts[2]);
    let out = sandbox.path("out");
    let child = Command::new(env!("CARGO_BIN_EXE_emberlog"))
        .args(["cat", "--follow", "--strict", "--no-cache"])
        .arg(sandbox.path("log"))
        .stdout(File::create(&out).unwrap())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while !fs::read(&out).unwrap().ends_with(&parts[2]) {
        assert!(Instant::now() < deadline, "segment 3 was never printed");
        std::thread::sleep(Duration::from_millis(10));
    }
    meanwhile();
    sandbox.write("log/events_4_a", &parts[3]);
    fs::rename(&status, status.with_extension("")).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn following_remembers_the_damage_of_earlier_segments() {
    let parts = parts(4);
    let whole = encode::file("lz4", &parts[0], 2_000);
    let mut bad_block = whole.clone();
    bad_block[whole.len() / 2] ^= 0xff;
    let cases = [
        (bad_block, "events_1_a, after line"),
        (whole[..whole.len() - 9].to_vec(), "events_1_a is cut short"),
    ];
    for (first_segment, warning) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("log/events_1_a", first_segment);
        sandbox.write("log/events_2_a", &parts[1]);
        let (status, said) = follow_to_the_end(&sandbox, || {});
        assert_eq!(
            (status, said.matches(warning).count()),
            (Some(1), 1),
            "{said}"
        );
    }
}

#[test]
fn following_remembers_a_missing_segment_that_a_compaction_hides() {
    let parts = parts(4);
    let sandbox = Sandbox::new();
    sandbox.write("log/events_1_a", &parts[0]);
    let (status, said) = follow_to_the_end(&sandbox, || {
        sandbox.write("log/events_2_a.compact", &parts[0]);
    });
    assert_eq!(
        (status, said.matches("segment 2 is missing").count()),
        (Some(1), 1),
        "{said}"
    );
}

#[test]
fn following_does_not_miss_a_segment_that_it_has_printed() {
    let parts = parts(4);
    let sandbox = Sandbox::new();
    let first = sandbox.write("log/events_1_a", &parts[0]);
    sandbox.write("log/events_2_a", &parts[1]);
    let ended = follow_to_the_end(&sandbox, || fs::remove_file(first).unwrap());
    assert_eq!(ended, (Some(0), String::new()));
}

#[test]
fn a_databricks_folder_needs_its_newest_file_unless_it_has_ended() {
    let parts = parts(3);
    let sandbox = Sandbox::new();
    let write = |name: &str, number: usize| {
        let start = json!({"Event": "DBCEventLoggingListenerMetadata", "Rollover Number": number});
        let text = [format!("{start}\n").as_bytes(), &parts[number]].concat();
        sandbox.write(&format!("cluster/{name}"), encode::flush("gzip", &text))
    };
    let is_damaged = || sandbox.json(&["summary", "cluster"])["damaged"] == true;
    write("eventlog-2027-01-02--11-00.gz", 0);

    let newest = write("eventlog", 1);
    assert!(!is_damaged(), "it is only unfinished");

    fs::rename(
        newest,
        sandbox.path("cluster/eventlog-2027-01-02--12-00.gz"),
    )
    .unwrap();
    assert!(is_damaged());
    for command in ["jobs", "cat", "ls"] {
        let run = sandbox.run(&[command, "cluster", "--strict"]);
        run.expect(1, "the newest file, eventlog, is missing");
    }

    write("eventlog-2027-01-02--13-00.gz", 2);
    assert!(!is_damaged(), "its end event is there");
}

const TWO_LOGS: &str = "\
-rw-rw----   3 ann hadoop       1200 2027-01-01 10:30 hdfs://nn:8020/data/logs/app-1
-rw-rw----   3 bob hadoop      1,5 M 2027-01-01 11:30 hdfs://nn:8020/data/logs/app-2
";
const TWO_LOGS_BYTES: u64 = 1200 + (3 << 19);

fn plan(listing: &str) -> common::Run {
    let sandbox = Sandbox::new();
    let arguments = [
        "retention",
        "--listing=-",
        "--now=2027-02-01",
        "--format=json",
    ];
    finish(sandbox.command(&arguments).write_stdin(listing))
}

/// The bytes of all the entries of a plan, whatever their verdicts.
fn planned_bytes(run: &common::Run) -> u64 {
    let plan = run.json();
    let keys = [
        "delete_bytes",
        "at_risk_bytes",
        "keep_bytes",
        "never_cleaned_bytes",
    ];
    keys.iter()
        .map(|key| plan["summary"][key].as_u64().unwrap())
        .sum()
}

#[test]
fn a_listing_may_have_decimal_commas() {
    assert_eq!(planned_bytes(&plan(TWO_LOGS)), TWO_LOGS_BYTES);
}

#[test]
fn a_listing_that_is_cut_anywhere_in_its_last_line_keeps_the_others() {
    let sibling = "-rw-rw----   3 bob hadoop   7 2027-01-01 12:30 hdfs://nn:8020/data/logs/app-3";
    let elsewhere = sibling.replace("/logs/", "/more/");
    for last in [sibling, &elsewhere] {
        for length in (1..last.len()).step_by(3) {
            let cut = &last[..length];
            let run = plan(&format!("{TWO_LOGS}{cut}"));
            run.expect(0, "line 3 is");
            assert_eq!(planned_bytes(&run), TWO_LOGS_BYTES, "{cut}");
        }
    }
    let saved_by_an_editor = format!("{TWO_LOGS}{}\n", sibling.trim_end_matches("gs/app-3"));
    assert_eq!(planned_bytes(&plan(&saved_by_an_editor)), TWO_LOGS_BYTES);

    let only_lacks_line_end = plan(&format!("{TWO_LOGS}{sibling}"));
    only_lacks_line_end.expect(0, "may be cut short");
    assert_eq!(planned_bytes(&only_lacks_line_end), TWO_LOGS_BYTES + 7);
}
