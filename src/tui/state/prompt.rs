//! The line at the bottom of the screen, while something is being typed in it.

use std::path::PathBuf;

use tui_input::Input;

use crate::tui::page::Shown;
use crate::tui::policy::Policy;

pub struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
    /// Enter was pressed before the rows for what was typed had arrived.
    pub is_accepted: bool,
}

pub enum Purpose {
    Filter,
    Palette,
    /// A setting of the History Server, which takes effect as it is typed.
    Setting {
        key: &'static str,
        /// What Esc goes back to.
        before: Box<Policy>,
        /// Why the value as it stands is not one that the setting takes.
        error: Option<String>,
    },
    /// The name of the file to save this in.
    Save(Box<Shown>),
    /// Whether to save this over a file that exists.
    Overwrite(PathBuf, Box<Shown>),
}

impl Prompt {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self {
            purpose,
            input: Input::new(text.into()),
            is_accepted: false,
        }
    }

    pub fn label(&self) -> String {
        match &self.purpose {
            Purpose::Filter => "/".into(),
            Purpose::Palette => ":".into(),
            Purpose::Setting { key, .. } => {
                let last_word = key.rsplit('.').next().unwrap_or(key);
                format!("{last_word}: ")
            }
            Purpose::Save(_) => "Save as: ".into(),
            Purpose::Overwrite(path, _) => {
                format!("{} exists. Overwrite it? (y/n) ", path.display())
            }
        }
    }
}
