//! `emberlog completions`.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use super::output::with_stdout;

pub fn run(mut program: Command, shell: Shell) -> Result<()> {
    // The library panics if it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "emberlog", &mut script);
    with_stdout(|out| Ok(out.write_all(&script)?))
}
