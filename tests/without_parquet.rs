//! A build without the `parquet` feature says so, and writes nothing.
#![cfg(not(feature = "parquet"))]

mod common;

use common::Sandbox;

#[test]
fn export_names_the_feature_that_it_needs() {
    let sandbox = Sandbox::new();
    for arguments in [
        ["export", "demo:", "--to", "out"],
        ["export", "--to", "out", "demo:"],
    ] {
        sandbox.run(&arguments).expect(2, "--features parquet");
    }
    assert!(!sandbox.path("out").exists());
}
