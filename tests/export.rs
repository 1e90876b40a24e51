//! `emberlog export`.

mod common;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use common::*;
use parquet::file::reader::SerializedFileReader;

const TABLES: [&str; 7] = [
    "apps",
    "jobs",
    "stages",
    "tasks",
    "executors",
    "sql",
    "findings",
];

fn files(sandbox: &Sandbox, directory: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(sandbox.path(directory))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

/// The rows of each table as text, sorted.
fn tables(sandbox: &Sandbox, directory: &str) -> BTreeMap<&'static str, Vec<String>> {
    let rows = |table| {
        let read = |path| {
            SerializedFileReader::new(File::open(path).unwrap())
                .unwrap()
                .into_iter()
        };
        let files = files(sandbox, &format!("{directory}/{table}"));
        let mut rows: Vec<_> = files
            .into_iter()
            .flat_map(read)
            .map(|row| row.unwrap().to_string())
            .collect();
        rows.sort();
        (table, rows)
    };
    TABLES.map(rows).into()
}

fn export(sandbox: &Sandbox, sources: &[&str], to: &str) -> String {
    let run = sandbox.run(&[&["export", "--to", to], sources].concat());
    assert_eq!(run.status, 0, "{}", run.err);
    run.out.trim().into()
}

fn first_lines(name: &str, count: usize) -> Vec<u8> {
    text_of(name)
        .split_inclusive(|byte| *byte == b'\n')
        .take(count)
        .flatten()
        .copied()
        .collect()
}

#[test]
fn each_table_has_the_rows_and_columns_of_its_command() {
    let sandbox = Sandbox::new();
    assert_eq!(
        export(&sandbox, &["demo:"], "out"),
        "8 logs: 8 added, 0 replaced, 0 unchanged, 0 unreadable"
    );
    let tables = tables(&sandbox, "out");
    for app in sandbox.json(&["ls", "demo:"]).as_array().unwrap() {
        let id = app["app_id"].as_str().unwrap();
        for table in ["jobs", "stages", "tasks", "executors", "sql"] {
            let printed = sandbox.json(&[table, "demo:", "--app", id]);
            let start = format!("{{app_id: \"{id}\", app_attempt: \"\", ");
            let rows: Vec<_> = tables[table]
                .iter()
                .filter(|row| row.starts_with(&start))
                .collect();
            assert_eq!(
                rows.len(),
                printed.as_array().unwrap().len(),
                "{table} of {id}"
            );
            let Some(first) = printed[0].as_object() else {
                continue;
            };
            let has = |row: &str, (key, value): (&String, &serde_json::Value)| {
                row.contains(&format!(
                    " {key}: {}",
                    if value.is_i64() {
                        value.to_string()
                    } else {
                        String::new()
                    }
                ))
            };
            assert!(
                rows.iter()
                    .any(|row| first.iter().all(|field| has(row, field))),
                "{table} of {id}"
            );
        }
    }
    assert!(
        tables["findings"]
            .iter()
            .any(|row| row.contains("rule: \"data-skew\""))
    );
}

#[test]
fn a_second_run_adds_and_replaces_and_keeps_what_was_cleaned_away() {
    let sandbox = Sandbox::new();
    let growing = sandbox.write("logs/a", first_lines(EXECUTOR_LOST, 40));
    let cleaned = [("logs/b", SKEW), ("logs/c", HEALTHY), ("logs/d", SPILL)];
    cleaned
        .iter()
        .for_each(|(path, name)| drop(sandbox.write(path, text_of(name))));
    // A file that has only just been written could change again without its times showing it.
    std::thread::sleep(std::time::Duration::from_millis(200));
    export(&sandbox, &["logs"], "out");
    let before = files(&sandbox, "out/tasks");
    assert_eq!(
        export(&sandbox, &["logs"], "out"),
        "4 logs: 0 added, 0 replaced, 4 unchanged, 0 unreadable"
    );
    assert_eq!(files(&sandbox, "out/tasks"), before);

    fs::write(growing, text_of(EXECUTOR_LOST)).unwrap();
    sandbox.write("logs/e", text_of(BAD_RECORD));
    export(&sandbox, &["logs"], "fresh");
    cleaned
        .iter()
        .for_each(|(path, _)| fs::remove_file(sandbox.path(path)).unwrap());
    assert_eq!(
        export(&sandbox, &["logs"], "out"),
        "2 logs: 1 added, 1 replaced, 0 unchanged, 0 unreadable"
    );
    assert_eq!(tables(&sandbox, "out"), tables(&sandbox, "fresh"));
}

#[test]
fn an_attempt_at_two_paths_counts_once_and_by_its_fullest_copy() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a-part", first_lines(SKEW, 30));
    sandbox.write("logs/whole", text_of(SKEW));
    export(&sandbox, &["logs/whole"], "expected");
    export(&sandbox, &["logs", "logs/whole"], "together");
    for order in [["logs/a-part", "logs/whole"], ["logs/whole", "logs/a-part"]] {
        order
            .iter()
            .for_each(|source| drop(export(&sandbox, &[source], &order[0][5..])));
    }
    for directory in ["together", "a-part", "whole"] {
        assert_eq!(
            tables(&sandbox, directory),
            tables(&sandbox, "expected"),
            "{directory}"
        );
    }
}

#[test]
fn bad_logs_are_reported_and_the_rest_is_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("good", text_of(SKEW));
    sandbox.write("cut", &text_of(SPILL)[..50_000]);
    sandbox.write("junk", "hello");
    let arguments = ["export", "junk", "missing", "good", "cut", "--to", "out"];
    sandbox
        .run(&[&arguments[..], &["--strict"]].concat())
        .expect(1, "junk is not")
        .expect(1, "missing")
        .expect(1, "cut:");
    assert_eq!(tables(&sandbox, "out")["apps"].len(), 2);
    sandbox
        .run(&["export", "junk", "--to", "out"])
        .expect(2, "junk is not");
    sandbox
        .run(&["export", ".", "--to", "new/out"])
        .expect(2, "only ever read");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn the_next_run_puts_right_what_an_interrupted_commit_left() {
    let sandbox = Sandbox::new();
    export(&sandbox, &["demo:"], "out");
    let expected = tables(&sandbox, "out");
    let foreign = sandbox.write("out/notes.txt", "mine");
    // A part that replaces another, which is still there; and one whose `apps` file never arrived.
    for (number, tables) in [(50, &TABLES[..]), (51, &TABLES[3..])] {
        for table in tables {
            let copy = sandbox.path(&format!("out/{table}/emberlog-{number:08}.parquet"));
            fs::copy(&files(&sandbox, &format!("out/{table}"))[0], copy).unwrap();
        }
    }
    let staged = sandbox.write("out/.emberlog-staged-jobs", "PAR1");
    export(&sandbox, &[asset(SKEW).to_str().unwrap()], "out");
    let without_paths =
        |tables: BTreeMap<_, Vec<String>>| tables.into_iter().filter(|(name, _)| *name != "apps");
    assert_eq!(tables(&sandbox, "out")["apps"].len(), 8);
    assert!(
        without_paths(tables(&sandbox, "out")).eq(without_paths(expected))
            && foreign.exists()
            && !staged.exists()
    );
}

#[test]
fn runs_at_the_same_time_give_each_row_once() {
    let sandbox = Sandbox::new();
    export(&sandbox, &["demo:"], "expected");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| export(&sandbox, &["demo:"], "out"))))
    });
    assert_eq!(tables(&sandbox, "out"), tables(&sandbox, "expected"));
}

#[test]
fn whole_rows_outlive_damage_to_their_log() {
    let sandbox = Sandbox::new();
    sandbox.write("log", text_of(SKEW));
    export(&sandbox, &["log"], "out");
    let whole = tables(&sandbox, "out");
    sandbox.write("log", first_lines(SKEW, 30));
    export(&sandbox, &["log"], "out");
    assert_eq!(tables(&sandbox, "out"), whole);
}
