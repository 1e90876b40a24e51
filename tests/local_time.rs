//! A time in a finding is shown in the chosen zone, in every front end.
#![cfg(unix)]

mod common;

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use common::*;
use portable_pty::{CommandBuilder, PtySize};

/// Nine hours east of UTC. This spelling needs no database of zones.
const ZONE: &str = "JST-9";
/// When the executor of `EXECUTOR_LOST` was removed.
const IN_UTC: &str = "removed at 2027-01-02 12:34:49 UTC";
const IN_ZONE: &str = "removed at 2027-01-02 21:34:49 JST";

#[test]
fn in_each_format_of_the_command() {
    let sandbox = Sandbox::new();
    let log = asset(EXECUTOR_LOST);
    for format in ["table", "markdown", "json", "csv"] {
        let mut command = sandbox.command(&["diagnose", "--format", format]);
        command.arg(&log).env("TZ", ZONE);
        let by_default = finish(&mut command).out;
        assert!(by_default.contains(IN_UTC), "{by_default}");
        let local = finish(command.arg("--local-time")).out;
        assert!(local.contains(IN_ZONE), "{local}");
        assert!(!local.contains("UTC"), "{local}");
    }
}

#[test]
fn in_the_app_as_its_zone_is_switched() {
    let sandbox = Sandbox::new();
    let size = PtySize {
        rows: 50,
        cols: 200,
        ..PtySize::default()
    };
    let pty = portable_pty::native_pty_system().openpty(size).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_emberlog"));
    command.arg(asset(EXECUTOR_LOST));
    command.arg("--local-time");
    command.env("TZ", ZONE);
    command.env("TERM", "xterm-256color");
    command.env("EMBERLOG_CACHE_DIR", sandbox.cache.path());
    let mut app = pty.slave.spawn_command(command).unwrap();

    let mut output = pty.master.try_clone_reader().unwrap();
    let (sender, screens) = mpsc::channel();
    std::thread::spawn(move || {
        let rows = size.rows.try_into().unwrap();
        let columns = size.cols.try_into().unwrap();
        let mut terminal = vt100::Parser::new(rows, columns, 0);
        let mut bytes = [0; 4096];
        while let Ok(length @ 1..) = output.read(&mut bytes) {
            terminal.process(&bytes[..length]);
            if sender.send(terminal.screen().contents()).is_err() {
                break;
            }
        }
    });
    let comes_to_show = |text: &str| {
        let next_screen = || screens.recv_timeout(Duration::from_secs(30)).ok();
        std::iter::from_fn(next_screen).any(|screen| screen.contains(text))
    };

    let mut keys = pty.master.take_writer().unwrap();
    let showed_local_time = comes_to_show(IN_ZONE);
    keys.write_all(b"u").unwrap();
    let showed_utc = comes_to_show(IN_UTC);
    app.kill().unwrap();
    assert!(showed_local_time);
    assert!(showed_utc);
}
