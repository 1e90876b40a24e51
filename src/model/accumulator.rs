//! An accumulator of a stage or a task.

use serde::{Deserialize, Serialize};

use crate::event::{LoggedAccumulator, Masked, Masker, Raw};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    pub id: i64,
    pub name: Option<Masked>,
    /// One task's share.
    pub update: Option<Masked>,
    /// The running total.
    pub value: Option<Masked>,
    /// Made by the application, rather than by Spark.
    pub from_user: bool,
}

impl Accumulator {
    pub fn new(logged: &LoggedAccumulator, masker: &Masker) -> Self {
        let mask = |value: &Raw| match &logged.name {
            Some(name) => masker.named(name, value),
            None => masker.text(value),
        };
        Self {
            id: logged.id,
            name: masker.optional(&logged.name),
            update: logged.update.as_ref().map(mask),
            value: logged.value.as_ref().map(mask),
            from_user: logged.from_user,
        }
    }
}
