//! What all remote sources of this process share.

use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use tokio::runtime::Runtime;

use crate::cache::Cache;

pub struct Settings {
    /// Without one, fetched bytes go to temporary files that have no names.
    pub cache: Option<Cache>,
    /// PEM certificates to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// `SERVER=SECRET` pairs between spaces. A secret is sent to its own server only.
    pub credentials: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cache: None,
            ca_file: None,
            timeout: Duration::from_secs(30),
            credentials: String::new(),
        }
    }
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Only the first call counts, and only before any remote source is located. Starts nothing.
pub fn configure(settings: Settings) {
    SETTINGS.get_or_init(|| settings);
}

pub(super) fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Started on first use. Its workers live as long as the process.
pub(super) fn runtime() -> std::io::Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        // This fails only where a provider has been installed already.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds without cmake"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
    });
    RUNTIME.as_ref().map_err(|error| {
        std::io::Error::other(format!("the network threads cannot start: {error}"))
    })
}
