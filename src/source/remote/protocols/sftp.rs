//! Files over SFTP.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use russh_sftp::protocol::{FileAttributes, FileType, OpenFlags};

use super::ssh::{Session, Ssh};
use crate::source::remote::protocol::{self, Body, Page, Protocol};
use crate::source::{Kind, Meta, Owner};

/// Reads that are under way at once, so that a distant host is not waited for after each.
const READS_AHEAD: usize = 32;

/// An open file or directory, which is closed when it is dropped.
struct Open {
    session: Arc<Session>,
    handle: String,
    runtime: tokio::runtime::Handle,
}

impl Open {
    fn new(session: Arc<Session>, handle: String) -> Arc<Self> {
        Arc::new(Self {
            session,
            handle,
            runtime: tokio::runtime::Handle::current(),
        })
    }

    /// A server may send less than was asked for.
    async fn read(self: Arc<Self>, range: Range<u64>) -> io::Result<Bytes> {
        let mut bytes = Vec::new();
        while let at = range.start + bytes.len() as u64
            && at < range.end
        {
            let read = self
                .session
                .ask(
                    self.session
                        .sftp
                        .read(&self.handle, at, (range.end - at) as u32),
                )
                .await;
            match unless_at_end(read)?
                .map(|read| read.data)
                .filter(|data| !data.is_empty())
            {
                Some(data) if bytes.is_empty() => bytes = data,
                Some(data) => bytes.extend(data),
                None => return Err(protocol::replaced()),
            }
        }
        bytes.truncate((range.end - range.start) as usize);
        Ok(bytes.into())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let (session, handle) = (self.session.clone(), std::mem::take(&mut self.handle));
        self.runtime
            .spawn(async move { session.sftp.close(handle).await });
    }
}

fn unless_at_end<T>(answer: io::Result<T>) -> io::Result<Option<T>> {
    answer.map(Some).or_else(|error| {
        if error.kind() == ErrorKind::UnexpectedEof {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

/// `/~` is where a login starts.
fn far(path: &str) -> String {
    let in_home = path
        .strip_prefix("/~")
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
    in_home.map_or_else(|| path.into(), |rest| format!(".{rest}"))
}

/// SFTP has no inodes, so the path without links is what tells a loop of them.
fn meta(attributes: &FileAttributes, real_path: &str) -> Meta {
    let kind = match attributes.file_type() {
        FileType::File => Kind::File,
        FileType::Dir => Kind::Directory,
        _ => Kind::Special,
    };
    let modified = attributes.mtime.map(|seconds| i64::from(seconds) * 1000);
    let stamp = modified
        .filter(|time| protocol::is_settled(*time, crate::units::now()))
        .map(|time| time.to_string());
    let file = protocol::file(attributes.len(), modified, stamp.as_deref());
    Meta {
        kind,
        owner: attributes.uid.map(Owner::User),
        identity: protocol::identity(real_path.as_bytes()),
        ..file
    }
}

async fn real_path(session: &Session, path: &str) -> io::Result<String> {
    let names = session.ask(session.sftp.realpath(path)).await?.files;
    Ok(names
        .into_iter()
        .next()
        .map_or_else(|| path.into(), |name| name.filename))
}

async fn stat(session: &Session, path: &str) -> io::Result<Meta> {
    let attributes = session.ask(session.sftp.stat(path)).await?.attrs;
    Ok(meta(&attributes, &real_path(session, path).await?))
}

#[async_trait]
impl Protocol for Ssh {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        stat(&*self.session().await?, &far(path)).await
    }

    /// A handle does not outlast its connection, so the server's pages are all read here.
    async fn list(&self, path: &str, _: Option<&str>) -> io::Result<Page> {
        let session = self.session().await?;
        let directory = real_path(&session, &far(path)).await?;
        let open = Open::new(
            session.clone(),
            session.ask(session.sftp.opendir(&directory)).await?.handle,
        );
        let mut page = Page::default();
        while let Some(names) =
            unless_at_end(session.ask(session.sftp.readdir(&open.handle)).await)?
        {
            for file in names.files {
                let path = protocol::join(&directory, &file.filename);
                let is_link = file.attrs.file_type().is_symlink();
                match if is_link {
                    stat(&session, &path).await
                } else {
                    Ok(meta(&file.attrs, &path))
                } {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) if protocol::is_passing(&error) => return Err(error),
                    // A link that cannot be followed gives its error when it is opened.
                    meta => page
                        .entries
                        .push((file.filename, meta.unwrap_or(protocol::file(1, None, None)))),
                }
            }
        }
        Ok(page)
    }

    async fn get(&self, path: &str, _: &Meta, range: Range<u64>) -> io::Result<Body> {
        let session = self.session().await?;
        let opened = session
            .ask(
                session
                    .sftp
                    .open(far(path), OpenFlags::READ, FileAttributes::empty()),
            )
            .await?;
        let open = Open::new(session.clone(), opened.handle);
        let now = Some(meta(
            &session.ask(session.sftp.fstat(&open.handle)).await?.attrs,
            path,
        ));
        let (Range { start, end }, step) = (range, session.read_bytes);
        let reads = (start..end)
            .step_by(step as usize)
            .map(move |at| open.clone().read(at..end.min(at + step)));
        Ok(Body {
            start,
            now,
            chunks: stream::iter(reads).buffered(READS_AHEAD).boxed(),
        })
    }

    fn stop_prompting(&self) {
        self.forbid_prompts();
    }
}
