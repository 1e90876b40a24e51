//! Tells from its words whether a name, such as `fs.s3a.secret.key` or `DB_PASS`, is a secret's.

/// How sure it is that what a name stands for is secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// More often a column than a secret, as `order_key` is.
    Possible,
    /// A word that has other meanings too, as `token` and `signature` have.
    Likely,
    Certain,
}

/// Every sensitive name holds one of these.
pub const CLUES: &[&str] = &[
    "pass",
    "pwd",
    "pw=",
    "_pw",
    ".pw",
    "secret",
    "token",
    "key",
    "cred",
    "sig",
    "auth",
    "sas",
    "cookie",
    "jwt",
    "user.info",
    "user_info",
    "userinfo",
];

/// A word that ends in one of these is a secret wherever it stands in a name.
const SECRET_ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "secret",
    "secrets",
];

/// Words that make a `key` a secret.
const SECRET_KEYS: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "application",
    "auth",
    "client",
    "consumer",
    "crypto",
    "decryption",
    "encryption",
    "hmac",
    "license",
    "master",
    "private",
    "secret",
    "service",
    "session",
    "shared",
    "signing",
    "ssh",
    "storage",
    "subscription",
];

/// Words that make a `key` part of the data.
const DATA_KEYS: &[&str] = &[
    "bucket",
    "cache",
    "cluster",
    "foreign",
    "group",
    "grouping",
    "hash",
    "join",
    "map",
    "merge",
    "message",
    "object",
    "ordering",
    "partition",
    "primary",
    "public",
    "range",
    "record",
    "routing",
    "row",
    "shard",
    "sort",
    "unique",
];

/// Words that make a `token` part of the data, as in a tokenizer or a range of Cassandra's.
const DATA_TOKENS: &[&str] = &["bos", "end", "eos", "max", "min", "pad", "start", "unk"];

/// Words that are secrets only at the end of a name.
const LIKELY_LAST_WORDS: &[&str] = &[
    "auth",
    "cookie",
    "cred",
    "credential",
    "credentials",
    "creds",
    "jwt",
    "pw",
    "sas",
    "sig",
    "signature",
];

/// A name that ends in one of these says something about a secret, and does not hold it.
const DESCRIPTIVE_LAST_WORDS: &[&str] = &[
    "algorithm",
    "alias",
    "arn",
    "at",
    "class",
    "client",
    "column",
    "count",
    "date",
    "dir",
    "enable",
    "enabled",
    "endpoint",
    "error",
    "exception",
    "expiry",
    "field",
    "file",
    "format",
    "impl",
    "interval",
    "length",
    "lifetime",
    "location",
    "manager",
    "max",
    "method",
    "min",
    "mode",
    "ms",
    "name",
    "path",
    "period",
    "policy",
    "provider",
    "providers",
    "required",
    "scope",
    "service",
    "size",
    "stdin",
    "time",
    "timeout",
    "type",
    "uri",
    "url",
    "utils",
    "version",
];

/// Words of error codes and switches, as in `InvalidAccessKeyId` and `--no-password`.
const NEGATING_WORDS: &[&str] = &["ask", "expired", "invalid", "missing", "no"];

/// Letters, digits and the marks that join the words of one name.
pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

/// The words of `db.adminPassword2` are `db`, `admin` and `password`.
fn words(name: &str) -> Vec<String> {
    let bytes = name.as_bytes();
    let mut words = Vec::new();
    let mut word = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let follows_lower = at > 0 && bytes[at - 1].is_ascii_lowercase();
        let precedes_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let begins_word = byte.is_ascii_uppercase() && (follows_lower || precedes_lower);
        if (begins_word || !byte.is_ascii_alphabetic()) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if byte.is_ascii_alphabetic() {
            word.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    if !word.is_empty() {
        words.push(word);
    }
    words
}

/// `None` for a name that is no secret's.
pub fn sensitivity(name: &str) -> Option<Sensitivity> {
    // Java's `-Dname` is not part of the name.
    let words = words(name.strip_prefix("-D").unwrap_or(name));
    let last = words.last()?.as_str();
    let has_word = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if DESCRIPTIVE_LAST_WORDS.contains(&last) || has_word(NEGATING_WORDS) {
        return None;
    }
    let is_secret_word = |word: &String| SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    let kind_of_key = kind_of_key(&words);
    let is_secret_key =
        kind_of_key.is_some_and(|kind| SECRET_KEYS.iter().any(|end| kind.ends_with(end)));
    // Azure puts the container and the account after `fs.azure.sas`.
    let is_azure_signature = has_word(&["sas"]) && name.contains(".core.");
    let is_user_info = has_word(&["auth"]) && words.concat().ends_with("userinfo");
    if words.iter().any(is_secret_word) || is_secret_key || is_azure_signature || is_user_info {
        return Some(Sensitivity::Certain);
    }
    if let [.., kind, _] = &words[..]
        && last == "token"
        && DATA_TOKENS.contains(&kind.as_str())
    {
        return Some(Sensitivity::Possible);
    }
    let is_compound = words.len() > 1 || !matches!(last, "token" | "pass");
    let is_pass = last.ends_with("pass") && !matches!(last, "bypass" | "compass" | "surpass");
    if last == "authorization" || ((last.ends_with("token") || is_pass) && is_compound) {
        return Some(Sensitivity::Certain);
    }
    if matches!(last, "token" | "pass") || LIKELY_LAST_WORDS.contains(&last) {
        return Some(Sensitivity::Likely);
    }
    let is_other_key = last == "key" && kind_of_key.is_some_and(|kind| !DATA_KEYS.contains(&kind));
    (is_other_key || has_word(&["token", "credentials"])).then_some(Sensitivity::Possible)
}

/// What comes before the first `key` of a name: `api` in `api_key`, `apiKey` and `apikey`.
fn kind_of_key(words: &[String]) -> Option<&str> {
    words.iter().enumerate().find_map(|(index, word)| {
        let prefix = word.strip_suffix("key")?;
        if prefix.is_empty() {
            Some(words[index.checked_sub(1)?].as_str())
        } else {
            Some(prefix)
        }
    })
}

/// Whether it is the shell's `PWD`, and not a password.
pub fn is_working_directory(name: &str, value: &str) -> bool {
    let variable = name.rsplit('.').next().unwrap_or(name);
    matches!(variable, "PWD" | "OLDPWD") && value.starts_with('/')
}
