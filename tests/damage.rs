//! Bad input gives all that can be read and says what is missing, or an error that names the cause.

mod common;

use common::writer::{Task, Writer};
use common::*;
use emberlog::event::{Parser, RawLine};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(27),
        failure_persistence: None,
        ..Config::default()
    }
}

static TEXT: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| text_of(EXECUTOR_LOST));
static FILES: std::sync::LazyLock<[Vec<u8>; 6]> =
    std::sync::LazyLock::new(|| encode::CODECS.map(|codec| encode::file(codec, &TEXT, 20_011)));
static TASK_LINES: std::sync::LazyLock<Vec<Vec<u8>>> = std::sync::LazyLock::new(|| {
    let text = [text_of(HEALTHY), TEXT.clone(), text_of(BAD_RECORD)].concat();
    text.split(|byte| *byte == b'\n')
        .filter(|line| line.starts_with(br#"{"Event":"SparkListenerTask"#))
        .map(Vec::from)
        .collect()
});

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_log_cut_at_any_byte_reads_as_its_whole_lines(codec in 0..6usize, at in any::<prop::sample::Index>(), near_start: bool) {
        let (sandbox, file) = (Sandbox::new(), &FILES[codec]);
        // The last bytes of a plain file are its line end, without which nothing is missing.
        let cut = 1 + at.index(if near_start { 40 } else { file.len() - 2 });
        let snapshot = load(&sandbox.write("cut", &file[..cut]), None).unwrap();
        prop_assert!(snapshot.is_damaged());
        let whole = lines(&TEXT)[..snapshot.events() as usize].concat();
        let expected = load(&sandbox.write("whole.inprogress", whole), None).unwrap();
        prop_assert!(numbers(&snapshot) == numbers(&expected));
        // Only the block that was cut may be lost.
        let flushed = (0..).take_while(|flushes| encode::file(encode::CODECS[codec], &TEXT[..(flushes * 20_011).min(TEXT.len())], 20_011).len() <= cut);
        if cut % 8 == 0 {
            prop_assert!(snapshot.text_bytes() >= flushed.last().unwrap_or(0) as u64 * 20_011);
        }
    }

    #[test]
    fn damage_anywhere_loses_only_its_surroundings(codec in 0..6usize, at in any::<prop::sample::Index>(), junk in prop::collection::vec(any::<u8>(), 1..40)) {
        let (sandbox, mut file) = (Sandbox::new(), FILES[codec].clone());
        let at = 64 + at.index(file.len() - 128);
        file[at..at + junk.len()].copy_from_slice(&junk);
        let (snapshot, clean) = (load(&sandbox.write("log", &file), None).unwrap(), load(&asset(EXECUTOR_LOST), None).unwrap());
        prop_assert!(snapshot.events() + 30 >= clean.events());
        prop_assert!(snapshot.is_damaged() || snapshot.events() == clean.events());
        // These two have checksums, so no change goes unnoticed.
        let same = numbers(&snapshot) == numbers(&clean);
        prop_assert!(same || snapshot.is_damaged() || !matches!(encode::CODECS[codec], "lz4" | "gzip"));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    /// A parser that has learned the shapes must agree with one that has only serde_json, on good lines and bad.
    #[test]
    fn learned_shapes_read_as_serde_json_does(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..24usize, 0..3usize), 12)) {
        const PIECES: [&str; 24] = [
            "", "0", "00", "-", "-0", "1.5", "1e3", "9", "12345678", "99999999999999999999", "\"", "\\", "\\u00e9", "é", ",", "}", "]", " ", "null", "true",
            "\"7\"", "[1]", "\u{1}", "},{",
        ];
        let mut learned = Parser::default();
        for (line, place, piece, removed) in edits {
            let clean = line.get(&TASK_LINES);
            let values: Vec<_> = memchr::memmem::find_iter(clean, b"\":").collect();
            let at = place.get(&values) + 2 + piece % 2;
            let edited = [&clean[..at], PIECES[piece].as_bytes(), &clean[(at + removed).min(clean.len())..]].concat();
            for line in [clean, &edited, &edited, clean] {
                let mut fresh = Parser::default();
                prop_assert_eq!(learned.parse(RawLine::new(line)), fresh.parse(RawLine::new(line)));
                prop_assert_eq!(std::mem::take(&mut learned.unknown_fields), fresh.unknown_fields);
            }
        }
    }
}

#[test]
fn each_kind_of_damage_is_named_and_fails_only_under_strict() {
    let (sandbox, lines) = (Sandbox::new(), lines(&TEXT));
    let without = |needle: &str| {
        let gone = lines
            .iter()
            .position(|line| String::from_utf8_lossy(line).contains(needle))
            .unwrap();
        [&lines[..gone], &lines[gone + 1..]].concat().concat()
    };
    let replaced = |from: &str, to: &str| {
        String::from_utf8_lossy(&TEXT)
            .replacen(from, to, 2)
            .into_bytes()
    };
    let mut bad_checksum = FILES[2].clone();
    bad_checksum[17] ^= 1;
    let huge_block = [
        &FILES[2][..],
        b"LZ4Block\x25\xff\xff\xff\x7f\xff\xff\xff\x7f\0\0\0\0",
    ]
    .concat();
    let deep = format!(
        "{{\"Event\":\"x\",\"a\":{}{}}}\n",
        "[".repeat(10_000),
        "]".repeat(10_000)
    );
    let cases = [
        (
            [&lines[..9].concat()[..], b"{oops\n", &lines[9..].concat()].concat(),
            "log, line 10 was passed over: it is not JSON",
        ),
        (TEXT[..TEXT.len() - 20].to_vec(), "is cut short inside line"),
        (lines[..lines.len() - 1].concat(), "end event is missing"),
        ([&TEXT[..], &[0; 5_000]].concat(), "zero bytes"),
        ([&FILES[1][..], &[0; 5_000]].concat(), "zero bytes"),
        (
            bad_checksum,
            "lz4 block at byte 0 is bad (its checksum does not match)",
        ),
        (huge_block, "impossible size"),
        (
            [&TEXT[..], deep.as_bytes()].concat(),
            "nested over 10000 deep",
        ),
        (
            [&TEXT[..], &text_of(BAD_RECORD)].concat(),
            "a second application begins at line",
        ),
        (
            without("SparkListenerTaskStart"),
            "1 task ended with no start",
        ),
        (without("SparkListenerTaskEnd"), "events are missing"),
        (
            without("SparkListenerJobStart"),
            "1 job ended with no start",
        ),
        (without("SparkListenerJobEnd"), "1 job never ended"),
        (
            without("SparkListenerStageSubmitted"),
            "1 stage ended with no start",
        ),
        (
            replaced("\"Launch Time\":", "\"Launch Time\":999"),
            "absurd time",
        ),
        (
            replaced(
                "\"Stage ID\":0,\"Stage Attempt ID\":0,\"Task",
                "\"Stage ID\":99999999999,\"Stage Attempt ID\":0,\"Task",
            ),
            "absurd id",
        ),
        (
            replaced(
                "\"Disk Bytes Spilled\":0",
                "\"Disk Bytes Spilled\":9000000000000000000",
            ),
            "sum overflows",
        ),
    ];
    for (bytes, message) in cases {
        sandbox.write("log", bytes);
        assert!(
            sandbox
                .run(&["stages", "log"])
                .expect(0, message)
                .out
                .lines()
                .count()
                > 2,
            "{message}"
        );
        sandbox
            .run(&["summary", "log", "--strict"])
            .expect(1, message);
    }
    sandbox.write("log", &*TEXT);
    assert_eq!(
        sandbox
            .run(&["stages", "log", "--strict"])
            .expect(0, "")
            .err,
        ""
    );
}

#[test]
fn missing_files_of_a_rolling_log_are_named() {
    let (sandbox, lines) = (Sandbox::new(), lines(&TEXT));
    sandbox.write("eventlog_v2_a/events_1_a", lines[..20].concat());
    sandbox.write("eventlog_v2_a/events_4_a", lines[40..].concat());
    let run = sandbox.run(&["segments", "eventlog_v2_a", "--format", "json"]);
    run.expect(0, "segments 2 to 3 are missing")
        .expect(0, "appstatus file is missing");
    assert_eq!(
        column(&run.json(), "state"),
        json!(["read", "missing", "missing", "read"])
    );
}

#[test]
fn a_log_that_is_still_being_written_is_not_damaged() {
    let sandbox = Sandbox::new();
    for bytes in [
        &TEXT[..TEXT.len() / 2],
        &FILES[1][..FILES[1].len() / 2],
        b"",
    ] {
        sandbox.write("log.inprogress", bytes);
        sandbox
            .run(&["summary", "log.inprogress", "--strict"])
            .expect(0, "note: the log is unfinished");
    }
}

#[test]
fn what_is_no_event_log_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    let first = serde_json::from_slice::<serde_json::Value>(lines(&TEXT)[0]).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{first}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases: [(Vec<u8>, &str); 7] = [
        (
            "27/01/02 12:00:00 INFO SparkContext: Running Spark version 4.2.1\n".into(),
            "a text log",
        ),
        (format!("{first:#}\n").into(), "pretty-printed"),
        (format!("[{first}]").into(), "one JSON array"),
        (utf16, "UTF-16"),
        (Vec::new(), "it is empty"),
        (encode::flush("gzip", b"<html>Sign in</html>"), "HTML"),
        (b"{\"Event\":\"click\"}\n".into(), "no Spark events"),
    ];
    for (bytes, cause) in cases {
        sandbox.write("file", bytes);
        for command in ["summary", "ls", "cat"] {
            assert_eq!(sandbox.run(&[command, "file"]).expect(2, cause).out, "");
        }
    }
    sandbox
        .run(&["jobs", "no/such/path"])
        .expect(2, "cannot open no/such/path: No such file");
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox
        .run(&["jobs", "empty"])
        .expect(2, "holds no Spark event log");
}

#[test]
fn a_line_over_the_limit_is_passed_over() {
    let (sandbox, lines) = (Sandbox::new(), lines(&TEXT));
    let filler = encode::flush("zstd", &vec![b'x'; 1 << 20]).repeat(513);
    let rest = [b"\n", &lines[9..].concat()[..]].concat();
    sandbox.write(
        "log",
        [
            encode::flush("zstd", &lines[..9].concat()),
            filler,
            encode::flush("zstd", &rest),
        ]
        .concat(),
    );
    let run = sandbox.run(&["summary", "log", "--format", "json"]);
    assert_eq!(
        run.expect(0, "after line 9: a line is over the limit of 512 MiB")
            .json()["tasks"],
        34
    );
}

#[test]
fn a_line_of_more_objects_or_values_than_the_limit_is_passed_over() {
    let sandbox = Sandbox::new();
    let lines = lines(&TEXT);
    let operators = r#"{"nodeName":"a"},"#.repeat(2_000_000);
    let plan = format!(r#""sparkPlanInfo":{{"nodeName":"Union","children":[{operators}{{}}]}}"#);
    let stage_ids = format!(r#""Stage IDs":[{}0]"#, "0,".repeat(10_000_000));
    for (event, fields) in [("SQLExecutionStart", plan), ("JobStart", stage_ids)] {
        let huge = format!("{{\"Event\":\"SparkListener{event}\",{fields}}}\n");
        sandbox.write(
            "log",
            [&lines[..9].concat(), huge.as_bytes(), &lines[9..].concat()].concat(),
        );
        let run = sandbox.run(&["summary", "log", "--format", "json"]);
        run.expect(
            0,
            "line 10 was passed over: its JSON has over 2,000,000 objects or 10,000,000 values",
        );
        assert_eq!(run.json()["tasks"], 34);
    }
}

#[test]
fn text_from_a_log_stays_text() {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::with(1, json!({})));
    writer.properties["spark.job.description"] =
        "=cmd|' /C calc'!A0 \x1b]0;owned\x07 \u{9b}2J".into();
    writer.job(
        vec![vec![
            Task::lasting(5).throwing("@SUM(1)\x1b[31m"),
            Task::lasting(5),
        ]],
        None,
    );
    let text = writer.end();
    sandbox.write("log", &text);
    for command in ["jobs", "stages", "tasks", "summary", "failures"] {
        for format in ["table", "csv", "json"] {
            let out = sandbox.run(&[command, "log", "--format", format]).out;
            assert!(
                !out.is_empty() && !out.contains(['\x1b', '\x07', '\u{9b}']),
                "{command} {format}"
            );
            let mut cells = csv::Reader::from_reader(out.as_bytes())
                .into_records()
                .flatten()
                .filter(|_| format == "csv");
            assert!(cells.all(|row| row.iter().all(|cell| !cell.starts_with(['=', '@']))));
        }
    }
    assert!(
        sandbox.json(&["jobs", "log"])[0]["description"]
            .as_str()
            .unwrap()
            .ends_with("\x07 \u{9b}2J")
    );
    assert_eq!(sandbox.run(&["cat", "log"]).bytes, text);
}

#[cfg(unix)]
#[test]
fn loops_pipes_and_odd_names_do_not_stop_a_listing() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    sandbox.write("logs/deep/a", &*TEXT);
    // Some file systems refuse such a name.
    let odd = std::fs::write(
        sandbox
            .path("logs")
            .join(std::ffi::OsStr::from_bytes(b"\xff\xfe")),
        text_of(SKEW),
    )
    .is_ok();
    std::os::unix::fs::symlink("..", sandbox.path("logs/deep/up")).unwrap();
    std::os::unix::fs::symlink("self", sandbox.path("logs/self")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(sandbox.path("logs/pipe"))
            .status()
            .unwrap()
            .success()
    );
    let run = sandbox.run(&["ls", "logs", "--format", "json"]);
    assert_eq!(
        run.expect(0, "logs/self").json().as_array().unwrap().len(),
        1 + usize::from(odd)
    );
}
