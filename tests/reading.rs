//! Every form of a log gives the same numbers.

mod common;

use std::io::Write;
use std::path::Path;

use common::*;
use serde_json::{Value, json};
use zip::CompressionMethod::{self, Deflated, Stored};

fn numbers_of(path: &Path) -> String {
    let snapshot = load(path, None).unwrap();
    assert_eq!(snapshot.problems, [], "{}", path.display());
    numbers(&snapshot)
}

/// The lengths and hashes are those of what Spark's own codec classes decode from these files.
#[test]
fn each_codec_decodes_what_spark_wrote() {
    for (name, codec, length, hash) in [
        (SKEW, "lz4", 529933, 3181439144),
        (SPILL, "snappy", 205505, 39496383),
        (EXECUTOR_LOST, "lzf", 290683, 2409071576),
        (HEALTHY, "zstd", 560676, 3054486555),
        (BAD_RECORD, "plain", 219651, 4193039702),
    ] {
        assert_eq!(load(&asset(name), None).unwrap().codecs(), codec);
        let text = text_of(name);
        let mut crc = flate2::Crc::new();
        crc.update(&text);
        assert_eq!(text.len(), length, "{codec}");
        assert_eq!(crc.sum(), hash, "{codec}");
    }
}

#[test]
fn the_codec_is_told_by_its_bytes_and_never_by_the_name() {
    let sandbox = Sandbox::new();
    let text = text_of(EXECUTOR_LOST);
    let expected = numbers_of(&asset(EXECUTOR_LOST));
    for codec in encode::CODECS {
        for flush_bytes in [777, usize::MAX] {
            let path = sandbox.write("log (1).lz4.txt", encode::file(codec, &text, flush_bytes));
            assert_eq!(numbers_of(&path), expected, "{codec}");
            let printed = sandbox.run(&["cat", "log (1).lz4.txt"]).bytes;
            assert!(printed == text, "{codec}");
        }
    }
}

#[test]
fn concatenated_streams_are_read_through() {
    let sandbox = Sandbox::new();
    let text = text_of(BAD_RECORD);
    let (first, second) = text.split_at(100_001);
    for (codec, end_marker) in [
        ("lz4", &b"LZ4Block\x15\0\0\0\0\0\0\0\0\0\0\0\0"[..]),
        ("snappy", b""),
    ] {
        let first = encode::file(codec, first, 9_000);
        let second = encode::file(codec, second, 9_000);
        sandbox.write("log", [&first, end_marker, &second].concat());
        assert!(sandbox.run(&["cat", "log"]).bytes == text, "{codec}");
    }
}

fn rewrite_events(text: &str, rewrite: fn(Value) -> String) -> String {
    let events = text.lines().map(|line| serde_json::from_str(line).unwrap());
    events.map(|event| rewrite(event) + "\n").collect()
}

fn with_sorted_keys(mut event: Value) -> String {
    event.sort_all_objects();
    event.to_string()
}

fn with_spaces(event: Value) -> String {
    format!("{event:#}").replace('\n', " ")
}

#[test]
fn a_log_as_people_save_it_reads_like_the_clean_one() {
    for name in [HEALTHY, EXECUTOR_LOST] {
        let sandbox = Sandbox::new();
        let expected = numbers_of(&asset(name));
        let text = String::from_utf8(text_of(name)).unwrap();
        let forms = [
            ("crlf", text.replace('\n', "\r\n")),
            ("bom", format!("\u{feff}{text}")),
            ("blank lines", format!("\n{}", text.replace('\n', "\n \n"))),
            ("no last line end", text.trim_end().into()),
            ("sorted keys", rewrite_events(&text, with_sorted_keys)),
            ("spaces", rewrite_events(&text, with_spaces)),
        ];
        for (form, text) in forms {
            let path = sandbox.write(form, text);
            assert!(numbers_of(&path) == expected, "{name}: {form}");
        }
    }
}

/// The text in `count` parts, each of whole lines.
fn parts(text: &[u8], count: usize) -> Vec<Vec<u8>> {
    let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
    lines
        .chunks(lines.len().div_ceil(count))
        .map(<[_]>::concat)
        .collect()
}

#[test]
fn segments_are_read_in_numeric_order_from_the_last_compact_file() {
    let sandbox = Sandbox::new();
    let parts = parts(&text_of(EXECUTOR_LOST), 4);
    sandbox.write("eventlog_v2_a/appstatus_a", "");
    let current = [
        "events_8_a.zstd.compact",
        "events_9_a",
        "events_10_a.lz4",
        "events_11_a",
    ];
    for (name, text) in current.into_iter().zip(&parts) {
        sandbox.write(&format!("eventlog_v2_a/{name}"), text);
    }
    for stale in [
        "events_2_a.compact",
        "events_7_a",
        "events_8_a.zstd",
        "events_9_a.compact.inprogress",
        ".events_9_a.crc",
    ] {
        sandbox.write(&format!("eventlog_v2_a/{stale}"), &parts[3]);
    }
    let snapshot = load(&sandbox.path("eventlog_v2_a"), None).unwrap();
    assert!(numbers(&snapshot) == numbers_of(&asset(EXECUTOR_LOST)));
    let run = sandbox.run(&["segments", "eventlog_v2_a", "--format", "json", "--strict"]);
    run.expect(
        0,
        "compacted: jobs, queries and batches that finished before 2027-01-02 12:34:4",
    );
    assert_eq!(
        column(&run.json(), "state"),
        json!([
            "superseded",
            "superseded",
            "superseded",
            "read",
            "read",
            "read",
            "read"
        ])
    );
}

#[test]
fn one_segment_shows_its_tasks_and_says_that_it_is_a_part() {
    let sandbox = Sandbox::new();
    let part = &parts(&text_of(EXECUTOR_LOST), 4)[1];
    sandbox.write("events_2_a", part);
    let run = sandbox.run(&[
        "tasks",
        "events_2_a",
        "--filter",
        "status=succeeded",
        "--format",
        "json",
    ]);
    let ends = String::from_utf8_lossy(part)
        .matches(r#""Reason":"Success""#)
        .count();
    assert!(ends > 5);
    let tasks = run.expect(0, "start event is missing").json();
    assert_eq!(tasks.as_array().unwrap().len(), ends);
}

fn zip(files: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(method);
    for (name, bytes) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

#[test]
fn bundles_open_the_one_log_among_their_stray_files() {
    let sandbox = Sandbox::new();
    let expected = numbers_of(&asset(EXECUTOR_LOST));
    let segments = parts(&text_of(EXECUTOR_LOST), 2)
        .into_iter()
        .map(|text| encode::file("zstd", &text, 50_000))
        .collect::<Vec<_>>();
    let files: [(&str, &[u8]); 6] = [
        ("logs/eventlog_v2_a/events_2_a.zstd", &segments[1]),
        ("logs/eventlog_v2_a/events_1_a.zstd", &segments[0]),
        ("logs/eventlog_v2_a/appstatus_a", b""),
        ("__MACOSX/logs/._eventlog_v2_a", &segments[0]),
        ("logs/.DS_Store", b"\0\0\0\x01Bud1"),
        ("logs/prices.json", br#"{"Event":"click"}"#),
    ];
    let deflated = zip(&files, Deflated);
    let zip_in_tar = tar(&[("inner.zip", &deflated)]);
    let lzf = std::fs::read(asset(EXECUTOR_LOST)).unwrap();
    let bundles = [
        ("stored", zip(&files, Stored)),
        ("tar", tar(&files)),
        ("tar.gz", encode::flush("gzip", &tar(&files))),
        ("zip in tar.zst", encode::flush("zstd", &zip_in_tar)),
        ("gzip of lzf", encode::flush("gzip", &lzf)),
        ("deflated", deflated),
    ];
    for (name, bytes) in bundles {
        let path = sandbox.write(name, bytes);
        assert!(numbers_of(&path) == expected, "{name}");
    }
}

#[test]
fn a_cut_bundle_shows_what_it_still_holds() {
    let sandbox = Sandbox::new();
    let text = text_of(EXECUTOR_LOST);
    for (name, bytes) in [
        ("zip", zip(&[("a", &text)], Deflated)),
        ("tgz", encode::flush("gzip", &tar(&[("a", &text)]))),
    ] {
        sandbox.write(name, &bytes[..bytes.len() * 9 / 10]);
        let run = sandbox.run(&["summary", name, "--format", "json"]);
        let summary = run.expect(0, "cut short or damaged").json();
        assert!(summary["tasks"].as_i64().unwrap() > 5, "{name}");
    }
}

#[test]
fn archives_nest_four_deep_and_no_deeper() {
    let sandbox = Sandbox::new();
    let mut bytes = text_of(BAD_RECORD);
    for depth in 1..=5 {
        bytes = zip(&[("inner", &bytes)], Deflated);
        sandbox.write("nested.zip", &bytes);
        let run = sandbox.run(&["jobs", "nested.zip"]);
        if depth <= 4 {
            run.expect(0, "");
        } else {
            run.expect(2, "nested over 4 deep");
        }
    }
}

#[test]
fn a_databricks_folder_is_one_log() {
    let sandbox = Sandbox::new();
    let parts = parts(&text_of(EXECUTOR_LOST), 3);
    let segment = |number: usize| {
        let start = json!({
            "Event": "DBCEventLoggingListenerMetadata",
            "Spark Version": "3.5.0",
            "Rollover Number": number,
        });
        [format!("{start}\n").as_bytes(), &parts[number]].concat()
    };
    let zipped = zip(&[("eventlog-2027-01-02--11-00", &segment(0))], Deflated);
    sandbox.write(
        "cluster/eventlog/1/eventlog-2027-01-02--11-00.zip.gz",
        encode::flush("gzip", &zipped),
    );
    let middle = sandbox.write(
        "cluster/eventlog/1/eventlog-2027-01-02--12-00.gz",
        encode::flush("gzip", &segment(1)),
    );
    sandbox.write("cluster/eventlog/1/eventlog", segment(2));
    assert!(numbers_of(&sandbox.path("cluster")) == numbers_of(&asset(EXECUTOR_LOST)));
    std::fs::remove_file(middle).unwrap();
    sandbox
        .run(&["jobs", "cluster"])
        .expect(0, "1 segment is missing before eventlog");
}

#[test]
fn standard_input_and_pipes_are_read() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run(&["stages", asset(SKEW).to_str().unwrap()]).out;
    assert_eq!(expected.lines().count(), 4);
    let mut sources = vec!["-"];
    if cfg!(unix) {
        sources.push("/dev/stdin");
    }
    for source in sources {
        let mut command = sandbox.command(&["stages", source]);
        command.write_stdin(std::fs::read(asset(SKEW)).unwrap());
        assert_eq!(finish(&mut command).out, expected);
    }
}

#[test]
fn the_oldest_logs_take_sparks_own_defaults() {
    let sandbox = Sandbox::new();
    let info = json!({
        "Task ID": 0, "Index": 0, "Launch Time": 1_400_000_001_000i64,
        "Executor ID": "<driver>", "Host": "h", "Locality": "ANY",
        "Getting Result Time": 0, "Finish Time": 1_400_000_001_500i64, "Failed": false,
    });
    let frame = json!({
        "Declaring Class": "a.B", "Method Name": "c", "File Name": "B.scala", "Line Number": 3,
    });
    let reason = json!({
        "Reason": "ExceptionFailure", "Class Name": "a.Broke", "Description": "no",
        "Stack Trace": [frame],
    });
    let events = [
        json!({
            "Event": "SparkListenerApplicationStart",
            "App Name": "old", "Timestamp": 1_400_000_000_000i64, "User": "u",
        }),
        json!({"Event": "SparkListenerJobStart", "Job ID": 0, "Stage IDs": [0]}),
        json!({"Event": "SparkListenerTaskStart", "Stage ID": 0, "Task Info": info}),
        json!({
            "Event": "SparkListenerTaskEnd",
            "Stage ID": 0, "Task End Reason": reason, "Task Info": info, "Vendor": {"x": 1},
        }),
        json!({"Event": "com.vendor.Audit", "x": [1]}),
    ];
    sandbox.write(
        "old.inprogress",
        events.map(|event| format!("{event}\n")).concat(),
    );
    let run = sandbox.run(&["api", "old.inprogress", "stages/0/0/taskList"]);
    let task = &run.json()[0];
    assert_eq!(task["attempt"], 1);
    assert_eq!(task["partitionId"], -1);
    assert_eq!(task["duration"], 500);
    assert_eq!(
        task["errorMessage"],
        "a.Broke: no\n        a.B.c(B.scala:3)"
    );

    let summary = sandbox.json(&["summary", "old.inprogress"]);
    assert_eq!(summary["unknown_events"], 1);
    assert_eq!(summary["unknown_fields"], 1);
}
