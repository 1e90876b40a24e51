//! Finds where a value ends in running text, and judges what it looks like.

use super::name::is_name_char;

pub const QUOTES: [char; 3] = ['"', '\'', '`'];

/// How far to look for the end of a value that may hold spaces.
const LONGEST_PHRASE: usize = 256;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// Without its quotes.
    pub text: &'a str,
    pub is_quoted: bool,
    /// The text after it and its closing quote.
    pub after: &'a str,
}

/// What may end a value that has no quotes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// A space, or the next item of a list.
    Word,
    /// The next item of a list or its end, as in `a=b c;d=e`. Without one in sight, a space.
    Item,
    /// The comma or parenthesis that ends an argument of a call.
    Argument,
    /// The end of the line, or of a SQL statement.
    Line,
}

impl<'a> Value<'a> {
    /// The value at the start of the text.
    pub fn read(text: &'a str, extent: Extent) -> Self {
        let text = skip_spaces(text);
        if let Some(quoted) = Self::quoted(text) {
            return quoted;
        }
        let text = without_scheme(text);
        let length = match extent {
            Extent::Word => word_length(text),
            Extent::Item => item_length(text).unwrap_or_else(|| word_length(text)),
            Extent::Argument => argument_length(text),
            Extent::Line => line_length(text),
        };
        let (text, after) = text.split_at(length);
        Self {
            text,
            is_quoted: false,
            after,
        }
    }

    /// The quotes may be escaped, as in JSON inside JSON. A quote that is never closed, as in a
    /// text that Spark has shortened, runs to the end of the line.
    fn quoted(text: &'a str) -> Option<Self> {
        // Python marks bytes and raw strings with a letter.
        let text = text.strip_prefix(['b', 'r', 'u']).unwrap_or(text);
        let inside = text.trim_start_matches('\\').strip_prefix(QUOTES)?;
        let quote = &text[..text.len() - inside.len()];
        let (text, after) = match closing_quote(inside, quote) {
            Some(end) => (&inside[..end], &inside[end + quote.len()..]),
            None => inside.split_at(inside.find('\n').unwrap_or(inside.len())),
        };
        Some(Self {
            text,
            is_quoted: true,
            after,
        })
    }
}

/// Passes over quotes that are escaped by a backslash, or by doubling as in SQL.
fn closing_quote(inside: &str, quote: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + inside[from..].find(quote)?;
        let backslashes = inside[..at].bytes().rev().take_while(|byte| *byte == b'\\');
        from = at + quote.len();
        if backslashes.count() % 2 == 1 {
            continue;
        }
        if !inside[from..].starts_with(quote) {
            return Some(at);
        }
        from += quote.len();
    }
}

pub fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// The text after the `Bearer` or the like with which an HTTP credential begins.
fn without_scheme(text: &str) -> &str {
    const SCHEMES: &[&str] = &[
        "apikey ",
        "aws ",
        "basic ",
        "bearer ",
        "negotiate ",
        "sharedkey ",
        "token ",
    ];
    SCHEMES
        .iter()
        .filter_map(|scheme| strip_prefix_in_any_case(text, scheme))
        .find(|rest| !is_plain_word(&rest[..word_length(rest)]))
        .unwrap_or(text)
}

pub fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Whether the text begins with `name=`, `name:` or `name ->`.
fn begins_item(text: &str) -> bool {
    const LONGEST_NAME: usize = 128;
    let text = &text[..text.floor_char_boundary(LONGEST_NAME)];
    let rest = text.trim_start_matches(is_name_char);
    rest.len() < text.len() && (rest.starts_with(['=', ':']) || rest.starts_with(" ->"))
}

/// The length of the value's first word. A password may hold any mark, so a mark ends the word
/// only where the text around it shows that it belongs to something else.
pub fn word_length(text: &str) -> usize {
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let goes_on = rest.starts_with(char::is_alphanumeric);
        let is_end = match c {
            '(' | '[' | '{' => {
                depth += 1;
                false
            }
            ')' | ']' | '}' if depth > 0 => {
                depth -= 1;
                false
            }
            ')' | ']' | '}' | '<' | '>' | '"' | '\'' | '`' => !goes_on,
            '&' | ';' | ',' => {
                let next = rest.chars().next();
                next.is_none_or(|next| next.is_whitespace() || "\"')]}".contains(next))
                    || begins_item(rest)
            }
            '\\' => rest.starts_with(QUOTES),
            _ => c.is_whitespace(),
        };
        if is_end {
            return at;
        }
    }
    text.len()
}

/// The length of a value of several words, if a list visibly goes on or ends after it.
fn item_length(text: &str) -> Option<usize> {
    let mut end = word_length(text);
    let limit = end + LONGEST_PHRASE;
    while end < limit {
        let Some(next) = text[end..].strip_prefix(' ') else {
            let rest = &text[end..];
            let is_listed = match rest.strip_prefix([';', ',']) {
                Some(item) => begins_item(skip_spaces(item)) || rest.starts_with(';'),
                None => rest.starts_with([')', ']', '}']),
            };
            return is_listed.then_some(end);
        };
        if begins_item(next) {
            return None;
        }
        let window = &next[..next.floor_char_boundary(LONGEST_PHRASE)];
        end += 1 + word_length(window);
    }
    None
}

fn argument_length(text: &str) -> usize {
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        match c {
            ',' | ')' if depth == 0 => return at,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

fn line_length(text: &str) -> usize {
    let is_end = |(at, c): &(usize, char)| match c {
        '\n' | '\r' => true,
        ';' => text[at + 1..]
            .chars()
            .next()
            .is_none_or(char::is_whitespace),
        _ => false,
    };
    let end = text.char_indices().find(is_end);
    end.map_or(text.len(), |(at, _)| at)
}

/// Whether it stands for no value, a switch or a way of logging in, and so gives nothing away.
pub fn is_inert(value: &str) -> bool {
    const WORDS: &[&str] = &[
        "", "?", "basic", "false", "kerberos", "ldap", "none", "no", "nosasl", "null", "oauth",
        "simple", "true", "yes",
    ];
    WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether it could be a word of a sentence: `failed`, `Failed` or `FAILED`.
pub fn is_plain_word(value: &str) -> bool {
    let word = value.trim_end_matches(['.', ':', '!', '?']);
    let rest = word.strip_prefix(char::is_uppercase).unwrap_or(word);
    rest.chars()
        .all(|c| c.is_lowercase() || matches!(c, '\'' | '_'))
        || word.chars().all(|c| c.is_uppercase() || c == '_')
}

pub fn has_letter_and_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Whether it looks like something that a machine generated as a credential.
pub fn looks_generated(value: &str) -> bool {
    const SHORTEST: usize = 16;
    let is_of_token = |c: char| c.is_ascii_alphanumeric() || "+/=_-%~".contains(c);
    let is_path = value
        .split_once('/')
        .is_some_and(|(first, _)| is_plain_word(first) || !first.contains(char::is_alphabetic));
    !is_path
        && value.len() >= SHORTEST
        && value.chars().all(is_of_token)
        && has_letter_and_digit(value)
}
