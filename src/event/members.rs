//! A JSON object whose keys are data, such as a section of the environment.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::Raw;

/// An object's members in the order of their keys, so that a log whose keys were sorted by some
/// tool gives the same result. A null value reads as the default.
#[derive(Clone, Debug, PartialEq)]
pub struct Members<V = Raw>(Vec<(Raw, V)>);

impl<V> Default for Members<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V> Members<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        let found = self.0.binary_search_by(|(name, _)| name.as_str().cmp(key));
        found.ok().map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Raw, &V)> {
        self.0.iter().map(|(key, value)| (key, value))
    }
}

impl<'de, V: Deserialize<'de> + Default> Deserialize<'de> for Members<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MembersVisitor(PhantomData))
    }
}

struct MembersVisitor<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de> + Default> Visitor<'de> for MembersVisitor<V> {
    type Value = Members<V>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<V>, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<Raw, Option<V>>()? {
            members.push((key, value.unwrap_or_default()));
        }
        members.sort_by(|(left, _), (right, _)| left.cmp(right));
        Ok(Members(members))
    }
}
