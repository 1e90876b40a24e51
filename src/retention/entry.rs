//! One entry of a log directory: what its name says, and what its contents say once they have been read.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::sync::OnceLock;

use super::naming::{named_attempt, named_codec};
use super::rolling::{Files, Flaw};
use crate::event::Masked;
use crate::layout::names::{COMPACT, IN_PROGRESS, ROLLING_DIRECTORY};
use crate::source::{Kind, Meta};

/// What an entry is to the server, going by names alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Any file that is not hidden, and any sound rolling directory.
    Log {
        rolling: bool,
        in_progress: bool,
    },
    Broken(Flaw),
    Hidden,
    OtherDirectory,
    /// It could not be looked at, though the server may be able to.
    Unknown,
    DriverLog,
}

/// What the server makes of a log's first and last events.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    Application(Box<Application>),
    /// The words say why not.
    NoId(&'static str),
    /// Not for emberlog, though it may be for the server.
    Unreadable,
    /// It was renamed or deleted after it was listed.
    Vanished,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Application {
    pub id: Masked,
    pub attempt: Option<Masked>,
    pub name: Masked,
    /// The time in the end event, if the server reads one.
    pub ended: Option<i64>,
    /// What the server knows of it depends on when it last looked.
    pub in_doubt: bool,
}

#[derive(Debug)]
pub struct Entry {
    pub name: Box<OsStr>,
    pub shape: Shape,
    /// For a rolling directory, that of its last events file.
    pub modified: i64,
    pub size: u64,
    pub(super) directory: u32,
    pub(super) owner: u32,
    pub(super) read: OnceLock<Contents>,
    /// The name alone shows that the server will find no id in it.
    pub(super) hopeless: Option<Hopeless>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Hopeless {
    Empty,
    UnknownCodec,
}

impl Entry {
    pub(super) fn new(directory: u32, name: OsString, shape: Shape, meta: &Meta) -> Self {
        let (name, modified) = (name.into_boxed_os_str(), meta.modified.unwrap_or_default());
        Self {
            name,
            shape,
            modified,
            size: meta.size,
            directory,
            owner: 0,
            read: OnceLock::new(),
            hopeless: None,
        }
    }

    /// A rolling directory stays [`Shape::Unknown`] until [`Entry::settle`] is given its files.
    pub(super) fn listed(
        directory: u32,
        name: OsString,
        meta: &Meta,
        is_driver_log: bool,
    ) -> Entry {
        let sizeless = Meta {
            modified: meta.modified,
            ..Meta::default()
        };
        let shape = match meta.kind {
            Kind::File if !is_driver_log => return Entry::file(directory, name, meta),
            Kind::File => return Entry::new(directory, name, Shape::DriverLog, meta),
            _ if is_driver_log => Shape::DriverLog,
            // To Hadoop a pipe is an empty file.
            Kind::Special => return Entry::file(directory, name, &sizeless),
            Kind::Directory
                if name
                    .as_encoded_bytes()
                    .starts_with(ROLLING_DIRECTORY.as_bytes()) =>
            {
                Shape::Unknown
            }
            Kind::Directory => Shape::OtherDirectory,
        };
        Entry::new(directory, name, shape, &sizeless)
    }

    /// A file at the top of a log directory.
    fn file(directory: u32, name: OsString, meta: &Meta) -> Self {
        let text = name.to_string_lossy();
        if text.starts_with('.') {
            return Self::new(directory, name, Shape::Hidden, meta);
        }
        let in_progress = text
            .strip_suffix(COMPACT)
            .unwrap_or(&text)
            .ends_with(IN_PROGRESS);
        let unknown_codec = named_codec(&text)
            .is_none()
            .then_some(Hopeless::UnknownCodec);
        let hopeless = if meta.size == 0 {
            Some(Hopeless::Empty)
        } else {
            unknown_codec
        };
        Self {
            hopeless,
            ..Self::new(
                directory,
                name,
                Shape::Log {
                    rolling: false,
                    in_progress,
                },
                meta,
            )
        }
    }

    /// Makes it the rolling directory that holds `files`.
    pub(super) fn settle<T>(&mut self, files: Files<T>, modified: impl Fn(&T) -> i64) {
        self.size = files.bytes;
        self.shape = files.sequence().map_or_else(Shape::Broken, |sequence| {
            self.modified = modified(sequence.last());
            Shape::Log {
                rolling: true,
                in_progress: sequence.in_progress,
            }
        });
    }

    /// `None` where it has not been read.
    pub fn contents(&self) -> Option<&Contents> {
        static EMPTY: Contents = Contents::NoId("it is empty");
        static UNKNOWN_CODEC: Contents =
            Contents::NoId("what follows the last dot in its name is no codec");
        match self.hopeless {
            Some(Hopeless::Empty) => Some(&EMPTY),
            Some(Hopeless::UnknownCodec) => Some(&UNKNOWN_CODEC),
            None => self.read.get(),
        }
    }

    pub fn application(&self) -> Option<&Application> {
        match self.contents()? {
            Contents::Application(application) => Some(application),
            _ => None,
        }
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(self.read.get(), Some(Contents::Vanished))
    }

    /// Whether the server keeps a record of it as an event log.
    pub fn is_log(&self) -> bool {
        matches!(self.shape, Shape::Log { .. }) && !self.is_gone()
    }

    /// Whether it is, or until it is read may be, an attempt of an application.
    pub(super) fn is_attempt(&self) -> bool {
        self.is_log() && !matches!(self.contents(), Some(Contents::NoId(_)))
    }

    pub(super) fn is_unread(&self) -> bool {
        self.is_log() && self.contents().is_none()
    }

    pub fn is_in_progress(&self) -> bool {
        matches!(
            self.shape,
            Shape::Log {
                in_progress: true,
                ..
            }
        )
    }

    /// Whether the server lists it as completed. One that has not been read is taken at its name.
    pub(super) fn is_completed(&self) -> bool {
        self.is_attempt()
            && self
                .application()
                .map_or(!self.is_in_progress(), |app| app.ended.is_some())
    }

    /// From its start event, or else from its name.
    pub(super) fn app_id(&self) -> Cow<'_, str> {
        match (self.application(), self.name.to_string_lossy()) {
            (Some(application), _) => Cow::Borrowed(&application.id),
            (None, Cow::Borrowed(name)) => named_attempt(name).0.into(),
            (None, name) => name,
        }
    }
}
