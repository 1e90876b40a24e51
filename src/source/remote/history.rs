//! A History Server as a tree: each attempt is a directory, whose files come from its download when first asked for.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::address::{Address, decoded};
use super::link::Link;
use super::protocol::{directory, is_passing};
use super::protocols::http::Http;
pub use super::protocols::rest::Attempt;
use super::protocols::rest::{Rest, Scope};
use super::store::Remote;
use super::{lock, offline};
use crate::source::{Access, Blob, Contents, Meta, Node, Store, open_container};

/// Each holds a file open.
const MOST_UNPACKED: usize = 64;

/// An `http(s)` URL is a page of one application, a file, or the root of a History Server. Its shape only suggests
/// which, so the server is asked, in that order.
pub fn locate(address: &Address, http: Arc<Http>) -> Result<Node> {
    let cannot_open = || format!("cannot open {}{}", address.server(), address.path);
    let link = Link::new(http.clone(), address.secrets());
    let server =
        |scope| History::open(&link, Rest::new(&http, scope), address).with_context(cannot_open);
    let scope = Scope::named_by(&address.path);
    let is_api = scope.as_ref().is_some_and(|scope| scope.is_api);
    match scope.map(server) {
        Some(found) if found.is_ok() || is_api => return found,
        _ => {}
    }
    let file = Arc::new(Remote::new(link.clone(), address.server())).node(&decoded(&address.path));
    file.or_else(|no_file| server(Scope::root(&address.path)).map_err(|_| no_file))
}

struct History {
    rest: Arc<Rest>,
    /// Holds each attempt's download as a file.
    zips: Arc<Remote>,
    state: Mutex<State>,
    /// By the attempt's name: its download, and the root of that.
    unpacked: Mutex<FxHashMap<String, (Node, Node)>>,
}

#[derive(Default)]
struct State {
    attempts: Vec<Attempt>,
    listed_at: i64,
    is_stale: bool,
}

impl History {
    fn open(link: &Link, rest: Rest, address: &Address) -> io::Result<Node> {
        let (server, rest) = (
            format!("{}{}", address.server(), rest.scope.prefix),
            Arc::new(rest),
        );
        let zips = Arc::new(Remote::new(
            link.speaking(rest.clone()),
            server + "/history",
        ));
        let history = Self {
            rest,
            zips,
            state: Mutex::default(),
            unpacked: Mutex::default(),
        };
        *lock(&history.state) = history.ask()?;
        Ok(Node {
            store: Arc::new(history),
            path: "/".into(),
            meta: directory(),
        })
    }

    fn ask(&self) -> io::Result<State> {
        let scope = &self.rest.scope;
        let key = |app: Option<&str>| self.zips.key(&format!("?{}", app.unwrap_or_default()));
        let (listed_at, mut attempts) = match self
            .zips
            .link
            .call(|| self.rest.attempts(scope.app.as_deref()))
        {
            Ok(attempts) => {
                offline::remember(&key(scope.app.as_deref()), &attempts);
                (crate::units::now(), attempts)
            }
            Err(error) if is_passing(&error) => {
                let lists = [scope.app.as_deref(), None]
                    .map(|app| offline::recall::<Vec<Attempt>>(&key(app)));
                let lists = lists
                    .into_iter()
                    .flatten()
                    .filter(|(_, list)| list.iter().any(|one| scope.holds(one)));
                lists.max_by_key(|(at, _)| *at).ok_or(error)?
            }
            Err(error) => return Err(error),
        };
        attempts.retain(|attempt| scope.holds(attempt));
        if attempts.is_empty() && scope.app.is_some() {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                "the server has no such attempt",
            ));
        }
        Ok(State {
            attempts,
            listed_at,
            is_stale: false,
        })
    }

    /// The download of the attempt that a path lies in, and the path's place in it. `None` for the root.
    fn inside(&self, path: &Path) -> io::Result<Option<(Node, Node)>> {
        let Some((name, rest)) = split(path) else {
            return Ok(None);
        };
        let known = lock(&self.unpacked).get(&name).cloned();
        let (zip, root) = known.map_or_else(|| self.unpack(&name), Ok)?;
        let meta = root.store.stat(&rest)?;
        Ok(Some((
            zip,
            Node {
                path: rest,
                meta,
                ..root
            },
        )))
    }

    fn unpack(&self, name: &str) -> io::Result<(Node, Node)> {
        let path = format!("/{name}");
        let zip = Node {
            store: self.zips.clone(),
            meta: self.zips.stat(path.as_ref())?,
            path: path.clone().into(),
        };
        let blob = self
            .zips
            .clone()
            .open(zip.path(), &zip.meta, Access::Finished)?;
        blob.size()?;
        let Ok(Contents::Bundle(root, None)) = open_container(&zip, Access::Finished) else {
            self.zips.copies.forget(&self.zips.key(&path));
            return Err(io::Error::other(
                "what the server sent is not a whole zip of its log",
            ));
        };
        let mut unpacked = lock(&self.unpacked);
        if unpacked.len() >= MOST_UNPACKED {
            unpacked.retain(|_, (zip, _)| zip.meta.version.is_none());
        }
        unpacked.insert(name.into(), (zip.clone(), root.clone()));
        Ok((zip, root))
    }
}

/// The name of an attempt, and the path inside its download.
fn split(path: &Path) -> Option<(String, PathBuf)> {
    let mut parts = path.iter().skip(1);
    Some((parts.next()?.to_string_lossy().into(), parts.collect()))
}

fn has_no_files() -> io::Error {
    io::Error::other(
        "a History Server tells neither the files nor the sizes of its logs; \
        this needs their directory (spark.history.fs.logDirectory)",
    )
}

impl Store for History {
    fn stat(&self, path: &Path) -> io::Result<Meta> {
        Ok(self
            .inside(path)?
            .map_or_else(directory, |(_, node)| node.meta))
    }

    fn list(
        &self,
        path: &Path,
        found: &mut dyn FnMut(OsString, io::Result<Meta>) -> bool,
    ) -> io::Result<()> {
        let (_, node) = self.inside(path)?.ok_or_else(has_no_files)?;
        node.store.list(&node.path, found)
    }

    /// An attempt itself reads as its zip.
    fn open(self: Arc<Self>, path: &Path, _: &Meta, access: Access) -> io::Result<Arc<dyn Blob>> {
        let (zip, node) = self.inside(path)?.ok_or_else(has_no_files)?;
        let (node, access) = if node.is_directory() {
            (zip, Access::Finished)
        } else {
            (node, access)
        };
        node.store.open(&node.path, &node.meta, access)
    }

    fn show(&self, path: &Path) -> String {
        let scope = &self.rest.scope;
        let page = |name: &str| self.zips.show(name.replace('@', "/").as_ref());
        match (split(path), &scope.app) {
            (Some((name, rest)), _) if rest.as_os_str().is_empty() => page(&name),
            (Some((name, rest)), _) => format!("{}!/{}", page(&name), rest.display()),
            (None, Some(app)) => page(&Attempt::name_of(app, scope.attempt.as_deref())),
            (None, None) => page("").trim_end_matches("history/").into(),
        }
    }

    fn address(&self, path: &Path) -> Option<Vec<u8>> {
        self.zips.address(path)
    }

    fn is_live(&self) -> bool {
        true
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn reload(&self, path: &Path) {
        match split(path) {
            Some((name, _)) => drop(lock(&self.unpacked).remove(&name)),
            None => lock(&self.unpacked).clear(),
        }
        lock(&self.state).is_stale = true;
    }

    fn notice(&self, path: &Path, _: &Meta) -> Option<String> {
        let of_copy = split(path).and_then(|(name, _)| lock(&self.unpacked).get(&name)?.0.notice());
        of_copy.or_else(|| {
            Some(offline::notice(
                &self.zips.link.outage()?,
                lock(&self.state).listed_at,
            ))
        })
    }

    fn is_history_server(&self) -> bool {
        true
    }

    fn attempts(&self, path: &Path) -> Option<io::Result<Vec<Attempt>>> {
        split(path).is_none().then(|| {
            if lock(&self.state).is_stale {
                let fresh = self.ask()?;
                *lock(&self.state) = fresh;
            }
            Ok(lock(&self.state).attempts.clone())
        })
    }
}
