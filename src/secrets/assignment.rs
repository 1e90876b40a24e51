//! The ways in which text gives a value to a sensitive name.
//!
//! Most mentions of a password give it no value: `password#12` is a column, and "password
//! authentication failed" is a sentence. So each syntax has its own test of whether what follows
//! the name is its value.

use super::call;
use super::name::{self, Sensitivity};
use super::value::{self, Extent, QUOTES, Value, skip_spaces, strip_prefix_in_any_case};

/// Whether a name has a value is decided from this much of the text after it, which keeps the scan
/// linear. A value that fills half of it is hidden whatever it looks like.
const WINDOW: usize = 1024;

/// Words after which `token` is a parser's.
const PARSER_WORDS: &[&str] = &[
    "at",
    "current",
    "expected",
    "illegal",
    "json",
    "last",
    "mismatched",
    "near",
    "next",
    "unexpected",
    "unknown",
    "unrecognised",
    "unrecognized",
];

/// What follows the name of a column or a field in a schema.
const TYPE_NAMES: &[&str] = &[
    "array",
    "bigint",
    "binary",
    "boolean",
    "char",
    "date",
    "decimal",
    "double",
    "float",
    "int",
    "integer",
    "long",
    "map",
    "object",
    "option",
    "optional",
    "required",
    "smallint",
    "str",
    "string",
    "struct",
    "text",
    "timestamp",
    "tinyint",
    "varchar",
    "variant",
    "void",
];

/// A sensitive name, and the text around it.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub before: &'a str,
    pub name: &'a str,
    pub after: &'a str,
    pub sensitivity: Sensitivity,
}

impl<'a> Mention<'a> {
    /// The secret that the text gives the name, if it gives one.
    pub fn secret(self) -> Option<&'a str> {
        let window = Self {
            after: &self.after[..self.after.floor_char_boundary(WINDOW)],
            ..self
        };
        let value = window.own_or_paired_value()?;
        if value.after.is_empty() || value.text.len() > WINDOW / 2 {
            let whole = self.own_or_paired_value().unwrap_or(value).text;
            if whole.len() > WINDOW / 2 {
                return Some(whole);
            }
            return self.if_secret(whole);
        }
        self.if_secret(value.text)
    }

    fn own_or_paired_value(self) -> Option<Value<'a>> {
        let paired = self.with_value_field().and_then(Self::value);
        paired.or_else(|| self.value())
    }

    fn if_secret(self, value: &'a str) -> Option<&'a str> {
        if value::is_inert(value) || name::is_working_directory(self.name, value) {
            return None;
        }
        let is_secret = match self.sensitivity {
            Sensitivity::Certain => true,
            _ if self.is_partition() || self.is_compared() => value::looks_generated(value),
            Sensitivity::Possible if !self.is_setting() => value::looks_generated(value),
            _ => value.parse::<i16>().is_err(),
        };
        is_secret.then_some(value)
    }

    fn value(self) -> Option<Value<'a>> {
        if let Some(after) = after_column_id(self.after) {
            return self.compared_with_column(after);
        }
        let after = after_closing_quote(self.after).unwrap_or(self.after);
        let rest = skip_spaces(after);
        let after_any = |marks: &[&str]| {
            let mut matches = marks.iter().map(|mark| rest.strip_prefix(mark));
            matches.find_map(|after| after)
        };
        if let Some(rest) = after_any(&["->", "=>"]) {
            Some(Value::read(rest, Extent::Item))
        } else if let Some(value) = after_any(&["==", ":=", "=", "%3D", "%3d"]) {
            self.after_equals(value, rest.len() < after.len())
        } else if let Some(rest) = rest.strip_prefix(':') {
            self.after_colon(rest)
        } else if let Some(rest) = rest.strip_prefix(',') {
            self.after_comma(rest)
        } else if let Some(rest) = after.strip_prefix('>') {
            self.in_element(rest)
        } else if rest.len() < after.len() {
            self.after_space(rest)
        } else {
            None
        }
    }

    /// The mention moved on to the `value` of `name=DB_PASSWORD, value=…`, which is how Kubernetes
    /// and Hadoop's XML list settings.
    fn with_value_field(self) -> Option<Self> {
        const LONGEST_GAP: usize = 64;
        let rest = self.after.strip_prefix("</name>").unwrap_or(self.after);
        let gap = &rest[..rest.floor_char_boundary(LONGEST_GAP)];
        let (gap, field) = rest.split_at(gap.find(char::is_alphanumeric)?);
        Some(Self {
            before: gap,
            after: strip_prefix_in_any_case(field, "value")?,
            ..self
        })
    }

    /// `password=…`
    fn after_equals(self, rest: &'a str, is_spaced: bool) -> Option<Value<'a>> {
        if self.is_in_set_statement() {
            return Some(Value::read(rest, Extent::Line));
        }
        // ODBC puts a value that holds `;` in braces.
        if let Some(braced) = rest.strip_prefix('{') {
            let (text, after) = braced.split_at(braced.find(['}', '\n']).unwrap_or(braced.len()));
            return Some(Value {
                text,
                is_quoted: true,
                after,
            });
        }
        if let Some(tuple) = skip_spaces(rest).strip_prefix('(')
            && let Some(text) = call::user_and_password(tuple)
        {
            return Some(Value {
                text,
                is_quoted: true,
                after: ")",
            });
        }
        if !is_spaced && rest.starts_with(' ') && !skip_spaces(rest).starts_with(QUOTES) {
            return None;
        }
        let value = Value::read(rest, self.extent());
        let is_code = is_lookup(value.text) || (is_spaced && is_expression(value.text));
        (value.is_quoted || !is_code).then_some(value)
    }

    /// `(password#12 = …)` in a plan, where a literal has no quotes.
    fn compared_with_column(self, after: &'a str) -> Option<Value<'a>> {
        let value = Value::read(after.strip_prefix(" = ")?, Extent::Item);
        let is_column = value.text.split('#').skip(1).any(starts_with_digit);
        let is_secret =
            self.sensitivity == Sensitivity::Certain || value::looks_generated(value.text);
        (is_secret && !is_column).then_some(value)
    }

    /// `"password": "…"`, or `password: …` in YAML, a header or a message.
    fn after_colon(self, rest: &'a str) -> Option<Value<'a>> {
        let value = Value::read(rest, self.extent());
        if value::looks_generated(value.text) && rest.starts_with(' ') {
            return Some(value);
        }
        if self.is_parser_token() {
            return None;
        }
        if value.is_quoted {
            return Some(value);
        }
        // `Secret.java:12`, `secrets.example.com:443`, or a part of an ARN.
        let is_address = !rest.starts_with(' ')
            && (self.before.ends_with(':') || (self.name.contains('.') && starts_with_digit(rest)));
        let is_nested = skip_spaces(rest).starts_with(['{', '[', '(', '<', '/', ':']);
        let is_file = self.before.ends_with('/');
        if is_address || is_file || is_nested {
            return None;
        }
        let word = Value::read(rest, Extent::Word);
        if is_type_or_error(word.text) {
            // `password: String = "…"`
            let initial = Value::read(word.after.strip_prefix(" = ")?, Extent::Word);
            return initial.is_quoted.then_some(initial);
        }
        // In YAML a `|` says that the value follows on the next line.
        if let Some(block) = skip_spaces(rest).strip_prefix("|\n") {
            return Some(Value::read(block, Extent::Line));
        }
        if self.sensitivity == Sensitivity::Certain && self.begins_line() {
            return Some(Value::read(rest, Extent::Line));
        }
        let is_followed_by_words = word.after.starts_with(' ');
        let is_weak_in_sentence = self.sensitivity < Sensitivity::Certain && !self.begins_line();
        let may_be_prose = is_followed_by_words || is_weak_in_sentence;
        let is_prose = may_be_prose && value::is_plain_word(word.text);
        (!is_prose).then_some(value)
    }

    /// A pair or a call, as in `(k,Some(…))`, `.option("k", "…")` and `['--password', '…']`. A list
    /// of columns looks much the same, so it takes more than the comma.
    fn after_comma(self, rest: &'a str) -> Option<Value<'a>> {
        if let Some(rest) = rest.strip_prefix("Some(") {
            return Some(Value::read(rest, Extent::Item));
        }
        if self.is_flag() {
            return self.after_flag(rest);
        }
        let before_pair = self.before_quote().strip_suffix('(')?;
        let callee = last_word(before_pair).to_ascii_lowercase();
        let value = Value::read(rest, Extent::Item);
        let is_closed = value.after.starts_with(')') || value.after.is_empty();
        let is_pair = is_closed && !rest.trim_start().starts_with('`');
        let is_setter = [
            "set", "put", "add", "option", "conf", "header", "equal", "get", "text",
        ]
        .iter()
        .any(|verb| callee.contains(verb));
        // Scala prints a pair without a space.
        let is_among_pairs = before_pair.ends_with('(') || before_pair.trim_end().ends_with("),");
        let is_printed_setting =
            (self.name.contains('.') || is_among_pairs) && !rest.starts_with(' ');
        let is_tuple = callee.is_empty() && (value.is_quoted || is_printed_setting);
        (is_pair && (is_setter || is_tuple)).then_some(value)
    }

    /// `<password>…</password>`
    fn in_element(self, rest: &'a str) -> Option<Value<'a>> {
        if !self.before.ends_with('<') {
            return None;
        }
        let (text, after) = rest.split_at(rest.find('<')?);
        after.starts_with("</").then_some(Value {
            text,
            is_quoted: true,
            after,
        })
    }

    /// `OPTIONS (password '…')`, `--password …`, or "the password is …".
    fn after_space(self, rest: &'a str) -> Option<Value<'a>> {
        if self.is_flag() {
            return self.after_flag(rest);
        }
        if let Some(rest) = rest.strip_prefix("is:").or(rest.strip_prefix("provided:")) {
            return self.after_colon(rest);
        }
        let links = ["is ", "by "]
            .iter()
            .find_map(|link| strip_prefix_in_any_case(rest, link));
        let rest = links.unwrap_or(rest);
        let value = Value::read(rest, Extent::Word);
        if self.sensitivity == Sensitivity::Certain && self.is_key_of_plain_pair() {
            return Some(value);
        }
        if value.is_quoted {
            let is_missing = [" not found", " does not exist"]
                .iter()
                .any(|words| value.after.starts_with(words));
            let is_harmless = is_missing || self.is_parser_token() || rest.starts_with('`');
            return (!is_harmless).then_some(value);
        }
        const SHORTEST_PASSWORD: usize = 6;
        let is_password = self.sensitivity == Sensitivity::Certain
            && value.text.len() >= SHORTEST_PASSWORD
            && value::has_letter_and_digit(value.text)
            && !value.text.contains(['(', '#', '/', '=']);
        let is_generated = value::looks_generated(value.text);
        (is_password || is_generated).then_some(value)
    }

    fn after_flag(self, rest: &'a str) -> Option<Value<'a>> {
        const PROSE: &[&str] = &["and", "argument", "is", "must", "option", "or", "was"];
        let value = Value::read(rest, Extent::Word);
        let is_something_else = value.text.starts_with("--") || PROSE.contains(&value.text);
        (!is_something_else).then_some(value)
    }

    /// A value in a list, such as a connection string, may hold spaces.
    fn extent(self) -> Extent {
        let before = self.before_quote().trim_end_matches(' ');
        if before.ends_with([';', ',', '(', '[', '{']) {
            Extent::Item
        } else {
            Extent::Word
        }
    }

    fn before_quote(self) -> &'a str {
        let before = self.before.strip_suffix(QUOTES);
        before.map_or(self.before, |before| before.trim_end_matches('\\'))
    }

    fn begins_line(self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// `…/token=ETH/date=…` is a folder of a partitioned table.
    fn is_partition(self) -> bool {
        self.before.ends_with('/') && self.after.starts_with('=')
    }

    fn is_compared(self) -> bool {
        self.before.ends_with("EqualTo(") || skip_spaces(self.after).starts_with("==")
    }

    /// As in `.netrc`'s `login etl password …`, and in `aws configure set KEY …`.
    fn is_key_of_plain_pair(self) -> bool {
        const LONGEST_USER: usize = 64;
        let start = self
            .before
            .ceil_char_boundary(self.before.len().saturating_sub(LONGEST_USER));
        let words: Vec<_> = self.before[start..].split_whitespace().collect();
        match words[..] {
            [.., "configure", "set"] => true,
            [.., "login", _] => words.contains(&"machine") && self.name == "password",
            _ => false,
        }
    }

    fn is_flag(self) -> bool {
        self.name.starts_with('-')
    }

    fn is_parser_token(self) -> bool {
        let previous = self.before.strip_suffix(' ').map_or("", last_word);
        self.name.eq_ignore_ascii_case("token")
            && PARSER_WORDS.contains(&previous.to_ascii_lowercase().as_str())
    }

    /// Whether it is the key of Spark SQL's `SET`, and not a column of an `UPDATE`.
    fn is_in_set_statement(self) -> bool {
        let before = self.before_quote().trim_end();
        let keyword = last_word(before);
        let earlier = before[..before.len() - keyword.len()].trim_end_matches([' ', '\t']);
        let is_first = earlier.is_empty() || earlier.ends_with([';', '"', '\'', '(', ':', '/']);
        let is_key = self.name.contains('.') && !earlier.ends_with(char::is_alphanumeric);
        keyword.eq_ignore_ascii_case("set") && (is_first || is_key)
    }

    /// Whether the text around it shows that it names a setting, and not a column.
    fn is_setting(self) -> bool {
        let is_option = self.before.ends_with("--conf ") || self.before.ends_with("export ");
        let is_printed = self.after.starts_with(",Some(") || self.after.starts_with(" -> ");
        self.is_flag() || is_option || is_printed || self.is_in_set_statement()
    }
}

/// The text after the `#12L` by which a plan tells columns apart.
fn after_column_id(after: &str) -> Option<&str> {
    let id = after.strip_prefix('#').filter(|id| starts_with_digit(id))?;
    let rest = id.trim_start_matches(|c: char| c.is_ascii_digit());
    Some(rest.strip_prefix('L').unwrap_or(rest))
}

/// The text after the quote that closes a name, and after the bracket of `conf["name"]`.
fn after_closing_quote(after: &str) -> Option<&str> {
    let rest = after.trim_start_matches('\\').strip_prefix(QUOTES)?;
    Some(rest.strip_prefix(']').unwrap_or(rest))
}

pub fn last_word(text: &str) -> &str {
    let before = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    &text[before.len()..]
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether it is code that fetches the secret, such as `os.environ["X"]` or `secrets.get(…)`.
fn is_lookup(value: &str) -> bool {
    let Some((path, _)) = value.split_once(['(', '[']) else {
        return false;
    };
    let is_path = path
        .chars()
        .all(|c| c.is_ascii_alphabetic() || matches!(c, '.' | '_'));
    is_path && (path.contains('.') || name::sensitivity(path).is_some())
}

/// Whether the right side of `password = …` is a column, a call or a parameter.
fn is_expression(value: &str) -> bool {
    let is_identifier = |text: &str| {
        !starts_with_digit(text) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_call = value
        .split_once('(')
        .is_some_and(|(function, _)| is_identifier(function));
    let is_column = value
        .rsplit_once('.')
        .is_some_and(|(_, column)| is_identifier(column) && name::sensitivity(column).is_some());
    let is_parameter = value.strip_prefix(':').is_some_and(is_identifier);
    is_call || is_column || is_parameter
}

/// Whether what follows `password:` is a type in a schema, or the class of an error.
fn is_type_or_error(value: &str) -> bool {
    let word = value.split(['(', '<', '>', '[', ',', ' ']).next();
    let word = word.unwrap_or(value).trim_end_matches(':');
    let is_type = TYPE_NAMES
        .iter()
        .any(|name| word.eq_ignore_ascii_case(name));
    is_type || word.ends_with("Exception") || word.ends_with("Error")
}
