//! Each distinct string once, behind a small number.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::event::Text;
use crate::secrets;

/// A string in an application's [`Strings`]. The default is the empty string.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Sym(pub(super) u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Strings {
    texts: Vec<Arc<str>>,
    /// Secrets are otherwise masked as strings come in, so that nothing drawn from the model can show one.
    reveal: bool,
    /// Filled on first use, so that a model that is only read never pays for it.
    #[serde(skip)]
    lookup: HashTable<u32>,
}

impl Default for Strings {
    fn default() -> Self {
        Self::new(false)
    }
}

impl Strings {
    pub fn new(reveal: bool) -> Self {
        Self {
            texts: vec!["".into()],
            reveal,
            lookup: HashTable::new(),
        }
    }

    /// Any text from the log, as it may be shown.
    pub fn shown<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.reveal {
            text.into()
        } else {
            secrets::mask_urls(text)
        }
    }

    /// A setting's value, as it may be shown.
    pub fn setting<'a>(&self, key: &str, value: &'a str) -> Cow<'a, str> {
        if self.reveal {
            value.into()
        } else {
            secrets::mask_setting(key, value)
        }
    }

    /// Masks a text that is kept outside this table.
    pub fn mask(&self, text: &mut Text) {
        if let Cow::Owned(masked) = self.shown(text) {
            *text = masked.as_str().into();
        }
    }

    pub fn get(&self, symbol: Sym) -> &str {
        &self.texts[symbol.0 as usize]
    }

    fn find(&mut self, text: &str) -> Option<Sym> {
        let Self { texts, lookup, .. } = self;
        for id in lookup.len() as u32..texts.len() as u32 {
            let hash = |id: &u32| FxBuildHasher.hash_one(&*texts[*id as usize]);
            lookup.insert_unique(hash(&id), id, hash);
        }
        lookup
            .find(FxBuildHasher.hash_one(text), |id| {
                &*texts[*id as usize] == text
            })
            .map(|id| Sym(*id))
    }

    pub fn intern(&mut self, text: &str) -> Sym {
        self.find(text).unwrap_or_else(|| {
            let shown = self.shown(text);
            let known = if shown == text {
                None
            } else {
                self.find(&shown)
            };
            known.unwrap_or_else(|| {
                self.texts.push(shown.into());
                Sym(self.texts.len() as u32 - 1)
            })
        })
    }

    pub fn intern_some(&mut self, text: Option<&str>) -> Option<Sym> {
        text.map(|text| self.intern(text))
    }
}
