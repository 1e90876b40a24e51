//! `spark.redaction.regex`: its default, and the value that a log gives it.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

/// Whether the text matches `(?i)secret|password|token|access[.]?key|credential`.
pub fn matches_default(text: &str) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = [
            "secret",
            "password",
            "token",
            "accesskey",
            "access.key",
            "credential",
        ];
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(words)
            .expect("six words fit an automaton")
    });
    WORDS.is_match(text)
}

/// The Java regular expression that an application has set.
#[derive(Serialize, Deserialize)]
pub struct LogPattern {
    source: String,
    /// `None` inside if only Java can read the expression.
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl LogPattern {
    pub fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            compiled: OnceLock::new(),
        }
    }

    fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| Regex::new(&escape_quoted_parts(&self.source)).ok())
            .as_ref()
    }

    /// Whether Spark would redact the setting. Where that cannot be worked out, every value is
    /// hidden but flags and amounts such as `8g`.
    pub fn hides(&self, key: &str, value: &str) -> bool {
        let matched = self.regex().and_then(|regex| {
            let matches_key = regex.is_match(key).ok()?;
            Some(matches_key || regex.is_match(value).ok()?)
        });
        matched.unwrap_or_else(|| !is_flag_or_amount(value))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.regex()
            .is_some_and(|regex| regex.is_match(name).unwrap_or(true))
    }

    /// Where each match in the text begins.
    pub fn starts(&self, text: &str) -> Vec<usize> {
        let Some(regex) = self.regex() else {
            return Vec::new();
        };
        regex
            .find_iter(text)
            .map_while(Result::ok)
            .map(|found| found.start())
            .collect()
    }
}

fn is_flag_or_amount(value: &str) -> bool {
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &value[number.len()..];
    matches!(value, "true" | "false") || (unit.len() <= 3 && number.parse::<f64>().is_ok())
}

/// Replaces Java's `\Q…\E`, which `Pattern.quote` writes, by escapes.
fn escape_quoted_parts(java: &str) -> String {
    let mut regex = String::new();
    let mut rest = java;
    while let Some((before, after)) = rest.split_once(r"\Q") {
        let (quoted, after) = after.split_once(r"\E").unwrap_or((after, ""));
        regex.push_str(before);
        regex.push_str(&fancy_regex::escape(quoted));
        rest = after;
    }
    regex + rest
}
