//! Secrets that are passed to a function by position, as the lines of a traceback or a plan show.

use super::name::Sensitivity;
use super::value::{Extent, Value, skip_spaces};

/// Every function that [`secret`] knows by name ends in one of these.
pub const CLUES: &[&str] = &["crypt(", "login(", "getconnection(", "fernet("];

/// No more of an argument list is looked at.
const LONGEST_ARGUMENTS: usize = 1024;

/// Functions that begin with one of these look a secret up. Their arguments only name it.
const LOOKUP_VERBS: &[&str] = &["get", "read", "load", "fetch", "find", "has", "is"];

/// The secret among the arguments, which `after` begins with. `sensitivity` is that of the
/// function's name.
pub fn secret<'a>(
    function: &str,
    sensitivity: Option<Sensitivity>,
    after: &'a str,
) -> Option<&'a str> {
    let name = function.rsplit('.').next()?.to_ascii_lowercase();
    if name.ends_with("encrypt") || name.ends_with("decrypt") {
        return cipher_key(after);
    }
    if name == "getconnection" {
        // The URL and the user come first.
        return literals_from(2, after);
    }
    let is_lookup = LOOKUP_VERBS.iter().any(|verb| name.starts_with(verb));
    let takes_secret = sensitivity >= Some(Sensitivity::Likely)
        || name.ends_with("authprovider")
        || matches!(name.as_str(), "login" | "fernet");
    if is_lookup || !takes_secret {
        return None;
    }
    user_and_password(after)
}

/// The password of `"user", "password")`, or the only argument if that is a literal.
pub fn user_and_password(after: &str) -> Option<&str> {
    match arguments(after)[..] {
        [only] => only.is_quoted.then_some(only.text),
        _ => literals_from(1, after),
    }
}

/// The second argument of `aes_encrypt` and its kin, if it is a literal.
fn cipher_key(after: &str) -> Option<&str> {
    let [data, key, ..] = arguments(after)[..] else {
        return None;
    };
    // A plan writes its columns with an id, and its literals without quotes.
    let is_literal_of_plan = data.text.contains('#') && !key.text.contains('#');
    (key.is_quoted || is_literal_of_plan).then_some(key.text)
}

/// The text from the first quoted argument at or after `position` to the last one.
fn literals_from(position: usize, after: &str) -> Option<&str> {
    let arguments = arguments(after);
    let mut literals = arguments
        .iter()
        .skip(position)
        .filter(|value| value.is_quoted);
    let first = literals.next()?;
    let last = literals.next_back().unwrap_or(first);
    let offset = |part: &str| part.as_ptr().addr() - after.as_ptr().addr();
    Some(&after[offset(first.text)..offset(last.text) + last.text.len()])
}

fn arguments(after: &str) -> Vec<Value<'_>> {
    let mut rest = &after[..after.floor_char_boundary(LONGEST_ARGUMENTS)];
    let mut arguments = Vec::new();
    loop {
        let argument = Value::read(rest, Extent::Argument);
        arguments.push(argument);
        match skip_spaces(argument.after).strip_prefix(',') {
            Some(next) => rest = next,
            None => return arguments,
        }
    }
}
