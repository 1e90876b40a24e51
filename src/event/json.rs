//! What serde_json needs in order to read the JSON that Spark writes.

use std::fmt;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::Raw;

/// For a field that may be null as well as absent.
pub fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads a line as `T`. The caller has checked it with [`super::bounds::check`].
pub fn read<'a, T: Deserialize<'a>>(json: &'a [u8]) -> serde_json::Result<T> {
    read_counting(json, &[], &mut 0)
}

/// Like [`read`], and adds to `unknown_keys` the top-level keys that are neither fields of `T` nor
/// in `unused_keys`.
pub fn read_counting<'a, T: Deserialize<'a>>(
    json: &'a [u8],
    unused_keys: &[&str],
    unknown_keys: &mut u64,
) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    deserializer.disable_recursion_limit();
    let counter = KeyCounter {
        fields: &[],
        unused_keys,
        unknown_keys,
    };
    let value = T::deserialize(Counting {
        inner: &mut deserializer,
        counter,
    })?;
    deserializer.end()?;
    Ok(value)
}

struct KeyCounter<'a> {
    fields: &'static [&'static str],
    unused_keys: &'a [&'a str],
    unknown_keys: &'a mut u64,
}

/// Wraps in turn the deserializer, the visitor and the map of one struct, in order to see its keys.
struct Counting<'a, T> {
    inner: T,
    counter: KeyCounter<'a>,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Counting<'_, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_map(Counting {
            inner: visitor,
            counter: KeyCounter {
                fields,
                ..self.counter
            },
        })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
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
            counter: self.counter,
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
        let Some(key) = self.inner.next_key::<Raw>()? else {
            return Ok(None);
        };
        let key = key.as_str();
        if !self.counter.fields.contains(&key) && !self.counter.unused_keys.contains(&key) {
            *self.counter.unknown_keys += 1;
        }
        seed.deserialize(StrDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.inner.next_value_seed(seed)
    }
}
