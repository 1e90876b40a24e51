//! Works on the text of JSON without parsing it, so any depth and any damage will do.

/// Deeper levels are indented no further, so that the result grows no faster than the input.
const MAX_INDENT_LEVELS: usize = 40;

/// The offset after the string whose opening quote is at `start`, or the end if it is not closed.
pub fn json_string_end(json: &[u8], start: usize) -> usize {
    let mut offset = start + 1;
    while let Some(rest) = json.get(offset..)
        && let Some(found) = memchr::memchr2(b'"', b'\\', rest)
    {
        offset += found + 1;
        if rest[found] == b'"' {
            return offset;
        }
        // Passes over the character that the backslash escapes.
        offset += 1;
    }
    json.len()
}

/// JSON with each member on its own indented line.
pub fn indent_json(json: &str) -> String {
    let mut indented = String::new();
    let mut depth = 0;
    let mut rest = json.trim();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        rest = after;
        match token {
            "{" | "[" => {
                depth += 1;
                indented.push_str(token);
                start_line(&mut indented, depth);
            }
            "}" | "]" => {
                depth = depth.saturating_sub(1);
                start_line(&mut indented, depth);
                indented.push_str(token);
            }
            "," => {
                indented.push_str(token);
                start_line(&mut indented, depth);
            }
            ":" => indented.push_str(": "),
            _ => indented.push_str(token),
        }
        if matches!(token, "{" | "[" | "," | ":") {
            rest = rest.trim_start();
        }
    }
    indented
}

/// A token here is a string, an empty object or array, or one character.
fn token_length(json: &str) -> usize {
    let length = match json.as_bytes() {
        [b'"', ..] => json_string_end(json.as_bytes(), 0),
        [b'{', b'}', ..] | [b'[', b']', ..] => 2,
        _ => 1,
    };
    json.ceil_char_boundary(length)
}

fn start_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT_LEVELS)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_indented_outside_its_strings() {
        assert_eq!(
            indent_json(r#"{"a":[1, {}],"b{":"\",é"}"#),
            "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b{\": \"\\\",é\"\n}"
        );
    }
}
