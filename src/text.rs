//! Makes text from logs safe to print, and fits it to a width.

use std::borrow::Cow;
use std::cmp::Ordering;

use unicode_width::UnicodeWidthChar;

/// Whether a terminal would act on the character, or reorder its neighbours, instead of showing it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, newline: &'static str, tab: &'static str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '\n' => safe.push_str(newline),
            '\r' if text[at..].starts_with("\r\n") => {}
            '\t' => safe.push_str(tab),
            c if is_unsafe(c) && u32::from(c) < 0x100 => {
                safe.push_str(&format!("\\x{:02x}", u32::from(c)))
            }
            c if is_unsafe(c) => safe.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => safe.push(c),
        }
    }
    safe
}

/// The text on one line, with control characters spelled out.
pub fn line(text: &str) -> Cow<'_, str> {
    if text.contains(is_unsafe) {
        escape(text, " ", " ").into()
    } else {
        text.into()
    }
}

/// The text with its line breaks kept, tabs as spaces, and other control characters spelled out.
pub fn block(text: &str) -> Cow<'_, str> {
    if text.contains(|c| c != '\n' && is_unsafe(c)) {
        escape(text, "\n", "    ").into()
    } else {
        text.into()
    }
}

/// The text as a CSV cell that no spreadsheet evaluates.
pub fn spreadsheet_cell(text: &str) -> Cow<'_, str> {
    let safe = block(text);
    if safe.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{safe}").into()
    } else {
        safe
    }
}

/// A message as a sentence: with a capital, unless it begins with a name such as a file's.
pub fn sentence(message: &str) -> String {
    let is_word = message
        .split(' ')
        .next()
        .is_some_and(|first| first.bytes().all(|byte| byte.is_ascii_lowercase()));
    let (first, rest) = message.split_at(if is_word && !message.starts_with("eventlog") {
        message.ceil_char_boundary(1)
    } else {
        0
    });
    first.to_uppercase() + rest
}

/// Terminal columns that the text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        unicode_width::UnicodeWidthStr::width(text)
    }
}

/// The length in bytes of the longest prefix that fits in `columns`.
fn fitting_prefix(text: &str, columns: usize) -> usize {
    let mut used = 0;
    for (at, c) in text.char_indices() {
        // The emoji selector widens the character before it.
        used += if c == '\u{fe0f}' {
            1
        } else {
            c.width().unwrap_or(0)
        };
        if used > columns {
            return at;
        }
    }
    text.len()
}

/// The text on one safe line of at most `columns`, ending in `…` where it was cut.
pub fn fit(text: &str, columns: usize) -> Cow<'_, str> {
    // Only the start of a megabyte of text is worth looking at.
    let start = &text[..text.floor_char_boundary(columns.saturating_mul(8).saturating_add(8))];
    let safe = line(start);
    if start.len() == text.len() && fitting_prefix(&safe, columns) == safe.len() {
        return safe;
    }
    match columns {
        0 => "".into(),
        _ => format!("{}…", &safe[..fitting_prefix(&safe, columns - 1)]).into(),
    }
}

/// Like [`fit`], but cut in the middle, for ids and paths whose ends tell them apart.
pub fn fit_ends(text: &str, columns: usize) -> Cow<'_, str> {
    let fitted = fit(text, columns);
    if !fitted.ends_with('…') || columns < 8 {
        return fitted;
    }
    let start = fit(text, columns / 3 + 1);
    let end = line(&text[text.floor_char_boundary(text.len().saturating_sub(4 * columns))..]);
    let from = end
        .char_indices()
        .map(|(at, _)| at)
        .find(|at| width(&end[*at..]) + width(&start) <= columns);
    format!("{start}{}", &end[from.unwrap_or(end.len())..]).into()
}

/// Splits one safe line into rows of at most `columns`, after a space where there is one late enough.
pub fn wrap(mut line: &str, columns: usize) -> Vec<&str> {
    let mut rows = Vec::new();
    loop {
        let hard = fitting_prefix(line, columns).max(line.ceil_char_boundary(1));
        if hard >= line.len() {
            rows.push(line);
            return rows;
        }
        let end = line[..hard]
            .rfind(' ')
            .filter(|space| *space > hard / 2)
            .map_or(hard, |space| space + 1);
        rows.push(&line[..end]);
        line = &line[end..];
    }
}

/// Ignores case, and compares runs of digits as numbers, so that executor 2 comes before executor
/// 10.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    natural_parts(a)
        .cmp(natural_parts(b))
        .then_with(|| a.cmp(b))
}

/// A character, or a whole number. Numbers sort where their digits would: the shorter first, and
/// then digit by digit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NaturalPart<'a> {
    byte: u8,
    length: usize,
    digits: &'a [u8],
}

fn natural_parts(text: &str) -> impl Iterator<Item = NaturalPart<'_>> {
    let are_digits = |a: &u8, b: &u8| a.is_ascii_digit() && b.is_ascii_digit();
    text.as_bytes().chunk_by(are_digits).map(|part| {
        let (byte, digits) = if part[0].is_ascii_digit() {
            let zeros = part.iter().take_while(|digit| **digit == b'0').count();
            (b'0', &part[zeros..])
        } else {
            (part[0].to_ascii_lowercase(), &[][..])
        };
        NaturalPart {
            byte,
            length: digits.len(),
            digits,
        }
    })
}

/// The offset after the JSON string whose opening quote is at `start`, or the end if it is not closed.
pub fn json_string_end(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(next) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += next + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

/// JSON with each member on its own indented line. It only looks at tokens, so any depth and any damage will do.
pub fn indent_json(json: &str) -> String {
    const DEEPEST_INDENT: usize = 40;
    let (mut pretty, mut depth, mut rest) = (String::new(), 0usize, json.trim());
    while let Some(first) = rest.bytes().next() {
        let is_empty_pair = rest.starts_with("{}") || rest.starts_with("[]");
        let length = if first == b'"' {
            json_string_end(rest.as_bytes(), 0)
        } else {
            1 + usize::from(is_empty_pair)
        };
        let (token, after) = rest.split_at(rest.ceil_char_boundary(length));
        let new_line = |depth: usize| format!("\n{:1$}", "", 2 * depth.min(DEEPEST_INDENT));
        match token {
            "{" | "[" | "," => {
                depth += usize::from(token != ",");
                pretty.extend([token, &new_line(depth)]);
            }
            "}" | "]" => {
                depth = depth.saturating_sub(1);
                pretty.extend([&new_line(depth), token]);
            }
            ":" => pretty.push_str(": "),
            _ => pretty.push_str(token),
        }
        rest = if matches!(token, "{" | "[" | "," | ":") {
            after.trim_start()
        } else {
            after
        };
    }
    pretty
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_are_spelled_out() {
        assert_eq!(
            line("a\x1b[2J\u{9b}b\u{202e}\r\nc\td"),
            "a\\x1b[2J\\x9bb\\u202e c d"
        );
        assert_eq!(block("a\r\n\tb\x07"), "a\n    b\\x07");
    }

    #[test]
    fn json_is_indented_outside_its_strings() {
        assert_eq!(
            indent_json(r#"{"a":[1, {}],"b{":"\",é"}"#),
            "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b{\": \"\\\",é\"\n}"
        );
    }

    #[test]
    fn formulas_stay_text() {
        assert_eq!(spreadsheet_cell("=1+1"), "'=1+1");
        assert_eq!(spreadsheet_cell("\t@SUM(A1)"), "'    @SUM(A1)");
        assert_eq!(spreadsheet_cell("a=b"), "a=b");
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(fit("日本語", 6), "日本語");
        assert_eq!(fit("日本語", 5), "日本…");
        assert_eq!(fit("abc", 0), "");
        assert_eq!(wrap("日本語", 1), ["日", "本", "語"]);
        assert_eq!(wrap("one two three", 9), ["one two ", "three"]);
    }
}
