//! Each distinct string of a log once, masked, behind a small number.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::event::{Environment, Masker, Raw};

/// A string in an application's [`Strings`]. The default is the empty string.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Sym(pub(super) u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Strings {
    texts: Vec<Arc<str>>,
    masker: Masker,
    /// Filled on first use, so that a model that is only read never pays for it.
    #[serde(skip)]
    lookup: HashTable<Sym>,
}

impl Default for Strings {
    fn default() -> Self {
        Self::new(Masker::default())
    }
}

impl Strings {
    pub fn new(masker: Masker) -> Self {
        Self {
            texts: vec!["".into()],
            masker,
            lookup: HashTable::new(),
        }
    }

    /// For text of the log that is kept elsewhere, or read again later.
    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    /// See [`Masker::learn`].
    pub(super) fn learn_secrets(&mut self, environment: &Environment) -> bool {
        self.masker.learn(environment)
    }

    /// The size of all texts.
    pub(super) fn bytes(&self) -> usize {
        self.texts.iter().map(|text| text.len()).sum()
    }

    pub fn get(&self, symbol: Sym) -> &str {
        &self.texts[symbol.0 as usize]
    }

    /// A text that is already in the table has nothing to hide, so only new ones are searched for
    /// secrets. That is why masking does not slow reading.
    pub(super) fn intern(&mut self, text: &Raw) -> Sym {
        let known = self.find(FxBuildHasher.hash_one(text), |known| text == known);
        known.unwrap_or_else(|| self.intern_masked(&self.masker.text(text)))
    }

    pub(super) fn intern_optional(&mut self, text: Option<&Raw>) -> Option<Sym> {
        text.map(|text| self.intern(text))
    }

    pub(super) fn intern_masked(&mut self, text: &str) -> Sym {
        let known = self.find(FxBuildHasher.hash_one(text), |known| text == known);
        known.unwrap_or_else(|| {
            self.texts.push(text.into());
            Sym(self.texts.len() as u32 - 1)
        })
    }

    fn find(&mut self, hash: u64, is_wanted: impl Fn(&str) -> bool) -> Option<Sym> {
        let text_of = |symbol: &Sym| &*self.texts[symbol.0 as usize];
        let hash_of = |symbol: &Sym| FxBuildHasher.hash_one(text_of(symbol));
        for index in self.lookup.len()..self.texts.len() {
            let symbol = Sym(index as u32);
            self.lookup.insert_unique(hash_of(&symbol), symbol, hash_of);
        }
        let found = self.lookup.find(hash, |symbol| is_wanted(text_of(symbol)));
        found.copied()
    }
}
