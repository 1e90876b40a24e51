//! JVM options in an environment variable.

use anyhow::{Result, bail};

/// The key and value of each `-Dkey=value` option, in order.
pub fn system_properties(options: &str) -> Result<Vec<(String, String)>> {
    let mut properties = Vec::new();
    for word in words(options)? {
        if let Some(definition) = word.strip_prefix("-D") {
            let (key, value) = definition.split_once('=').unwrap_or((definition, ""));
            properties.push((key.to_owned(), value.to_owned()));
        }
    }
    Ok(properties)
}

/// Splits as Spark's launcher does: at white space, but not inside quotes or after a backslash.
fn words(options: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut characters = options.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => match characters.next() {
                Some(escaped) => word.push(escaped),
                None => bail!("it ends in a backslash"),
            },
            ('\'' | '"', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            (_, None) if character.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    if let Some(quote) = quote {
        bail!("a {quote} is not closed");
    }
    words.push(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::system_properties;

    #[test]
    fn quotes_and_backslashes_keep_words_together() {
        let found =
            system_properties("-Xmx1g  -Da='x \\y'\n\"-Db=1=\\\"2\" -Dc=p\\ q -Dd").unwrap();
        let found: Vec<_> = found
            .iter()
            .map(|(key, value)| (&**key, &**value))
            .collect();
        assert_eq!(
            found,
            [("a", "x \\y"), ("b", "1=\"2"), ("c", "p q"), ("d", "")]
        );
        assert_eq!(
            system_properties("-Da='x").unwrap_err().to_string(),
            "a ' is not closed"
        );
    }
}
