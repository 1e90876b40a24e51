//! What is fetched, kept, resumed and noticed.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use emberlog::testing::layout::Log;
use emberlog::testing::library::Library;
use emberlog::testing::source::{Access, Node};

use crate::mock::{PLAIN, Reply, Server, User, asset, long_log, zip};

fn renamed(log: &[u8], name: &str) -> Vec<u8> {
    String::from_utf8_lossy(log)
        .replace("load-payments", name)
        .into()
}

#[test]
fn a_listing_reads_only_the_ends() {
    let (server, _) = Server::of_file(long_log());
    assert!(
        User::new()
            .text(&["ls", &server.at("log")])
            .contains("completed")
    );
    assert!(server.take().1 < long_log().len() / 10);
}

#[test]
fn an_unchanged_log_is_not_sent_again_and_a_replaced_one_is() {
    let ((server, file), user) = (Server::of_file(asset(PLAIN)), User::new());
    assert!(
        user.text(&["summary", &server.at("log")])
            .contains("load-payments")
    );
    server.take();
    user.reads(&server.at("log"), &asset(PLAIN));
    assert_eq!(server.take().1, 0);
    *file.lock().unwrap() = renamed(&asset(PLAIN), "LOAD-PAYMENTS");
    assert!(
        user.text(&["summary", &server.at("log")])
            .contains("LOAD-PAYMENTS")
    );
    assert_eq!(
        user.cached()
            .iter()
            .filter(|(path, _)| path.extension().unwrap() == "fetched")
            .count(),
        1
    );
}

#[test]
fn without_a_version_nothing_is_trusted() {
    let (file, user) = (Arc::new(Mutex::new(Vec::new())), User::new());
    let served = file.clone();
    let server =
        Server::new(move |request| Reply::file(request, &served.lock().unwrap()).without("ETag"));
    for name in ["load-payments", "LOAD-PAYMENTS"] {
        *file.lock().unwrap() = renamed(&asset(PLAIN), name);
        assert!(user.text(&["summary", &server.at("log")]).contains(name));
    }
}

#[test]
fn a_growing_log_that_was_replaced_by_a_longer_one_is_fetched_afresh() {
    let ((server, file), user) = (Server::of_file(asset(PLAIN)), User::new());
    user.reads(&server.at("log.inprogress"), &asset(PLAIN));
    let other = renamed(&long_log(), "another-name");
    file.lock().unwrap().clone_from(&other);
    user.reads(&server.at("log.inprogress"), &other);
}

#[test]
fn following_fetches_what_was_added_and_outlasts_an_outage() {
    let log = long_log();
    let (server, file) = Server::of_file(log[..log.len() - 9_000].into());
    let node = Node::locate(server.at("log.inprogress").as_ref()).unwrap();
    assert!(
        node.poll_interval()
            .is_some_and(|interval| interval >= Duration::from_secs(1))
    );
    let open_log = Library::default()
        .follow(Log::single(node.clone()))
        .unwrap();
    let mut last_snapshot = None;
    // The bytes that have been read, if there is a new snapshot.
    let mut look = || {
        let snapshot = open_log.refresh(|_| true).unwrap().unwrap();
        let earlier = last_snapshot.replace(snapshot.clone());
        let is_new = !earlier.is_some_and(|earlier| std::sync::Arc::ptr_eq(&earlier, &snapshot));
        is_new.then(|| snapshot.progress.bytes_read() as usize)
    };
    assert_eq!(look(), Some(log.len() - 9_000));
    server.take();
    assert_eq!((look(), server.take().1), (None, 0));
    server.set_down(true);
    assert_eq!(look(), None);
    assert!(node.notice().unwrap().contains("unreachable"));
    server.set_down(false);
    file.lock().unwrap().clone_from(&log);
    let grown = (0..100)
        .find_map(|_| look().or_else(|| (std::thread::sleep(Duration::from_millis(100)), None).1));
    assert_eq!((grown, node.notice()), (Some(log.len()), None));
    assert!(server.take().1 < 30_000);
}

#[test]
fn bytes_are_served_before_the_rest_has_arrived() {
    let (go_on, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let server = Server::new(move |request| {
        let reply = Reply::file(request, &long_log());
        match request.range() {
            Some((1.., _)) => gate.lock().unwrap().recv().map(|()| reply).unwrap(),
            _ => reply.cut(100_000),
        }
    });
    let blob = Node::locate(server.at("log").as_ref())
        .unwrap()
        .open(Access::Finished)
        .unwrap();
    assert_eq!(blob.read(0, 50_000).unwrap(), long_log()[..50_000]);
    go_on.send(()).unwrap();
    assert!(blob.read(0, usize::MAX).unwrap() == long_log());
}

#[test]
fn cut_transfers_are_resumed() {
    let server = Server::new(|request| Reply::file(request, &long_log()).cut(300_000));
    User::new().reads(&server.at("log"), &long_log());
    assert!(server.take().1 < long_log().len() * 11 / 10);
}

#[test]
fn a_transfer_that_stays_cut_is_an_error_and_the_next_run_goes_on() {
    for (name, whole) in [
        ("log", long_log()),
        ("log.zip", zip(&[("log", &long_log())])),
    ] {
        let (is_broken, user) = (Arc::new(AtomicBool::new(true)), User::new());
        let broken = is_broken.clone();
        let server = Server::new(move |request| {
            let room =
                2_000_000_usize.saturating_sub(request.range().map_or(0, |(first, _)| first));
            Reply::file(request, &whole).cut(if broken.load(SeqCst) {
                room
            } else {
                usize::MAX
            })
        });
        user.fails(&["summary", &server.at(name)], "the transfer was cut");
        is_broken.store(false, SeqCst);
        server.take();
        user.reads(&server.at(name), &long_log());
        assert!(server.take().1 < 400_000);
    }
}

#[test]
fn two_versions_are_never_joined() {
    for has_versions in [true, false] {
        let server = Server::new(move |request| {
            let reply = match request.range() {
                Some((200_000.., _)) => Reply::file(request, &long_log().to_ascii_uppercase()),
                _ => Reply::file(request, &long_log()).cut(300_000),
            };
            if has_versions {
                reply
            } else {
                reply.without("ETag")
            }
        });
        User::new().fails(&["summary", &server.at("log")], "replaced");
    }
}

#[test]
fn a_server_without_ranges_is_read_whole() {
    let server = Server::new(|_| Reply::new(200, long_log()).with("ETag", "\"1\""));
    let user = User::new();
    assert!(user.text(&["ls", &server.at("log")]).contains("completed"));
    server.take();
    user.reads(&server.at("log"), &long_log());
    assert_eq!(server.take().1, 0);
}

#[test]
fn a_body_needs_a_length_or_chunks() {
    let chunked = |end: &'static str| {
        let body = [
            format!("{:x}\r\n", asset(PLAIN).len()).as_bytes(),
            &asset(PLAIN),
            end.as_bytes(),
        ]
        .concat();
        Server::new(move |_| {
            Reply::new(200, &*body)
                .without("Content-Length")
                .with("Transfer-Encoding", "chunked")
        })
    };
    User::new().reads(&chunked("\r\n0\r\n\r\n").at("log"), &asset(PLAIN));
    User::new().fails(
        &["summary", &chunked("\r\n").at("log")],
        "the transfer was cut",
    );
    let bare = Server::new(|_| Reply::new(200, asset(PLAIN)).without("Content-Length"));
    User::new().fails(&["summary", &bare.at("log")], "gives no length");
}

#[test]
fn a_fetched_log_opens_while_its_server_is_down() {
    let ((server, _), user) = (Server::of_file(zip(&[("log", &asset(PLAIN))])), User::new());
    let online = user.run(&["jobs", &server.at("get?id=1")], 0);
    server.set_down(true);
    let offline = user.run(&["jobs", &server.at("get?id=1")], 0);
    assert_eq!((online.0, online.1.as_str()), (offline.0, ""));
    assert!(
        offline
            .1
            .contains("the server is unreachable; this is the copy fetched at 2"),
        "{}",
        offline.1
    );
    user.fails(&["jobs", &server.at("get?id=2")], "cut");
}

#[test]
fn a_damaged_copy_is_fetched_again() {
    let ((server, _), user) = (Server::of_file(asset(PLAIN)), User::new());
    user.reads(&server.at("log"), &asset(PLAIN));
    let (copy, _) = user
        .cached()
        .into_iter()
        .find(|(_, bytes)| *bytes == asset(PLAIN))
        .unwrap();
    std::fs::write(copy, vec![0; asset(PLAIN).len()]).unwrap();
    user.reads(&server.at("log"), &asset(PLAIN));
}

#[test]
fn a_log_that_is_not_to_be_kept_is_still_read() {
    let ((server, _), user) = (
        Server::of_file(long_log()),
        User::new().with("EMBERLOG_CACHE_SIZE", "1MiB"),
    );
    assert!(user.run(&["cat", "--no-cache", &server.at("log")], 0).0 == long_log());
    assert!(!user.path("cache").exists());
    let (text, said) = user.run(&["cat", &server.at("log")], 0);
    assert!(
        text == long_log() && said.contains("larger than the cache"),
        "{said}"
    );
    assert!(user.cached().iter().all(|(_, bytes)| bytes.len() < 1 << 20));
}

#[cfg(unix)]
#[test]
fn a_disk_without_room_is_named() {
    let ((server, _), user) = (Server::of_file(long_log()), User::new());
    let script = r#"trap '' XFSZ; ulimit -f 1000; exec "$0" summary "$1""#;
    let arguments = [
        "-c",
        script,
        env!("CARGO_BIN_EXE_emberlog"),
        &server.at("log"),
    ];
    let output = user.command("/bin/sh").args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("make room, or set EMBERLOG_CACHE_DIR")
    );
    user.reads(&server.at("log"), &long_log());
}

#[test]
fn fetch_stays_in_its_folder_and_loses_no_file() {
    let log = asset(PLAIN);
    let ((server, _), user) = (
        Server::of_file(zip(&[("../../out", &log), ("/top/b", &log)])),
        User::new(),
    );
    let fetch = ["fetch", &server.at("logs.zip"), "--to", "deep/er"];
    assert_eq!(user.text(&fetch), "deep/er/out\ndeep/er/top/b\n");
    std::fs::write(user.path("deep/er/out"), &log[..1_000]).unwrap();
    user.text(&fetch);
    assert!(std::fs::read(user.path("deep/er/out")).unwrap() == log);
    std::fs::write(user.path("deep/er/out"), "mine").unwrap();
    user.fails(&fetch, "exists and differs");
    assert_eq!(std::fs::read(user.path("deep/er/out")).unwrap(), b"mine");
    user.fails(&["fetch", "deep", "--to", "deep/new"], "only ever read");
}
