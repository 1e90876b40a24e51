//! Passwords on the command lines of well-known programs, whose short options say nothing.

use super::value::{Extent, QUOTES, Value};

/// A program, and its option for a password.
struct Program {
    name: &'static str,
    option: &'static str,
    /// The option's value is `user:password` or the like, split at this mark.
    separator: Option<char>,
}

const fn program(name: &'static str, option: &'static str, separator: Option<char>) -> Program {
    Program {
        name,
        option,
        separator,
    }
}

const PROGRAMS: &[Program] = &[
    program("az login", "-p", None),
    program("bcp", "-P", None),
    program("beeline", "-p", None),
    program("curl", "-u", Some(':')),
    program("curl", "--user", Some(':')),
    program("docker login", "-p", None),
    program("mongo", "-p", None),
    program("mysql", "-p", None),
    program("redis-cli", "-a", None),
    program("sqlcmd", "-P", None),
    program("sshpass", "-p", None),
];

const SQLPLUS: &str = "sqlplus";

/// No more of a command line is looked at.
const LONGEST_COMMAND: usize = 1024;

pub fn clues() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().map(|program| program.name).chain([SQLPLUS])
}

/// The password in what follows the program's name: a line for a shell, or a list of arguments as
/// Python prints one.
pub fn password<'a>(name: &str, after: &'a str) -> Option<&'a str> {
    // `mysqldump` and `mongosh` have the options of `mysql` and `mongo`.
    let after = after.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let is_listed = after
        .strip_prefix(QUOTES)
        .is_some_and(|rest| rest.starts_with(','));
    if !is_listed && !after.starts_with(' ') {
        return None;
    }
    let words = words(&after[usize::from(is_listed)..]);
    if name == SQLPLUS {
        let logon = words.iter().find(|word| !word.starts_with('-'))?;
        let (_, password) = logon.split_once('/')?;
        return Some(
            password
                .rsplit_once('@')
                .map_or(password, |(password, _)| password),
        );
    }
    let mut programs = PROGRAMS.iter().filter(|program| program.name == name);
    programs.find_map(|program| program.password_in(&words))
}

impl Program {
    fn password_in<'a>(&self, words: &[&'a str]) -> Option<&'a str> {
        let position = words
            .iter()
            .position(|word| word.starts_with(self.option))?;
        let value = match &words[position][self.option.len()..] {
            // Alone, mysql's option makes it ask for the password.
            "" if self.name == "mysql" => return None,
            "" => words.get(position + 1)?,
            attached => attached,
        };
        match self.separator {
            Some(separator) => Some(value.split_once(separator)?.1),
            None => Some(value),
        }
    }
}

fn words(command: &str) -> Vec<&str> {
    let window = &command[..command.floor_char_boundary(LONGEST_COMMAND)];
    let mut rest = window.lines().next().unwrap_or_default();
    let mut words = Vec::new();
    loop {
        let word = Value::read(rest.trim_start_matches([' ', ',']), Extent::Word);
        if word.text.is_empty() {
            return words;
        }
        words.push(word.text);
        rest = word.after;
    }
}
