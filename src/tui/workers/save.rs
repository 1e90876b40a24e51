//! Saves a pane to a file.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Reply;
use crate::report::{Format, Report};
use crate::tui::frame::Shown;
use crate::tui::message::Answer;
use crate::tui::page::{Content, Scene};

/// Whether writing the path would change what is open: the History Server takes any new file there for a log.
fn is_in_source(path: &Path, scene: &Scene) -> bool {
    let folder = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let Ok(target) = path.canonicalize().or_else(|_| folder.canonicalize()) else {
        return false;
    };
    let roots = scene
        .directory
        .iter()
        .chain(scene.snapshot.as_ref().map(|snapshot| &snapshot.log.root));
    roots
        .filter_map(|root| Path::new(&root.show()).canonicalize().ok())
        .any(|root| target.starts_with(root))
}

pub fn save(
    reply: &Reply,
    path: PathBuf,
    shown: Box<Shown>,
    scene: &Scene,
    overwrite: bool,
) -> Result<()> {
    ensure!(
        !is_in_source(&path, scene),
        "{} is among the logs, which emberlog never changes; try ~/ before the name",
        path.display()
    );
    let extension = path
        .extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or("")
        .to_lowercase();
    ensure!(
        !["xls", "xlsx", "ods", "parquet", "pdf"].contains(&extension.as_str()),
        "it can be saved as .csv, .json or text"
    );
    let file = match if overwrite {
        File::create(&path)
    } else {
        File::create_new(&path)
    } {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            reply.send(Answer::Exists(path, shown));
            return Ok(());
        }
        file => file,
    };
    let write = || {
        let mut out = BufWriter::new(file?);
        match &shown.content {
            Content::Table(rows) => {
                let format = match extension.as_str() {
                    "csv" => Format::Csv,
                    "json" => Format::Json,
                    _ => Format::Table,
                };
                Report::new(&rows.table, &shown.rows, &scene.zone).write(format, &mut out)?
            }
            Content::Text(document) => out.write_all(document.text().as_bytes())?,
            Content::Chart(_) => {}
        }
        out.flush()
    };
    write().with_context(|| format!("cannot save {}", path.display()))?;
    let window = shown
        .table()
        .and_then(|rows| rows.window)
        .filter(|(_, all)| *all > shown.rows.len() as u64);
    reply.send(Answer::Saved(match window {
        Some(_) => format!(
            "Saved only the {} rows nearby; `emberlog events` prints them all",
            shown.rows.len()
        ),
        None => format!("Saved {}", path.display()),
    }));
    Ok(())
}
