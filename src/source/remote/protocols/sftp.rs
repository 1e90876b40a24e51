//! Files over SFTP.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use russh_sftp::protocol::{FileAttributes, FileType, OpenFlags};

use super::ssh::{Session, Ssh};
use crate::source::remote::address::Address;
use crate::source::remote::protocol::{self, Body, Entry, Page, Protocol};
use crate::source::{Kind, Meta, Owner};
use crate::units::{self, SECOND};

/// Reads that are under way at once, so that a distant host is not waited for after each.
const READS_AHEAD: usize = 32;

pub struct Sftp {
    ssh: Ssh,
}

impl Sftp {
    pub fn new(address: &Address) -> Result<Self> {
        Ok(Self {
            ssh: Ssh::new(address)?,
        })
    }
}

/// A file or directory that is open on the server. Dropping it closes it.
struct Handle {
    session: Arc<Session>,
    id: String,
    runtime: tokio::runtime::Handle,
}

impl Handle {
    fn new(session: Arc<Session>, id: String) -> Arc<Self> {
        Arc::new(Self {
            session,
            id,
            runtime: tokio::runtime::Handle::current(),
        })
    }

    /// All of `range`, although a server may send less than it is asked for.
    async fn read(self: Arc<Self>, range: Range<u64>) -> io::Result<Bytes> {
        let length = (range.end - range.start) as usize;
        let mut bytes = self.read_some(range.start, length).await?;
        while bytes.len() < length {
            let at = range.start + bytes.len() as u64;
            bytes.extend(self.read_some(at, length - bytes.len()).await?);
        }
        bytes.truncate(length);
        Ok(bytes.into())
    }

    /// At least one byte. The file was listed as having it, so its end here means another file.
    async fn read_some(&self, at: u64, length: usize) -> io::Result<Vec<u8>> {
        let request = self.session.sftp.read(&self.id, at, length as u32);
        match none_at_end(self.session.ask(request).await)? {
            Some(answer) if !answer.data.is_empty() => Ok(answer.data),
            _ => Err(protocol::replaced_error()),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let session = self.session.clone();
        let id = std::mem::take(&mut self.id);
        self.runtime
            .spawn(async move { session.sftp.close(id).await });
    }
}

/// Turns the error that marks the end of a file or a listing into `None`.
fn none_at_end<T>(answer: io::Result<T>) -> io::Result<Option<T>> {
    match answer {
        Ok(answer) => Ok(Some(answer)),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        Err(error) => Err(error),
    }
}

/// A path as the server takes it. `/~` becomes `.`, the directory in which a login starts.
fn server_path(path: &str) -> String {
    match path.strip_prefix("/~") {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ => path.into(),
    }
}

/// SFTP has no inodes, so a file is identified by `real_path`, its path without links.
fn meta_of(attributes: &FileAttributes, real_path: &str) -> Meta {
    let kind = match attributes.file_type() {
        FileType::File => Kind::File,
        FileType::Dir => Kind::Directory,
        _ => Kind::Special,
    };
    let modified = attributes.mtime.map(|seconds| i64::from(seconds) * SECOND);
    let stamp = match modified {
        Some(time) if protocol::is_settled(time, units::now()) => Some(time.to_string()),
        _ => None,
    };
    Meta {
        kind,
        owner: attributes.uid.map(Owner::User),
        identity: Some(protocol::id_of(real_path.as_bytes())),
        ..protocol::file_meta(attributes.len(), modified, stamp.as_deref())
    }
}

async fn real_path(session: &Session, path: &str) -> io::Result<String> {
    let answer = session.ask(session.sftp.realpath(path)).await?;
    let first = answer.files.into_iter().next();
    Ok(first.map_or_else(|| path.into(), |file| file.filename))
}

/// Follows links.
async fn stat(session: &Session, path: &str) -> io::Result<Meta> {
    let attributes = session.ask(session.sftp.stat(path)).await?.attrs;
    Ok(meta_of(&attributes, &real_path(session, path).await?))
}

/// What a link leads to, or `None` if that does not exist.
async fn follow_link(session: &Session, path: &str) -> io::Result<Option<Meta>> {
    match stat(session, path).await {
        Ok(target) => Ok(Some(target)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if protocol::is_transient(&error) => Err(error),
        // It is listed as a file that is not empty, and so gives its error when it is opened.
        Err(_) => Ok(Some(protocol::file_meta(1, None, None))),
    }
}

#[async_trait]
impl Protocol for Sftp {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        let session = self.ssh.session().await?;
        stat(&session, &server_path(path)).await
    }

    /// A handle does not outlast its connection, so the server's pages are all read here.
    async fn list(&self, path: &str, _: Option<&str>) -> io::Result<Page> {
        let session = self.ssh.session().await?;
        let directory = real_path(&session, &server_path(path)).await?;
        let opened = session.ask(session.sftp.opendir(&directory)).await?;
        let handle = Handle::new(session.clone(), opened.handle);
        let mut page = Page::default();
        while let Some(answer) = none_at_end(session.ask(session.sftp.readdir(&handle.id)).await)? {
            for file in answer.files {
                let path = protocol::join(&directory, &file.filename);
                let meta = if file.attrs.file_type().is_symlink() {
                    follow_link(&session, &path).await?
                } else {
                    Some(meta_of(&file.attrs, &path))
                };
                if let Some(meta) = meta {
                    page.entries.push(Entry {
                        name: file.filename,
                        meta,
                    });
                }
            }
        }
        Ok(page)
    }

    async fn get(&self, path: &str, _: &Meta, range: Range<u64>) -> io::Result<Body> {
        let session = self.ssh.session().await?;
        let open = session
            .sftp
            .open(server_path(path), OpenFlags::READ, FileAttributes::empty());
        let handle = Handle::new(session.clone(), session.ask(open).await?.handle);
        let attributes = session.ask(session.sftp.fstat(&handle.id)).await?.attrs;

        let Range { start, end } = range;
        let step = session.read_bytes;
        let offsets = (start..end).step_by(step as usize);
        let reads = offsets.map(move |at| handle.clone().read(at..end.min(at + step)));
        Ok(Body {
            start,
            now: Some(meta_of(&attributes, path)),
            chunks: stream::iter(reads).buffered(READS_AHEAD).boxed(),
        })
    }

    fn stop_prompting(&self) {
        self.ssh.forbid_prompts();
    }
}
