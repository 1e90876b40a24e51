//! Lists the values of a task line, with serde_json doing the parsing.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::fields::{Container, Member, Target, member};
use crate::event::Raw;

/// A value that is no container of the field table.
pub struct Value {
    pub range: Range<usize>,
    pub target: Target,
    /// A hash of the keys that lead to it. Values with one path have the same brackets open around
    /// them.
    pub path: u64,
    /// It is the first value of an accumulator.
    pub opens_accumulator: bool,
}

/// In the order of the line.
pub fn values(line: &str) -> serde_json::Result<Vec<Value>> {
    let mut found = Found {
        line,
        values: Vec::with_capacity(256),
        opens_accumulator: false,
    };
    let mut json = serde_json::Deserializer::from_str(line);
    Walk {
        found: &mut found,
        container: Container::Event,
        path: 0,
    }
    .deserialize(&mut json)?;
    json.end()?;
    Ok(found.values)
}

/// The values so far.
struct Found<'a> {
    line: &'a str,
    values: Vec<Value>,
    opens_accumulator: bool,
}

/// Visits one container, which may be null.
struct Walk<'a, 'line> {
    found: &'a mut Found<'line>,
    container: Container,
    path: u64,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.container == Container::Accumulators {
            "an array"
        } else {
            "an object"
        })
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.container {
            Container::Accumulators => deserializer.deserialize_seq(self),
            _ => deserializer.deserialize_map(self),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        loop {
            let item = Walk {
                found: self.found,
                container: Container::Accumulator,
                path: self.path,
            };
            if items.next_element_seed(item)?.is_none() {
                return Ok(());
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.found.opens_accumulator |= self.container == Container::Accumulator;
        while let Some(key) = members.next_key::<Raw>()? {
            let path = rustc_hash::FxBuildHasher.hash_one((self.path, &key));
            match member(self.container, key.as_str()) {
                Member::Container(container) => members.next_value_seed(Walk {
                    found: self.found,
                    container,
                    path,
                })?,
                Member::Value(target) => {
                    let raw = members.next_value::<&RawValue>()?.get();
                    let start = raw.as_ptr() as usize - self.found.line.as_ptr() as usize;
                    let opens_accumulator = std::mem::take(&mut self.found.opens_accumulator);
                    self.found.values.push(Value {
                        range: start..start + raw.len(),
                        target,
                        path,
                        opens_accumulator,
                    });
                }
            }
        }
        Ok(())
    }
}
