//! Paths that are typed in the app, where no shell has seen them.

use std::path::PathBuf;

/// The path, with a leading `~/` standing for the home directory.
pub fn expand(typed: &str) -> PathBuf {
    if let Some(rest) = typed.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        return home.join(rest);
    }
    typed.into()
}
