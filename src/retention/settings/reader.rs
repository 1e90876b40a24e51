//! Reads settings as typed values, and keeps where each came from.

use super::keys;
use crate::spark_conf::{self, Conf, Origin, Value};
use crate::units::{self, DAY, SECOND};

/// Spark's own arithmetic overflows not far beyond this.
const LONGEST_TIME: i64 = 100_000_000 * DAY;

/// A setting as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub key: &'static str,
    pub value: String,
    pub origin: Origin,
}

/// A value that Spark would refuse.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} is {:?} (from {}){}; it takes {forms}",
    setting.key,
    setting.value,
    setting.origin,
    comment_hint(&setting.value)
)]
pub struct InvalidSetting {
    pub setting: Shown,
    /// The values that it takes, in words.
    pub forms: &'static str,
}

fn comment_hint(value: &str) -> &'static str {
    if value.contains('#') {
        " (a comment needs a line of its own)"
    } else {
        ""
    }
}

/// What a setting is when it is not set.
#[derive(Clone, Copy)]
pub enum Fallback {
    Value(&'static str),
    /// The value of this key, which has been read before.
    SameAs(&'static str),
}

pub struct SettingsReader<'a> {
    conf: &'a Conf,
    /// Every setting that has been read.
    pub shown: Vec<Shown>,
    /// What a person should know about them, as sentences.
    pub notes: Vec<String>,
}

impl<'a> SettingsReader<'a> {
    pub fn new(conf: &'a Conf) -> Self {
        Self {
            conf,
            shown: Vec::new(),
            notes: conf.caveats.clone(),
        }
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.conf.get(key).is_some()
    }

    /// `forms` says in words which values `parse` takes.
    pub fn read<T>(
        &mut self,
        key: &'static str,
        fallback: Fallback,
        forms: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<T, InvalidSetting> {
        let setting = self.look_up(key, fallback);
        let Some(parsed) = parse(&setting.value) else {
            return Err(InvalidSetting { setting, forms });
        };
        self.shown.push(setting);
        Ok(parsed)
    }

    fn look_up(&self, key: &'static str, fallback: Fallback) -> Shown {
        let shown = |value, origin| Shown { key, value, origin };
        let by_old_name = || self.conf.get(keys::old_name(key)?);
        if let Some(Value { text, origin }) = self.conf.get(key).or_else(by_old_name) {
            return shown(text, origin);
        }
        match fallback {
            Fallback::Value(value) => shown(value.into(), Origin::Default),
            Fallback::SameAs(other) => {
                let leader = self.shown.iter().find(|shown| shown.key == other);
                let value = leader.map(|leader| leader.value.clone());
                shown(value.unwrap_or_default(), Origin::Inherited(other))
            }
        }
    }

    pub fn flag(&mut self, key: &'static str, fallback: Fallback) -> Result<bool, InvalidSetting> {
        let parse = |text: &str| text.to_ascii_lowercase().parse().ok();
        self.read(key, fallback, "true or false", parse)
    }

    /// In milliseconds.
    pub fn time(&mut self, key: &'static str, fallback: Fallback) -> Result<i64, InvalidSetting> {
        let parse = |text: &str| {
            let millis = spark_conf::seconds(text)?.checked_mul(SECOND)?;
            (millis.saturating_abs() <= LONGEST_TIME).then_some(millis)
        };
        let millis = self.read(key, fallback, spark_conf::TIME_FORMS, parse)?;
        if let Some(setting) = self.shown.last() {
            self.notes.extend(likely_slip(setting, millis));
        }
        Ok(millis)
    }

    /// For a key that is shown only if it is set.
    pub fn optional(&mut self, key: &'static str) -> Option<String> {
        let Value { text, origin } = self.conf.get(key)?;
        if text.is_empty() {
            return None;
        }
        self.shown.push(Shown {
            key,
            value: text.clone(),
            origin,
        });
        Some(text)
    }
}

/// A note on a time that is valid, but probably far shorter than was meant.
fn likely_slip(setting: &Shown, millis: i64) -> Option<String> {
    let Shown { key, value, origin } = setting;
    if matches!(origin, Origin::Inherited(_)) {
        None
    } else if value.parse::<i64>().is_ok_and(|bare| bare > 0) {
        let seconds = units::plural(millis / SECOND, "second");
        Some(format!(
            "{key}={value} means {seconds}, not days; for days write {value}d."
        ))
    } else if value.ends_with(['m', 'M']) {
        Some(format!("{key}={value} is in minutes, not months."))
    } else {
        None
    }
}
