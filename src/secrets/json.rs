//! Masks the strings of a line of JSON one by one, each by the rule that its position calls for.

use std::borrow::Cow;

use super::name::Sensitivity;
use super::{MASK, Rules, scan};
use crate::text::json_string_end;

/// A quick test that nearly all task events fail.
pub fn may_hold_secret(line: &str) -> bool {
    // An escape can spell a clue in another way.
    scan::has_clue(line) || line.contains("\\u") || line.contains("\\/")
}

pub fn mask<'a>(rules: &Rules, line: &'a str) -> Cow<'a, str> {
    let masked = mask_strings(rules, line);
    // In a line that is no JSON object, such as a stray line of output, quotes mean something else.
    let is_object = line
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with("{\"");
    if is_object && is_whole_or_cut(line) {
        return masked;
    }
    rules.text(&masked).into_owned().into()
}

fn is_whole_or_cut(line: &str) -> bool {
    let json = line.trim_start_matches('\u{feff}');
    match serde_json::from_str::<serde::de::IgnoredAny>(json) {
        Ok(_) => true,
        Err(error) => error.is_eof(),
    }
}

fn mask_strings<'a>(rules: &Rules, line: &'a str) -> Cow<'a, str> {
    let mut position = Position::default();
    let mut masked = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(distance) = line[at..].find('"') {
        let start = at + distance;
        let end = line.ceil_char_boundary(json_string_end(line.as_bytes(), start));
        let string = JsonString::read(&line[start..end]);
        position.pass(line[at..start].trim());
        let is_key = line[end..].trim_start().starts_with(':');
        let shown = position.mask(rules, &string.text, is_key);
        if shown != string.text {
            masked.push_str(&line[copied..start]);
            masked.push_str(&string.replaced_by(&shown));
            copied = end;
        }
        position.remember(string.text, is_key);
        at = end;
    }
    if copied == 0 {
        return line.into();
    }
    masked.push_str(&line[copied..]);
    masked.into()
}

struct JsonString<'a> {
    /// With its escapes decoded.
    text: Cow<'a, str>,
    is_closed: bool,
}

impl<'a> JsonString<'a> {
    /// `json` begins with the opening quote.
    fn read(json: &'a str) -> Self {
        let inside = &json[1..];
        let closed = inside.strip_suffix('"');
        let inside = closed.unwrap_or(inside);
        Self {
            text: unescaped(inside),
            is_closed: closed.is_some(),
        }
    }

    fn replaced_by(&self, text: &str) -> String {
        let mut json = serde_json::Value::from(text).to_string();
        if !self.is_closed {
            json.pop();
        }
        json
    }
}

/// Decodes what it can. serde_json refuses a whole string for one escape that is cut or unpaired.
fn unescaped(escaped: &str) -> Cow<'_, str> {
    if !escaped.contains('\\') {
        return escaped.into();
    }
    if let Ok(text) = serde_json::from_str::<String>(&format!("\"{escaped}\"")) {
        return text.into();
    }
    let text = escaped.replace("\\n", "\n").replace("\\t", "\t");
    text.replace("\\/", "/").replace("\\\"", "\"").into()
}

/// What is known of the next string from those before it.
#[derive(Default)]
struct Position<'a> {
    /// The key of the object that was opened last, until it is closed.
    section: Cow<'a, str>,
    /// The key whose value comes next.
    key: Option<Cow<'a, str>>,
    /// The object's `name`, which says what its `value` is, as in an accumulator.
    label: Option<Cow<'a, str>>,
    /// The item before this one in an array.
    previous_item: Option<Cow<'a, str>>,
}

impl<'a> Position<'a> {
    /// Takes in the JSON between the last string and the next.
    fn pass(&mut self, between: &str) {
        if between.contains(['{', '}']) {
            let opened = self.key.take().filter(|_| between.ends_with('{'));
            self.section = opened.unwrap_or_default();
            self.label = None;
        }
        if between != ":" {
            self.key = None;
        }
        if between != "," {
            self.previous_item = None;
        }
    }

    fn remember(&mut self, text: Cow<'a, str>, is_key: bool) {
        if is_key {
            self.key = Some(text);
            return;
        }
        match self.key.take() {
            Some(key) if is_any_of(&key, &["name", "key"]) => self.label = Some(text),
            Some(_) => {}
            None => self.previous_item = Some(text),
        }
    }

    fn mask<'t>(&self, rules: &Rules, text: &'t str, is_key: bool) -> Cow<'t, str> {
        if is_key {
            return rules.text(text);
        }
        let Some(key) = &self.key else {
            let follows_secret_name = self.previous_item.as_ref().is_some_and(|item| {
                let is_flag_or_setting = item.starts_with('-') || item.contains('.');
                let is_name = is_flag_or_setting && !item.contains([' ', '=', '/']);
                is_name && scan::sensitivity(item, None) >= Some(Sensitivity::Likely)
            });
            return if follows_secret_name {
                MASK.into()
            } else {
                rules.text(text)
            };
        };
        let is_in_settings =
            self.section.ends_with("Properties") || self.section == "modifiedConfigs";
        match &self.label {
            _ if self.section == "Classpath Entries" => rules.text(text),
            _ if is_in_settings || key.contains('.') => rules.setting(key, text),
            Some(label) if is_any_of(key, &["value", "update"]) => rules.named(label, text),
            _ => rules.named(key, text),
        }
    }
}

fn is_any_of(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| key.eq_ignore_ascii_case(name))
}
