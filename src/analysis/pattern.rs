//! Makes texts equal that differ only in their numbers.

/// The text with every word that holds a digit blanked, so that errors that differ only in ids,
/// sizes or addresses fall together. An exception's class at its start is kept whole.
pub fn pattern(text: &str) -> String {
    let (class, message) = match text.split_once(": ") {
        Some((class, message)) if !class.contains(' ') => (class, message),
        _ => ("", text),
    };
    let mut pattern = class.to_owned();
    let words = message.split(|c: char| !c.is_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        if !word.contains(|c: char| c.is_ascii_digit()) {
            pattern.push(' ');
            pattern.push_str(word);
        } else if !pattern.ends_with('#') {
            pattern.push_str(" #");
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_errors_share_a_pattern() {
        assert_eq!(
            pattern("a.E: no block 12 at 10.0.0.1:70"),
            pattern("a.E: no block 7 at host9:71")
        );
        assert_ne!(pattern("a.S3Error: x"), pattern("a.Ec2Error: x"));
    }
}
