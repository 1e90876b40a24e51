//! Finds the password in the authority of a URL. Parameters such as `?password=` are assignments.

use super::value::QUOTES;

/// No user and password are longer together.
const LONGEST_USER_INFO: usize = 2048;

/// The marks that end an authority, unless they are part of a password that was not escaped.
const AUTHORITY_ENDS: [char; 4] = ['/', '?', ';', ','];

/// The text up to the end of the URL, or to the start of the next one.
fn rest_of_url(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(LONGEST_USER_INFO)];
    let is_end = |(at, c): &(usize, char)| {
        let rest = &text[at + c.len_utf8()..];
        let is_closing_quote = QUOTES.contains(c) && !rest.starts_with(char::is_alphanumeric);
        c.is_whitespace() || is_closing_quote || (*c == ':' && rest.starts_with("//"))
    };
    let end = text.char_indices().find(is_end);
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The password of the URL whose `://` stands between `before` and `after`.
pub fn password<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let has_scheme = |schemes: &[&str]| schemes.iter().any(|scheme| before.ends_with(scheme));
    let url = rest_of_url(after);
    let authority = url.split(AUTHORITY_ENDS).next()?;
    if let Some((user_info, _)) = authority.rsplit_once('@') {
        return match user_info.split_once(':') {
            Some((_, password)) => Some(password),
            // Over HTTP, a user without a password is a token. Elsewhere it may be a container.
            None => has_scheme(&["http", "https"]).then_some(user_info),
        };
    }
    // What follows the colon is a port, or the start of a password that holds one of the marks.
    let (user, port) = authority.split_once(':')?;
    let is_port = port.parse::<u16>().is_ok() && !has_scheme(&["s3", "s3a", "s3n"]);
    if is_port || user.starts_with('[') {
        return None;
    }
    let (password, _) = url[user.len() + 1..].split_once('@')?;
    Some(password)
}

/// The password in what follows `jdbc:oracle:`, such as `thin:scott/tiger@host`.
pub fn oracle_password(after: &str) -> Option<&str> {
    let (user, rest) = after[..after.floor_char_boundary(LONGEST_USER_INFO)].split_once('/')?;
    if user.contains(['@', ' ']) {
        return None;
    }
    if let Some(quoted) = rest.strip_prefix('"') {
        return quoted.split('"').next();
    }
    let (password, _) = rest_of_url(rest).rsplit_once('@')?;
    Some(password)
}
