//! What serde_json needs in order to read the JSON that Spark writes.

use std::fmt;
use std::marker::PhantomData;

use compact_str::CompactString;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::limits::JSON_DEPTH;

/// A string from a log. Java strings may hold half a surrogate pair, which `String` would refuse.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Text(pub CompactString);

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(std::str::from_utf8(bytes).map_or_else(
                    |_| CompactString::from_utf8_lossy(bytes),
                    Into::into,
                )))
            }

            fn visit_str<E>(self, text: &str) -> Result<Text, E> {
                Ok(text.into())
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}

/// An object's entries, in the order of their keys, so that a log with sorted keys gives the same result.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairs<V = Text>(pub Vec<(Text, V)>);

impl<V> Default for Pairs<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V> Pairs<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        self.0
            .binary_search_by(|(name, _)| (**name).cmp(key))
            .ok()
            .map(|at| &self.0[at].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        self.0.iter().map(|(key, value)| (&**key, value))
    }
}

impl<V: Serialize> Serialize for Pairs<V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, Some(value))))
    }
}

impl<'de, V: Deserialize<'de> + Default> Deserialize<'de> for Pairs<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<V>(PhantomData<V>);
        impl<'de, V: Deserialize<'de> + Default> Visitor<'de> for Entries<V> {
            type Value = Pairs<V>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pairs<V>, A::Error> {
                let mut pairs = Vec::new();
                while let Some((key, value)) = map.next_entry::<Text, Option<V>>()? {
                    pairs.push((key, value.unwrap_or_default()));
                }
                pairs.sort_by(|a, b| a.0.0.cmp(&b.0.0));
                Ok(Pairs(pairs))
            }
        }
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

/// For a field that may be null as well as absent.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Whether objects and arrays nest deeper than the limit, given `outer` levels around `json`.
pub fn is_too_deep(json: &[u8], outer: usize) -> bool {
    let allowed = JSON_DEPTH.saturating_sub(outer);
    let count = |byte| memchr::memchr_iter(byte, json).count();
    if json.len() <= allowed || count(b'{') + count(b'[') <= allowed {
        return false;
    }
    let (mut depth, mut at) = (0usize, 0);
    while let Some(&byte) = json.get(at) {
        match byte {
            b'"' => at = crate::text::json_string_end(json, at) - 1,
            b'{' | b'[' if depth == allowed => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    false
}

/// Reads a line as `T`, and counts its keys that neither `T` nor `known` names.
pub fn read_counting<'a, T: Deserialize<'a>>(
    line: &'a [u8],
    known: &[&str],
    unknown: &mut u64,
) -> serde_json::Result<T> {
    let mut json = serde_json::Deserializer::from_slice(line);
    // The depth has been checked against our own limit.
    json.disable_recursion_limit();
    let value = T::deserialize(Counting {
        inner: &mut json,
        fields: &[],
        known,
        unknown,
    })?;
    json.end().map(|()| value)
}

/// Stands in turn for the deserializer, the visitor and the map of one struct, to see its keys go by.
struct Counting<'a, T> {
    inner: T,
    fields: &'static [&'static str],
    known: &'a [&'a str],
    unknown: &'a mut u64,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Counting<'_, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_map(Counting {
            inner: visitor,
            fields,
            known: self.known,
            unknown: self.unknown,
        })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Counting<'_, V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        let map = Counting {
            inner: map,
            fields: self.fields,
            known: self.known,
            unknown: self.unknown,
        };
        MapAccessDeserializer::new(map).deserialize_map(self.inner)
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Counting<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Some(key) = self.inner.next_key::<Text>()? else {
            return Ok(None);
        };
        *self.unknown += u64::from(!self.fields.contains(&&*key) && !self.known.contains(&&*key));
        seed.deserialize(StrDeserializer::new(&key)).map(Some)
    }

    fn next_value_seed<V: de::DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, A::Error> {
        self.inner.next_value_seed(seed)
    }
}
