//! What all remote sources of this process share.

use std::io;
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

/// Only the first call counts, and only before any remote source is located. It starts no thread.
pub fn configure(settings: Settings) {
    SETTINGS.get_or_init(|| settings);
}

pub(super) fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

/// An environment variable, unless it is empty.
pub(super) fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    (!value.is_empty()).then_some(value)
}

/// Runs all requests. It is started on first use, and its workers live as long as the process.
pub(super) fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(start_runtime);
    let cannot_start =
        |error| io::Error::other(format!("the network threads cannot start: {error}"));
    RUNTIME.as_ref().map_err(cannot_start)
}

fn start_runtime() -> io::Result<Runtime> {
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
}
