//! Settings from several places, each of which overrides those before it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use encoding_rs::UTF_8;

use super::jvm_options::system_properties;
use super::properties::{conf_directory, default_file, read_properties};

const HISTORY_OPTIONS: &str = "SPARK_HISTORY_OPTS";
/// How many `${key}` references are filled into one value, so that a circle of them ends.
const MAX_REFERENCES: usize = 64;

/// Where a value was set.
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
            Self::Typed(name) | Self::Inherited(name) => formatter.write_str(name),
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
    /// The settings in `file`, or else in the default properties file. The `-D` options of
    /// `SPARK_HISTORY_OPTS` override them.
    pub fn of_history_server(file: Option<&Path>) -> Result<Self> {
        let mut conf = Self::default();
        if let Some(file) = file.map(Path::to_owned).or_else(default_file) {
            conf.load(&file)?;
        }
        if let Some(options) = std::env::var_os(HISTORY_OPTIONS) {
            let properties = system_properties(&options.to_string_lossy())
                .with_context(|| format!("cannot read {HISTORY_OPTIONS}"))?;
            for (key, value) in properties {
                conf.set(&key, &value, Origin::HistoryOptions);
            }
        } else if let Some(script) = script_that_sets_options() {
            conf.caveats.push(format!(
                "{} sets {HISTORY_OPTIONS}, which is not set here. Export it to preview those \
                 options.",
                script.display()
            ));
        }
        Ok(conf)
    }

    fn load(&mut self, file: &Path) -> Result<()> {
        let properties = read_properties(file)?;
        for (key, value) in &properties.values {
            self.set(key, value, Origin::File(file.into()));
        }
        let file = file.display();
        if let Some(encoding) = properties.byte_order_mark {
            let unread = if encoding == UTF_8 {
                "a setting on its first line"
            } else {
                "every setting in it"
            };
            self.caveats.push(format!(
                "{file} starts with a {} byte-order mark, so Spark itself ignores {unread}. This \
                 preview does not; save the file as UTF-8 without the mark.",
                encoding.name()
            ));
        }
        if self.values.is_empty() && !properties.values.is_empty() {
            self.caveats.push(format!(
                "No key in {file} starts with \"spark.\", so it sets nothing."
            ));
        }
        Ok(())
    }

    /// Like Spark, passes over keys that are not its own.
    pub fn set(&mut self, key: &str, text: &str, origin: Origin) {
        if key.starts_with("spark.") {
            let text = text.trim().into();
            self.values.insert(key.into(), Value { text, origin });
        }
    }

    /// Takes `key=value`, as after `--conf`.
    pub fn assign(&mut self, assignment: &str, origin: Origin) -> Result<()> {
        if let Some((key, text)) = assignment.split_once('=')
            && key.trim().starts_with("spark.")
        {
            self.set(key.trim(), text, origin);
            return Ok(());
        }
        bail!(
            "{origin} {assignment:?} is not of the form spark.key=value, as in \
             spark.history.fs.cleaner.maxAge=7d"
        )
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The value, with `${spark.key}`, `${system:spark.key}` and `${env:NAME}` filled in where they
    /// are known.
    pub fn get(&self, key: &str) -> Option<Value> {
        let mut value = self.values.get(key)?.clone();
        let mut searched = 0;
        for _ in 0..MAX_REFERENCES {
            let Some(reference) = find_reference(&value.text, searched) else {
                break;
            };
            let name = &value.text[reference.start + "${".len()..reference.end - "}".len()];
            match self.look_up(name) {
                Some(text) => value.text.replace_range(reference, &text),
                None => searched = reference.end,
            }
        }
        Some(value)
    }

    /// The text that `${name}` stands for.
    fn look_up(&self, name: &str) -> Option<String> {
        if let Some(variable) = name.strip_prefix("env:") {
            return std::env::var(variable).ok();
        }
        let value = self.values.get(name.trim_start_matches("system:"))?;
        Some(value.text.clone())
    }

    /// The History Server's directories, or else the one that applications write to.
    pub fn log_directories(&self) -> Vec<String> {
        let list = self
            .get("spark.history.fs.logDirectory")
            .or_else(|| self.get("spark.eventLog.dir"));
        let Some(list) = list else {
            return Vec::new();
        };
        let directories = list.text.split(',').map(str::trim);
        directories
            .filter(|directory| !directory.is_empty())
            .map(String::from)
            .collect()
    }
}

/// The first `${...}` that begins at or after `from`.
fn find_reference(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find("${")?;
    let closing_brace = start + text[start..].find('}')?;
    Some(start..closing_brace + 1)
}

/// `spark-env.sh`, if it mentions the server's options. Spark's start scripts run it, but emberlog
/// does not.
fn script_that_sets_options() -> Option<PathBuf> {
    let script = conf_directory()?.join("spark-env.sh");
    let text = std::fs::read_to_string(&script).ok()?;
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let sets_options = |line: &str| !is_comment(line) && line.contains(HISTORY_OPTIONS);
    text.lines().any(sets_options).then_some(script)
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
