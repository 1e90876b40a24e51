//! Settings from several places, each of which overrides those before it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::options::system_properties;
use super::properties::{conf_directory, default_file, read_properties};

const HISTORY_OPTIONS: &str = "SPARK_HISTORY_OPTS";
/// How far `${key}` references are followed, so that a circle of them ends.
const REFERENCES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    File(PathBuf),
    HistoryOptions,
    /// An option of the command line, or another way for a person to type the value.
    Typed(&'static str),
    /// It is not set, and follows this key.
    Inherited(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Default => formatter.write_str("default"),
            Self::File(file) => file.display().fmt(formatter),
            Self::HistoryOptions => formatter.write_str(HISTORY_OPTIONS),
            Self::Typed(how) | Self::Inherited(how) => formatter.write_str(how),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub struct Conf {
    values: BTreeMap<String, Value>,
    /// Why a real server might not see these values, as sentences.
    pub caveats: Vec<String>,
}

impl Conf {
    /// The properties file, or else the default one, under the `-D` options of `SPARK_HISTORY_OPTS`.
    pub fn of_history_server(file: Option<&Path>) -> Result<Self> {
        let mut conf = Self::default();
        if let Some(file) = file.map(Path::to_owned).or_else(default_file) {
            conf.load(&file)?;
        }
        match std::env::var_os(HISTORY_OPTIONS) {
            Some(options) => {
                let properties = system_properties(&options.to_string_lossy())
                    .with_context(|| format!("cannot read {HISTORY_OPTIONS}"))?;
                properties
                    .iter()
                    .for_each(|(key, value)| conf.set(key, value, Origin::HistoryOptions));
            }
            None => conf.caveats.extend(unsourced_script()),
        }
        Ok(conf)
    }

    fn load(&mut self, file: &Path) -> Result<()> {
        let properties = read_properties(file)?;
        properties
            .values
            .iter()
            .for_each(|(key, value)| self.set(key, value, Origin::File(file.into())));
        if let Some(encoding) = properties.marked {
            let unread = if encoding == "UTF-8" {
                "a setting on its first line"
            } else {
                "every setting in it"
            };
            self.caveats.push(format!(
                "{} starts with a {encoding} byte-order mark, so Spark itself ignores {unread}. This preview does \
                 not; save the file as UTF-8 without the mark.",
                file.display()
            ));
        }
        if self.values.is_empty() && !properties.values.is_empty() {
            self.caveats.push(format!(
                "No key in {} starts with \"spark.\", so it sets nothing.",
                file.display()
            ));
        }
        Ok(())
    }

    /// Like Spark, passes over keys that are not its own.
    pub fn set(&mut self, key: &str, text: &str, origin: Origin) {
        if key.starts_with("spark.") {
            self.values.insert(
                key.into(),
                Value {
                    text: text.trim().into(),
                    origin,
                },
            );
        }
    }

    /// Takes `key=value`, as after `--conf`.
    pub fn assign(&mut self, assignment: &str, origin: Origin) -> Result<()> {
        let split = assignment
            .split_once('=')
            .filter(|(key, _)| key.trim().starts_with("spark."));
        let (key, text) = split.with_context(|| {
            format!(
                "{origin} {assignment:?} is not of the form spark.key=value, as in spark.history.fs.cleaner.maxAge=7d"
            )
        })?;
        self.set(key.trim(), text, origin);
        Ok(())
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The value, with `${spark.key}`, `${system:spark.key}` and `${env:NAME}` filled in where they are known.
    pub fn get(&self, key: &str) -> Option<Value> {
        let mut value = self.values.get(key)?.clone();
        let mut from = 0;
        for _ in 0..REFERENCES {
            let Some(start) = value.text[from..].find("${").map(|start| from + start) else {
                break;
            };
            let Some(end) = value.text[start..].find('}').map(|end| start + end) else {
                break;
            };
            match self.referred(&value.text[start + 2..end]) {
                Some(text) => value.text.replace_range(start..=end, &text),
                None => from = end,
            }
        }
        Some(value)
    }

    fn referred(&self, reference: &str) -> Option<String> {
        match reference.strip_prefix("env:") {
            Some(variable) => std::env::var(variable).ok(),
            None => Some(
                self.values
                    .get(reference.trim_start_matches("system:"))?
                    .text
                    .clone(),
            ),
        }
    }

    /// The History Server's directories, or else the one that applications write to.
    pub fn log_directories(&self) -> Vec<String> {
        let listed = ["spark.history.fs.logDirectory", "spark.eventLog.dir"]
            .into_iter()
            .find_map(|key| self.get(key));
        let directories = listed
            .iter()
            .flat_map(|listed| listed.text.split(','))
            .map(str::trim);
        directories
            .filter(|directory| !directory.is_empty())
            .map(Into::into)
            .collect()
    }
}

/// Spark's start scripts source `spark-env.sh`, which emberlog does not run.
fn unsourced_script() -> Option<String> {
    let script = conf_directory()?.join("spark-env.sh");
    let text = std::fs::read_to_string(&script).ok()?;
    text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(HISTORY_OPTIONS)).then(|| {
        format!(
            "{} sets {HISTORY_OPTIONS}, which is not set here. Export it to preview those options.",
            script.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_filled_in_and_circles_end() {
        let mut conf = Conf::default();
        for assignment in [
            "spark.a=${spark.b}/${spark.none}/${spark.b}",
            "spark.b=x",
            "spark.c=${spark.c}",
        ] {
            conf.assign(assignment, Origin::Default).unwrap();
        }
        assert_eq!(conf.get("spark.a").unwrap().text, "x/${spark.none}/x");
        assert_eq!(conf.get("spark.c").unwrap().text, "${spark.c}");
    }
}
