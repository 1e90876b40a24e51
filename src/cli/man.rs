//! `emberlog man`.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Command;

use crate::guard::{Directory, Purpose, Readers};

pub fn run(program: Command, path: &Path) -> Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let write = || {
        let directory = Directory::check(path, Purpose::Output)?;
        directory.create(Readers::Everyone)?;
        write_pages(&program, &directory)
    };
    write().with_context(|| format!("cannot write the man pages to {}", path.display()))
}

/// Writes the page of a command, and those of its subcommands.
fn write_pages(command: &Command, directory: &Directory) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    let mut file = directory.begin_file()?;
    page.render(&mut file)?;
    file.keep(directory, page.get_filename(), Readers::Everyone)?;
    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            write_pages(subcommand, directory)?;
        }
    }
    Ok(())
}
