//! Accumulators: SQL operators' metrics, Spark's internal ones, and the user's own.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::Text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    pub id: i64,
    pub name: Option<Text>,
    /// One task's share.
    pub update: Option<Text>,
    /// The running total.
    pub value: Option<Text>,
    /// Made by the application, rather than by Spark.
    pub from_user: bool,
}

#[derive(Deserialize)]
struct Logged<'a> {
    #[serde(rename = "ID")]
    id: i64,
    #[serde(rename = "Name", borrow)]
    name: Option<&'a RawValue>,
    #[serde(rename = "Update", borrow)]
    update: Option<&'a RawValue>,
    #[serde(rename = "Value", borrow)]
    value: Option<&'a RawValue>,
    #[serde(rename = "Internal", default)]
    internal: bool,
    #[serde(rename = "Metadata", borrow)]
    metadata: Option<&'a RawValue>,
}

impl Logged<'_> {
    fn is_from_user(&self) -> bool {
        !self.internal
            && self
                .metadata
                .is_none_or(|metadata| metadata.get() != "\"sql\"")
    }

    fn to_owned(&self) -> Accumulator {
        let text =
            |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into());
        let (name, update, value) = (
            self.name.map(text),
            self.update.map(text),
            self.value.map(text),
        );
        Accumulator {
            id: self.id,
            name,
            update,
            value,
            from_user: self.is_from_user(),
        }
    }
}

/// Reads a list of accumulators, and keeps the user's own.
pub(super) fn from_user<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Accumulator>, D::Error> {
    let logged: Vec<Logged> = super::json::or_default(deserializer)?;
    Ok(logged
        .iter()
        .filter(|logged| logged.is_from_user())
        .map(Logged::to_owned)
        .collect())
}

/// All accumulators on a task's line. The model keeps only their numbers, so names are read when someone looks.
pub fn task_accumulators(line: &[u8]) -> serde_json::Result<Vec<Accumulator>> {
    #[derive(Deserialize)]
    struct Line<'a> {
        #[serde(rename = "Task Info", borrow)]
        info: Info<'a>,
    }
    #[derive(Deserialize)]
    struct Info<'a> {
        #[serde(rename = "Accumulables", borrow)]
        accumulators: Option<Vec<Logged<'a>>>,
    }
    let line = String::from_utf8_lossy(super::parse::trimmed(line));
    let line: Line = serde_json::from_str(&line)?;
    Ok(line
        .info
        .accumulators
        .iter()
        .flatten()
        .map(Logged::to_owned)
        .collect())
}

/// One task's share of each SQL metric, packed as varints: the step from the last id, then the value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Updates {
    packed: Vec<u8>,
    last_id: i64,
}

impl Updates {
    pub(super) fn clear(&mut self) {
        self.packed.clear();
        self.last_id = 0;
    }

    #[inline]
    pub(super) fn push(&mut self, id: i64, value: i64) {
        for number in [id.wrapping_sub(self.last_id), value] {
            let mut zigzag = ((number << 1) ^ (number >> 63)) as u64;
            while zigzag >= 0x80 {
                self.packed.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            self.packed.push(zigzag as u8);
        }
        self.last_id = id;
    }

    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    /// The accumulator ids and values in bytes that came from [`Updates::packed`].
    pub fn unpack(mut packed: &[u8]) -> impl Iterator<Item = (i64, i64)> {
        let mut id = 0i64;
        std::iter::from_fn(move || {
            let ((step, value), rest) = postcard::take_from_bytes::<(i64, i64)>(packed).ok()?;
            (id, packed) = (id.wrapping_add(step), rest);
            Some((id, value))
        })
    }
}
