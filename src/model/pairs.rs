//! Values by name, such as settings or the URLs of an executor's logs.

use serde::{Deserialize, Serialize};

use crate::event::{Masked, Masker, Members, Raw};

/// In the order of their keys.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pairs<V = Masked>(pub Vec<(Masked, V)>);

impl<V> Default for Pairs<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V> Pairs<V> {
    /// `convert` gets each member's key and value.
    pub(super) fn from_members<T>(
        members: &Members<T>,
        masker: &Masker,
        convert: impl Fn(&Raw, &T) -> V,
    ) -> Self {
        let pair = |(key, value)| (masker.text(key), convert(key, value));
        let mut pairs: Vec<_> = members.iter().map(pair).collect();
        // Masking a key can change its place in the order.
        pairs.sort_by(|(left, _), (right, _)| left.cmp(right));
        Self(pairs)
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        let found = self.0.binary_search_by(|(name, _)| (**name).cmp(key));
        found.ok().map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        self.0.iter().map(|(key, value)| (&**key, value))
    }
}

impl Pairs {
    /// See [`Masker::setting`].
    pub(super) fn settings(members: &Members, masker: &Masker) -> Self {
        Self::from_members(members, masker, |key, value| masker.setting(key, value))
    }

    /// See [`Masker::named`].
    pub(super) fn named(members: &Members, masker: &Masker) -> Self {
        Self::from_members(members, masker, |key, value| masker.named(key, value))
    }

    /// For keys that say nothing about their values.
    pub(super) fn texts(members: &Members, masker: &Masker) -> Self {
        Self::from_members(members, masker, |_, value| masker.text(value))
    }

    /// The pairs as a masker shows them that has since learnt the log's own pattern.
    pub(super) fn masked_again(&self, masker: &Masker) -> Self {
        let mask = |(key, value): &(Masked, Masked)| {
            let value = masker.named(&Raw::from(&**key), &Raw::from(&**value));
            (key.clone(), value)
        };
        Self(self.0.iter().map(mask).collect())
    }
}

/// As a map, so that JSON has an object. The cache's format writes a map as it does a list of
/// pairs, which is how it is read back.
impl<V: Serialize> Serialize for Pairs<V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
