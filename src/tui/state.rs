//! Everything that the app knows.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::message::{Claim, Effect, Flag, Ticket};
use super::page::Scene;
use super::policy::Policy;
use super::prompt::Prompt;
use super::theme::Look;
use super::views;
use crate::cache::Cache;
use crate::catalog::{Choice, Known};
use crate::ingest::Share;
use crate::layout::Log;
use crate::source::Node;
use crate::table::{Link, Tone};
use crate::units::Zone;

#[derive(Clone)]
pub struct Settings {
    pub look: Look,
    pub zone: Zone,
    pub cache: Option<Cache>,
    pub reveal: bool,
    pub policy: Policy,
    /// Whether the desktop's file dialog can be shown.
    pub has_display: bool,
    pub clock: fn() -> i64,
}

#[derive(Clone, Default, PartialEq)]
pub enum Load {
    #[default]
    Done,
    Reading(Share),
    Cancelled,
    Failed(String),
}

#[derive(Default)]
pub struct Work {
    pub source: Option<Claim>,
    pub log: Option<Claim>,
    pub outcomes: Option<Claim>,
    /// Saving, or the file dialog.
    pub errand: Claim,
}

pub struct State {
    pub settings: Settings,
    pub scene: Scene,
    pub stack: Vec<Frame>,
    /// Views that were left by switching to another, so that they come back as they were.
    pub parked: Vec<Frame>,
    pub work: Work,
    pub source: Option<(Node, Choice)>,
    /// The source came from the command line, so failing to open it is the program's failure.
    pub is_first_source: bool,
    /// Set once a directory has been walked whole.
    pub known: Option<Arc<Known>>,
    /// Listings whose outcome has been asked for.
    pub outcomes_tried: FxHashSet<usize>,
    pub log: Option<Log>,
    pub load: Load,
    pub following: Flag,
    pub prompt: Option<Prompt>,
    /// Shown until the next key.
    pub flash: Option<(Tone, String)>,
    /// The screen columns of each tab.
    pub tab_edges: Vec<(Range<u16>, &'static str)>,
    pub effects: Vec<Effect>,
}

impl State {
    pub fn new(settings: Settings) -> Self {
        let scene = Scene {
            directory: None,
            listings: Vec::new(),
            directory_problems: Vec::new(),
            marked: Vec::new(),
            snapshot: None,
            zone: settings.zone.clone(),
            now: (settings.clock)(),
            cache: settings.cache.clone(),
            reveal: settings.reveal,
            policy: settings.policy.clone(),
            ticket: Ticket::default(),
        };
        let following = Flag::default();
        following.set(true);
        Self {
            settings,
            scene,
            following,
            stack: Vec::new(),
            parked: Vec::new(),
            work: Work::default(),
            source: None,
            is_first_source: false,
            known: None,
            outcomes_tried: FxHashSet::default(),
            log: None,
            load: Load::Done,
            prompt: None,
            flash: None,
            tab_edges: Vec::new(),
            effects: Vec::new(),
        }
    }

    pub fn say(&mut self, tone: Tone, message: impl Into<String>) {
        self.flash = Some((tone, message.into()));
    }

    pub fn is_on(&self, view: &'static str) -> bool {
        self.stack
            .last()
            .is_some_and(|frame| frame.link == Link::Named(view))
    }

    pub fn is_listing(&self) -> bool {
        self.work.source.is_some() && self.log.is_none() && self.known.is_none()
    }

    /// Whether the screen lacks something that a worker is making.
    pub fn is_waiting(&self) -> bool {
        let building = self
            .stack
            .last()
            .is_some_and(|frame| frame.building.is_some());
        building
            || self.is_listing()
            || self.work.outcomes.is_some()
            || matches!(self.load, Load::Reading(_))
    }

    /// The views that the digits and Tab switch between.
    pub fn tabs(&self) -> &'static [&'static str] {
        match (&self.log, &self.scene.directory) {
            (Some(_), _) => views::LOG_TABS,
            (None, Some(_)) => views::DIRECTORY_TABS,
            (None, None) => &[],
        }
    }

    /// The tab that the user has come by.
    pub fn tab(&self) -> Option<usize> {
        let position = |frame: &Frame| {
            self.tabs()
                .iter()
                .position(|tab| frame.link == Link::Named(tab))
        };
        self.stack.iter().rev().find_map(position)
    }

    /// Has pages built again, as they come into view.
    pub fn refresh(&mut self, wanted: impl Fn(&Link) -> bool) {
        self.stack
            .iter_mut()
            .chain(&mut self.parked)
            .filter(|frame| wanted(&frame.link))
            .for_each(|frame| frame.is_stale = true);
    }

    /// Plans at once with other settings, dropping any plan that is under way.
    pub fn set_policy(&mut self, policy: Policy) {
        self.scene.policy = policy;
        self.stack
            .last_mut()
            .into_iter()
            .for_each(|frame| frame.building = None);
        self.refresh(|link| matches!(link, Link::Named(views::RETENTION | views::SEGMENTS)));
    }

    pub fn open_source(&mut self, root: Node, choice: Choice) {
        let (settings, effects, following) = (
            self.settings.clone(),
            std::mem::take(&mut self.effects),
            self.following.clone(),
        );
        *self = Self {
            effects,
            following,
            source: Some((root.clone(), choice.clone())),
            ..Self::new(Settings {
                zone: self.scene.zone.clone(),
                policy: self.scene.policy.clone(),
                ..settings
            })
        };
        self.scene.policy.forget_directory();
        let ticket = self.work.source.insert(Claim::default()).ticket();
        self.effects
            .push(Effect::Open(ticket, root, choice, self.following.clone()));
    }

    pub fn open_log(&mut self, log: Log) {
        self.close_log();
        self.stack.push(Frame::new(Link::Named(views::OVERVIEW)));
        self.load_log(log);
    }

    pub fn load_log(&mut self, log: Log) {
        let ticket = self.work.log.insert(Claim::default()).ticket();
        (self.log, self.load) = (Some(log.clone()), Load::Reading(Share::default()));
        self.effects
            .push(Effect::Load(ticket, Box::new(log), self.following.clone()));
        // The cores are needed for this log now.
        if self.work.outcomes.take().is_some() {
            self.outcomes_tried.clear();
        }
    }

    pub fn close_log(&mut self) {
        if let Some(overview) = self
            .stack
            .iter()
            .position(|frame| frame.link == Link::Named(views::OVERVIEW))
        {
            self.stack.truncate(overview);
        }
        self.parked.retain(|frame| !views::needs_log(&frame.link));
        (self.log, self.work.log, self.scene.snapshot, self.load) = (None, None, None, Load::Done);
    }
}
