//! Hides secrets that Spark left in a log.

use std::borrow::Cow;

use memchr::memmem;

use crate::text::json_string_end;

/// What Spark itself writes in a secret's place.
pub const MASK: &str = "*********(redacted)";

/// The default of `spark.redaction.regex`, spelled out.
const SENSITIVE: [&str; 6] = [
    "secret",
    "password",
    "token",
    "accesskey",
    "access.key",
    "credential",
];
/// Parameters of URLs that are secret under other names.
const SIGNATURES: [&str; 6] = [
    "pwd",
    "sig",
    "signature",
    "x-amz-signature",
    "x-goog-signature",
    "accountkey",
];

fn is_sensitive(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    SENSITIVE.iter().any(|word| lower.contains(word))
}

/// Keys of Hadoop's connectors that hold a credential, and that Spark's pattern misses.
fn is_storage_key(key: &str) -> bool {
    let ends = [
        "azure.account.key",
        "encryption.key",
        "encryption-key",
        "private.key",
    ];
    key.contains("azure.account.key.")
        || (key.contains("azure.sas.") && key.contains(".core."))
        || ends.iter().any(|end| key.ends_with(end))
}

/// A setting's value, masked whole where its key or it matches Spark's pattern.
pub fn mask_setting<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    if is_sensitive(key) || is_storage_key(key) || is_sensitive(value) {
        MASK.into()
    } else {
        mask_urls(value)
    }
}

/// The text without the passwords and signatures of any URLs in it.
pub fn mask_urls(text: &str) -> Cow<'_, str> {
    let mut secrets = Vec::new();
    let at = |part: &str| part.as_ptr() as usize - text.as_ptr() as usize;
    let (mut word_end, mut parameters_end) = (0, 0);
    for colon in memchr::memchr_iter(b':', text.as_bytes()) {
        let (before, rest) = text.split_at(colon);
        if colon < word_end || !(rest.starts_with("://") || before.ends_with("jdbc")) {
            continue;
        }
        let word = &rest[..word_length(rest)];
        word_end = colon + word.len();
        secrets.extend(passwords(
            word,
            ["s3", "s3a", "s3n"]
                .iter()
                .any(|scheme| before.ends_with(scheme)),
        ));
        if word_end > parameters_end {
            // The parameters of a JDBC URL may hold spaces and backslashes.
            let url = if before.ends_with("jdbc") {
                rest.split(['"', '\n']).next().unwrap_or(rest)
            } else {
                word
            };
            parameters_end = colon + url.len();
            secrets.extend(secret_parameters(url));
        }
    }
    secrets.retain(|secret| !secret.is_empty() && !secret.starts_with("*********"));
    let mut secrets: Vec<_> = secrets
        .into_iter()
        .map(|secret| at(secret)..at(secret) + secret.len())
        .collect();
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for secret in secrets {
        masked.extend(
            text.get(copied..secret.start)
                .into_iter()
                .flat_map(|before| [before, MASK]),
        );
        copied = copied.max(secret.end);
    }
    (masked + &text[copied..]).into()
}

/// A quote ends it, unless a letter or digit follows, as it may in a password.
fn word_length(text: &str) -> usize {
    let ends = |(at, c): &(usize, char)| match c {
        '\'' => !text[at + 1..].starts_with(char::is_alphanumeric),
        _ => c.is_whitespace() || matches!(c, '"' | '<' | '>' | '\\'),
    };
    text.char_indices()
        .find(ends)
        .map_or(text.len(), |(at, _)| at)
}

/// The values of the URL's `name=value` parameters whose names are those of secrets.
fn secret_parameters(mut url: &str) -> Vec<&str> {
    let mut values = Vec::new();
    while let Some((before, rest)) = url.split_once('=') {
        let lead =
            before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
        let name = before[lead.len()..].to_ascii_lowercase();
        url = rest;
        if is_sensitive(&name) || SIGNATURES.contains(&name.as_str()) {
            let is_listed = lead.ends_with([',', '(']);
            let ends = |c: char| {
                c == '&' || c == ';' || c.is_whitespace() || (is_listed && ",)".contains(c))
            };
            let value = match rest.strip_prefix('{') {
                Some(braced) => braced.split('}').next().unwrap_or(braced),
                None if rest.starts_with(MASK) => "",
                None => {
                    let value = rest.split(ends).next().unwrap_or(rest);
                    value[..word_length(value)].trim_end_matches([',', ']', '}'])
                }
            };
            values.push(value);
            url = &rest[rest.ceil_char_boundary(value.len())..];
        }
    }
    values
}

/// What stands between `user:` and `@` in each URL of a word, or for Oracle between `user/` and `@`.
fn passwords(word: &str, has_no_ports: bool) -> impl Iterator<Item = &str> {
    let oracle = word
        .strip_prefix(":oracle:")
        .and_then(|rest| Some(rest.split_once('@')?.0.split_once('/')?.1));
    let in_authority = move |rest| {
        let (user, rest) =
            str::split_once(rest, ':').filter(|(user, _)| !user.contains(['/', '?', '[', ';']))?;
        // A key may hold a slash, but digits before one are a port, and an `@` after that is in the path.
        let first = &rest[..rest.find(['/', '?', ';', ',']).unwrap_or(rest.len())];
        let is_port = (first.parse::<u16>().is_ok() && !has_no_ports)
            || (user.contains('@') && !first.contains('@'));
        let end = first
            .rfind('@')
            .or_else(|| rest.find('@').filter(|_| !is_port))?;
        Some(&rest[..end])
    };
    word.split("://")
        .skip(1)
        .filter_map(in_authority)
        .chain(oracle)
}

/// A line of JSON, which may be cut or broken, with its settings and URLs masked.
pub fn mask_event(line: &str) -> Cow<'_, str> {
    let lower = line.to_ascii_lowercase();
    if !SENSITIVE
        .iter()
        .chain(&["://", "jdbc:", ".key", "-key", "azure.sas."])
        .any(|sign| memmem::find(lower.as_bytes(), sign.as_bytes()).is_some())
    {
        return line.into();
    }
    let (bytes, mut masked, mut copied, mut at) = (line.as_bytes(), String::new(), 0, 0);
    // The key of the last object that was opened, and the last string if it was a key.
    let (mut section, mut key) = ("", None);
    while let Some(start) = memchr::memchr(b'"', &bytes[at..]).map(|quote| at + quote) {
        let (between, end) = (
            line[at..start].trim(),
            line.ceil_char_boundary(json_string_end(bytes, start)),
        );
        let content = line[start + 1..end]
            .strip_suffix('"')
            .unwrap_or(&line[start + 1..end]);
        if between.contains(['{', '}']) {
            section = key.filter(|_| between.ends_with('{')).unwrap_or("");
        }
        let is_setting = |key: &&str| {
            section != "Classpath Entries"
                && (section.ends_with("Properties")
                    || section == "modifiedConfigs"
                    || key.contains('.')
                    || is_sensitive(key))
        };
        let shown = key
            .filter(|_| between == ":")
            .filter(is_setting)
            .map_or_else(|| mask_urls(content), |key| mask_setting(key, content));
        if shown != content {
            masked.extend([&line[copied..=start], &shown]);
            copied = start + 1 + content.len();
        }
        (key, at) = (
            line[end..].trim_start().starts_with(':').then_some(content),
            end,
        );
    }
    if copied == 0 {
        line.into()
    } else {
        (masked + &line[copied..]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_in_urls_are_masked() {
        for (text, expected) in [
            (
                "at postgres://etl:h@nt3r@db:5432/x, twice",
                "at postgres://etl:#@db:5432/x, twice",
            ),
            ("s3a://AKIA:ab/cd@bucket/p", "s3a://AKIA:#@bucket/p"),
            (
                "jdbc:sqlserver://h:1433;user=a;Password=b;x=1",
                "jdbc:sqlserver://h:1433;user=a;Password=#;x=1",
            ),
            (
                "jdbc:oracle:thin:scott/tiger@h:1521",
                "jdbc:oracle:thin:scott/#@h:1521",
            ),
            (
                "[https://a.blob/x?sv=1&sig=abc%3D]",
                "[https://a.blob/x?sv=1&sig=#]",
            ),
            (
                "jdbc:sqlserver://h\\inst;database=My Db;password={a;b};x=1",
                "jdbc:sqlserver://h\\inst;database=My Db;password={#};x=1",
            ),
            (
                "jdbc:db2://h:50000/db:password=X;",
                "jdbc:db2://h:50000/db:password=#;",
            ),
            (
                "jdbc:teradata://h/USER=a,PASSWORD=X,TMODE=b",
                "jdbc:teradata://h/USER=a,PASSWORD=#,TMODE=b",
            ),
            (
                "jdbc:mysql://(host=h,pwd=X)/db",
                "jdbc:mysql://(host=h,pwd=#)/db",
            ),
            (
                "s3a://AKIA:/X@b and s3a://AKIA:12/X@b",
                "s3a://AKIA:#@b and s3a://AKIA:#@b",
            ),
            ("'postgresql://u:it's@h' x@y", "'postgresql://u:#@h' x@y"),
            ("amqp://a:b@h1,amqp://c:d@h2", "amqp://a:#@h1,amqp://c:#@h2"),
        ] {
            let masked = mask_urls(text);
            assert_eq!(masked, expected.replace('#', MASK));
            assert_eq!(mask_urls(&masked), masked);
        }
        for harmless in [
            "spark://CoarseGrainedScheduler@host:7077",
            "abfss://c@a.dfs/p:1",
            "http://h:8042/logs/me@REALM",
            "a token=1",
            "http://[::1]:80/@",
        ] {
            assert_eq!(mask_urls(harmless), harmless);
        }
    }

    #[test]
    fn keys_of_object_stores_are_masked() {
        assert_eq!(
            mask_setting(
                "spark.hadoop.fs.azure.account.key.a.dfs.core.windows.net",
                "x"
            ),
            MASK
        );
        assert!(mask_event(r#"{"fs.azure.account.key":"x"}"#).contains(MASK));
        assert_eq!(mask_setting("fs.azure.account.keyprovider.a", "x"), "x");
    }

    #[test]
    fn settings_are_masked_in_events_but_the_classpath_is_not() {
        let event = r#"{"Spark Properties":{"my.Secret":"a\"b","opts":"-Dpassword=x","ok":"1"},"Classpath Entries":{"/token.jar":"System"},"Name":"tokenize","m":"ftp://u:p@h","a.token":"cu"#;
        let expected = r##"{"Spark Properties":{"my.Secret":"#","opts":"#","ok":"1"},"Classpath Entries":{"/token.jar":"System"},"Name":"tokenize","m":"ftp://u:#@h","a.token":"#"##;
        assert_eq!(mask_event(event), expected.replace('#', MASK));
    }
}
