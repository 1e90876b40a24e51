//! What to say when a Cargo feature was left out of this build.

/// The error for using `what`, which needs `feature`.
pub fn missing(feature: &str, what: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "this emberlog was built without {what}; build it again with `--features {feature}`"
    )
}
