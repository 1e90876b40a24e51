//! `emberlog fetch`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};

use super::Context;
use super::console::ProgressLine;
use super::output::with_stdout;
use crate::catalog::{Survey, Walk};
use crate::layout::{Form, Log, names};
use crate::source::{Access, Node};
use crate::{text, units};

const PIECE_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A log, a directory or bundle of logs, or an application id; --app picks one of several
    source: OsString,
    /// The directory to save into. A file that is there is replaced only by a longer copy of itself
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (root, choice) = context.locate(&args.source)?;
    ensure!(
        !root.contains(&args.to),
        "{} lies in {}, which is only ever read",
        args.to.display(),
        root.show()
    );
    let (mut logs, problems) = if choice.is_empty() {
        all_logs(context, &root)?
    } else {
        (vec![context.pick(&root, &choice)?], vec![])
    };
    logs.sort_by_cached_key(Log::show);
    for log in logs {
        let log = context.while_fetching(&root, || log.downloaded())?;
        let target = args.to.join(place(&root, &log)?);
        if log.form == Form::Single {
            save(&log.root, log.access(0), &target)?;
        } else {
            for (file, access) in files(&log)? {
                save(&file, access, &target.join(plain(&file.name())?))?;
            }
        }
        context.tell_notice(&log.root);
        with_stdout(|out| {
            Ok(writeln!(
                out,
                "{}",
                text::line(&target.display().to_string())
            )?)
        })?;
    }
    problems.iter().for_each(|problem| context.warn(problem));
    ensure!(
        problems.is_empty(),
        "the copy is not whole, since some of {} could not be read",
        root.show()
    );
    Ok(())
}

/// With what could not be read.
fn all_logs(context: &Context, root: &Node) -> Result<(Vec<Log>, Vec<String>)> {
    let survey = context.while_fetching(root, || Survey::of(root, Walk::default(), usize::MAX))?;
    if survey.logs.is_empty() {
        return Err(survey.nothing_found(root));
    }
    Ok((
        survey.logs.into_iter().map(|listing| listing.log).collect(),
        survey.problems,
    ))
}

/// A name from a server or an archive, if it is one step down on this system.
fn plain(name: &str) -> Result<&Path> {
    let is_plain = matches!(
        Path::new(name).components().collect::<Vec<_>>()[..],
        [Component::Normal(_)]
    );
    ensure!(is_plain, "{name:?} cannot be the name of a file here");
    Ok(Path::new(name))
}

/// Where a log goes: its path below the source, or below the first wildcard; else its own name.
fn place(root: &Node, log: &Log) -> Result<PathBuf> {
    let (source, path) = (
        root.show().replace("!/", "/"),
        log.show().replace("!/", "/"),
    );
    // `demo:` and `host:` are followed by a name with no slash between.
    let path = path
        .strip_prefix(&source)
        .filter(|_| source.ends_with(':'))
        .map_or(path.clone(), |rest| format!("{source}/{rest}"));
    let mut above = source.split('/').filter(|name| !name.is_empty());
    let names = path.split('/').filter(|name| !name.is_empty());
    let below: Vec<_> = names
        .skip_while(|name| above.next() == Some(name))
        .collect();
    match below.is_empty() || root.is_history_server() {
        // Only some directories have a name of their own, unlike `.` or the root of a bundle.
        true if log.form != Form::Single => Ok(plain(&log.root.name())
            .map(PathBuf::from)
            .unwrap_or_default()),
        true => plain(&log.root.name()).map(PathBuf::from),
        false => below.into_iter().map(plain).collect(),
    }
}

/// The status file comes last, so that a History Server takes no notice of a copy that is not whole.
fn files(log: &Log) -> Result<Vec<(Node, Access)>> {
    let read = log
        .segments
        .iter()
        .enumerate()
        .map(|(position, segment)| (segment.file.clone(), log.access(position)));
    let superseded = log
        .superseded
        .iter()
        .map(|segment| (segment.file.clone(), Access::Finished));
    let mut files: Vec<_> = superseded.chain(read).collect();
    log.root.list(|name, meta| {
        let base = name
            .to_str()
            .and_then(|name| name.strip_prefix(names::STATUS_FILE))
            .map(names::base);
        let is_status = base.is_some_and(|base| log.base.is_empty() || log.base == base);
        files.extend(
            meta.ok()
                .filter(|_| is_status)
                .map(|meta| (log.root.child(&name, meta), Access::Finished)),
        );
        true
    })?;
    Ok(files)
}

/// The file gets its name only once it is whole.
fn save(file: &Node, access: Access, target: &Path) -> Result<()> {
    let cannot_read = || format!("cannot read {}", file.show());
    let cannot_write = || format!("cannot write {}", target.display());
    let differs = || {
        format!(
            "{} exists and differs from {}; move it away",
            target.display(),
            file.show()
        )
    };
    let folder = target.parent().with_context(cannot_write)?;
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let mut existing = match File::open(target) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        existing => Some(existing.with_context(cannot_write)?),
    };
    let mut copy = tempfile::Builder::new()
        .prefix(".emberlog-")
        .tempfile_in(folder)
        .with_context(cannot_write)?;
    let (blob, mut at, mut line, mut old) =
        (file.open(access)?, 0, ProgressLine::new(), Vec::new());
    loop {
        let piece = blob.read(at, PIECE_BYTES).with_context(cannot_read)?;
        if let Some(existing) = &mut existing {
            old.clear();
            existing
                .take(PIECE_BYTES as u64)
                .read_to_end(&mut old)
                .with_context(cannot_write)?;
            ensure!(piece.starts_with(&old), differs());
        }
        if piece.is_empty() {
            break;
        }
        copy.write_all(&piece).with_context(cannot_write)?;
        at += piece.len() as u64;
        line.update(|| format!("{} of {}", units::bytes(at as i64), file.name()));
    }
    blob.verify().with_context(cannot_read)?;
    if existing.is_some_and(|existing| {
        existing
            .metadata()
            .is_ok_and(|metadata| metadata.len() == at)
    }) {
        return Ok(());
    }
    // Retention goes by this time.
    if let Some(millis) = file
        .meta
        .modified
        .and_then(|millis| u64::try_from(millis).ok())
    {
        let time = SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        copy.as_file()
            .set_modified(time)
            .with_context(cannot_write)?;
    }
    copy.persist(target)
        .map(drop)
        .map_err(io::Error::from)
        .with_context(cannot_write)
}
