//! Finds the rolling logs that a History Server would see in a source, without opening any.

use anyhow::Result;

use crate::layout::names::ROLLING_DIRECTORY;
use crate::layout::{self, Form, Log};
use crate::source::{self, Access, Contents, Node};

#[derive(Default)]
pub struct RollingLogs {
    pub logs: Vec<Log>,
    /// Whether the source is a directory or bundle of logs, rather than one log.
    pub is_collection: bool,
    /// What could not be read.
    pub problems: Vec<String>,
}

impl RollingLogs {
    pub fn find(root: &Node) -> Result<Self> {
        if root.is_directory() {
            return Self::in_directory(root);
        }
        let Contents::Bundle { root: inside, .. } = source::open_container(root, Access::Peek)?
        else {
            return Ok(Self::default());
        };
        let mut found = Self::in_directory(&inside)?;
        found.is_collection &= found.logs.len() > 1;
        Ok(found)
    }

    fn in_directory(root: &Node) -> Result<Self> {
        let mut found = Self::default();
        let mut folders = found.scan(root)?;
        let is_one_log = is_rolling(root) || (found.logs.len() == 1 && folders.is_empty());
        if is_one_log {
            return Ok(found);
        }
        found.is_collection = true;
        folders.retain(is_rolling);
        folders.sort_by(|a, b| a.file_name().cmp(b.file_name()));
        for folder in &folders {
            // A folder that has vanished was cleaned away, which is no fault.
            if let Err(error) = found.scan(folder)
                && !source::is_not_found(&error)
            {
                found.problems.push(format!("{error:#}"));
            }
        }
        Ok(found)
    }

    /// Adds the rolling logs whose files lie directly in `directory`, and returns its folders.
    fn scan(&mut self, directory: &Node) -> Result<Vec<Node>> {
        let scanned = layout::scan(directory)?;
        let logs = scanned.logs.into_iter();
        self.logs
            .extend(logs.filter(|log| log.form == Form::Rolling));
        self.problems.extend(scanned.problems);
        Ok(scanned.folders)
    }
}

fn is_rolling(directory: &Node) -> bool {
    directory.name().starts_with(ROLLING_DIRECTORY)
}
