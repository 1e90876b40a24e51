//! Listings as WebHDFS's reference gives them.

use std::collections::BTreeMap;

use serde_json::json;

use crate::mock::{PLAIN, Reply, Server, User, asset};

#[test]
fn a_listing_can_neither_lead_outside_nor_go_on_for_ever() {
    let webhdfs = |remaining: u32| {
        let server = Server::new(move |request| {
            let status = |name, kind| {
                json!({
                    "pathSuffix": name,
                    "type": kind,
                    "length": asset(PLAIN).len(),
                    "modificationTime": 1,
                })
            };
            let files = [
                status("../out", "FILE"),
                status("..", "DIRECTORY"),
                status("/abs", "FILE"),
                status("in", "FILE"),
            ];
            let batch = json!({
                "partialListing": {"FileStatuses": {"FileStatus": files}},
                "remainingEntries": remaining,
            });
            let query: BTreeMap<_, _> =
                form_urlencoded::parse(request.target.split_once('?').unwrap().1.as_bytes())
                    .collect();
            let kind = if request.target.contains("/logs?") {
                "DIRECTORY"
            } else {
                "FILE"
            };
            match &*query["op"] {
                "OPEN" => Reply::new(200, &asset(PLAIN)[query["offset"].parse().unwrap()..]),
                "GETFILESTATUS" => {
                    Reply::new(200, json!({"FileStatus": status("", kind)}).to_string())
                }
                _ => Reply::new(200, json!({"DirectoryListing": batch}).to_string()),
            }
        });
        server.at("logs").replace("http", "webhdfs")
    };
    assert_eq!(
        User::new().text(&["fetch", &webhdfs(0), "--to", "copy"]),
        "copy/in\n"
    );
    User::new().fails(&["ls", &webhdfs(1)], "circle");
}
