//! The cache never changes an answer, and spares the work that it should.

mod common;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::*;
use emberlog::ingest::Snapshot;
use emberlog::table;
use fastrand::Rng;

/// All that a command could print.
fn everything(snapshot: anyhow::Result<Arc<Snapshot>>) -> String {
    snapshot.map_or_else(
        |error| format!("{error:#}"),
        |snapshot| {
            let lines = snapshot
                .parse_lines(
                    snapshot.app.all_tasks().map(|task| task.line()).step_by(7),
                    |line| line.size(),
                )
                .unwrap();
            format!(
                "{}{}{}{lines:?}",
                numbers(&snapshot),
                csv(&table::TableName::Summary.of(&snapshot)),
                csv(&table::TableName::Segments.of(&snapshot))
            )
        },
    )
}

fn append(path: &Path, bytes: &[u8]) {
    fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(path)
        .unwrap()
        .write_all(bytes)
        .unwrap();
}

/// A log that Spark is writing, and a History Server compacting.
struct Live<'a> {
    root: PathBuf,
    rolling: bool,
    codec: &'static str,
    /// Each segment's text and bytes.
    segments: Vec<(&'a [u8], Vec<u8>)>,
    /// The first segment that is not compacted, the one being written, and how much of it has been.
    kept: usize,
    current: usize,
    written: usize,
}

impl Live<'_> {
    fn file(&self, segment: usize) -> PathBuf {
        if self.rolling {
            self.root
                .join(format!("events_{}_a.{}", segment + 1, self.codec))
        } else {
            self.root.clone()
        }
    }

    /// Says whether there is more to come.
    fn step(&mut self, random: &mut Rng) -> bool {
        let bytes = &self.segments[self.current].1;
        match random.u8(0..10) {
            0 if self.current > self.kept => self.compact(random),
            1 if self.written > 0 => self.rewrite(random),
            _ if self.written < bytes.len() => {
                let most = [3, 300, bytes.len() / 2, bytes.len()][random.usize(0..4)];
                let end = (self.written + random.usize(1..=most)).min(bytes.len());
                append(&self.file(self.current), &bytes[self.written..end]);
                self.written = end;
            }
            _ if self.current + 1 < self.segments.len() => {
                (self.current, self.written) = (self.current + 1, 0);
                append(&self.file(self.current), b"");
            }
            _ => {
                let open = if self.rolling {
                    self.root.join("appstatus_a.inprogress")
                } else {
                    self.root.clone()
                };
                fs::rename(&open, open.with_extension("")).unwrap();
                self.root = self.root.with_extension("");
                return false;
            }
        }
        true
    }

    fn compact(&mut self, random: &mut Rng) {
        let last = random.usize(self.kept..self.current);
        let lines = self.segments[..=last]
            .iter()
            .flat_map(|(text, _)| text.split_inclusive(|byte| *byte == b'\n'));
        let kept: Vec<&[u8]> = lines
            .filter(|line| !line.starts_with(br#"{"Event":"SparkListenerTask"#))
            .collect();
        let name = format!("{}.compact", self.file(last).display());
        fs::write(
            name,
            encode::file(encode::CODECS[random.usize(0..5)], &kept.concat(), 30_000),
        )
        .unwrap();
        (self.kept..=last).for_each(|segment| fs::remove_file(self.file(segment)).unwrap());
        self.kept = last + 1;
    }

    /// Changes one byte in place, and puts the mtime back.
    fn rewrite(&mut self, random: &mut Rng) {
        let path = self.file(random.usize(self.kept..=self.current));
        let (mut bytes, modified) = (
            fs::read(&path).unwrap(),
            path.metadata().unwrap().modified().unwrap(),
        );
        let from = random.usize(0..bytes.len());
        if let Some(digit) = bytes[from..]
            .iter_mut()
            .skip(64)
            .find(|byte| (b'1'..b'9').contains(byte))
        {
            *digit += 1;
        }
        fs::write(&path, bytes).unwrap();
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(modified)
            .unwrap();
    }
}

#[test]
fn cached_and_followed_output_equals_fresh_output_at_every_step() {
    let text = text_of(EXECUTOR_LOST);
    let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
    for seed in 0..24 {
        let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
        let (codec, rolling) = (encode::CODECS[seed as usize % 6], seed / 6 % 2 == 0);
        let texts: Vec<_> = lines
            .chunks(if rolling { 25 } else { usize::MAX })
            .map(<[_]>::concat)
            .collect();
        let segments = texts
            .iter()
            .map(|text| {
                (
                    &text[..],
                    encode::file(codec, text, [900, 40_000, 400_000][random.usize(0..3)]),
                )
            })
            .collect();
        let marker = sandbox.write(
            if rolling {
                "eventlog_v2_a/appstatus_a.inprogress"
            } else {
                "a.inprogress"
            },
            "",
        );
        let root = if rolling {
            marker.parent().unwrap().into()
        } else {
            marker
        };
        let mut live = Live {
            root,
            rolling,
            codec,
            segments,
            kept: 0,
            current: 0,
            written: 0,
        };
        let follower = library(None).follow(log_at(&live.root).unwrap()).unwrap();
        follower.refresh(|_| true).unwrap();
        for step in 0.. {
            let goes_on = live.step(&mut random);
            let fresh = everything(load_on(random.usize(1..=5), &live.root));
            assert!(
                everything(load(&live.root, sandbox.cache())) == fresh,
                "cached, seed {seed}, step {step}"
            );
            let followed = follower.refresh(|_| true).unwrap().unwrap();
            let refused = fresh.contains("not a Spark event log");
            assert!(
                refused || everything(Ok(followed)) == fresh,
                "followed, seed {seed}, step {step}"
            );
            if !goes_on {
                break;
            }
        }
    }
}

/// How many batches of lines had to be parsed.
fn work(path: &Path, sandbox: &Sandbox) -> usize {
    let mut batches = 0;
    let count = |_: emberlog::ingest::Watch| {
        batches += 1;
        true
    };
    library(sandbox.cache())
        .load(log_at(path).unwrap(), count)
        .unwrap();
    batches
}

#[test]
fn reopening_parses_only_what_is_new() {
    let (sandbox, text) = (Sandbox::new(), text_of(HEALTHY));
    let (most, rest) = text.split_at(text.len() - 2_000);
    for codec in encode::CODECS {
        let open = sandbox.write(
            &format!("{codec}.inprogress"),
            encode::file(codec, most, 30_000),
        );
        assert!(work(&open, &sandbox) > 5, "{codec}");
        assert_eq!(work(&open, &sandbox), 0, "{codec}");
        append(&open, &encode::flush(codec, rest));
        assert_eq!(
            work(&open, &sandbox),
            2,
            "{codec}: the line that was open, and the ones after it"
        );
        fs::rename(&open, open.with_extension("")).unwrap();
        assert!(work(&open.with_extension(""), &sandbox) <= 2, "{codec}");
    }
}

fn cache_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.cache.path().join("entries"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn a_broken_index_is_rebuilt() {
    let (sandbox, log) = (Sandbox::new(), asset(SKEW));
    let run = || {
        sandbox
            .run(&["tasks", log.to_str().unwrap(), "--format", "csv"])
            .expect(0, "")
            .out
            .clone()
    };
    let (expected, index) = (run(), cache_files(&sandbox).pop().unwrap());
    let good = fs::read(&index).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    for broken in [
        vec![],
        good[..good.len() / 2].to_vec(),
        changed(16),
        changed(good.len() / 2),
        vec![0xff; good.len()],
    ] {
        fs::write(&index, broken).unwrap();
        assert_eq!(run(), expected);
        assert_eq!(work(&log, &sandbox), 0);
    }
    std::thread::scope(|scope| {
        fs::remove_file(&index).unwrap();
        (0..4).for_each(|_| drop(scope.spawn(|| assert_eq!(run(), expected))));
    });
    assert_eq!(cache_files(&sandbox), [index]);
    let unusable = sandbox.write("a-file", "").join("cache");
    let without = finish(
        sandbox
            .command(&["tasks", log.to_str().unwrap(), "--format", "csv"])
            .env("EMBERLOG_CACHE_DIR", unusable),
    );
    assert_eq!((without.out, without.err.as_str()), (expected, ""));
}

#[test]
fn the_cache_is_private_capped_and_cleared_of_only_its_own() {
    let sandbox = Sandbox::new();
    let open = |name, options: &[&str]| {
        finish(
            sandbox
                .command(&["jobs", asset(name).to_str().unwrap()])
                .args(options),
        )
        .status
    };
    assert_eq!(
        (
            open(SKEW, &["--no-cache"]),
            fs::read_dir(sandbox.cache.path()).unwrap().count()
        ),
        (0, 0)
    );
    for name in [SKEW, SPILL, SKEW] {
        open(name, &[]);
    }
    #[cfg(unix)]
    for path in cache_files(&sandbox)
        .into_iter()
        .chain([sandbox.cache.path().join("entries")])
    {
        let mode = std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions())
            & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 });
    }
    let size = sandbox.json(&["cache", "info"])["size_bytes"]
        .as_u64()
        .unwrap();
    let capped = (size * 5 / 4).to_string();
    finish(
        sandbox
            .command(&["jobs", asset(EXECUTOR_LOST).to_str().unwrap()])
            .env("EMBERLOG_CACHE_SIZE", capped),
    );
    assert_eq!(
        [SKEW, EXECUTOR_LOST, SPILL].map(|name| work(&asset(name), &sandbox) == 0),
        [true, true, false]
    );

    let theirs = ["notes.txt", "entries/notes.index"].map(|name| sandbox.cache.path().join(name));
    theirs
        .iter()
        .for_each(|path| fs::write(path, "mine").unwrap());
    assert!(
        sandbox
            .run(&["cache", "clear"])
            .out
            .starts_with("removed 3 files")
    );
    assert!(theirs.iter().all(|path| path.exists()) && cache_files(&sandbox).len() == 1);
}

#[test]
fn a_cached_listing_notices_every_change() {
    let sandbox = Sandbox::new();
    let text = String::from_utf8(text_of(BAD_RECORD)).unwrap();
    let (a, b) = (
        sandbox.write("logs/a", &text),
        sandbox.write("logs/b.inprogress", &text[..150_000]),
    );
    let check = || {
        // A file written just now is never taken from the cache.
        std::thread::sleep(std::time::Duration::from_millis(30));
        let fresh = sandbox.json(&["ls", "logs", "--outcome", "--no-cache"]);
        assert_eq!(
            [
                sandbox.json(&["ls", "logs", "--outcome"]),
                sandbox.json(&["ls", "logs", "--outcome"])
            ],
            [fresh.clone(), fresh.clone()]
        );
        fresh
    };
    let first = check();
    let modified = a.metadata().unwrap().modified().unwrap();
    fs::write(&a, text.replace("load-payments", "load-refunds!")).unwrap();
    fs::File::options()
        .write(true)
        .open(&a)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    append(&b, &text.as_bytes()[150_000..]);
    assert_ne!(check(), first);
    fs::remove_file(a).unwrap();
    assert_eq!(check().as_array().unwrap().len(), 1);
}
