//! A source whose feature was left out of the build says which one it needs.

use crate::mock::{Reply, Server, User};

#[cfg(not(feature = "cloud"))]
#[test]
fn object_stores_need_cloud() {
    // Each store's endpoint is the mock, so a source that slipped through could reach only that.
    let server = Server::new(|_| Reply::new(404, ""));
    let user = User::new()
        .with("AWS_ENDPOINT_URL", &server.url)
        .with("AWS_ACCESS_KEY_ID", "dummy")
        .with("AWS_SECRET_ACCESS_KEY", "dummy")
        .with("STORAGE_EMULATOR_HOST", &server.url)
        .with("AZURE_STORAGE_ENDPOINT", &server.url)
        .with("AZURE_STORAGE_KEY", "ZHVtbXk=");
    for source in [
        "s3://b/logs",
        "gs://b/logs",
        "abfss://b@account.invalid/logs",
    ] {
        let said = user.fails(&["ls", source], "--features cloud");
        assert!(said.contains(source), "{said}");
    }
    let (requests, _) = server.take();
    assert!(requests.is_empty());
}

#[cfg(not(feature = "hdfs"))]
#[test]
fn hdfs_needs_its_feature() {
    let server = Server::new(|_| Reply::new(404, ""));
    let source = server.at("logs").replace("http", "hdfs");
    User::new().fails(&["ls", &source], "--features hdfs");
}
