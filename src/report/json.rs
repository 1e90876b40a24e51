//! Writes JSON objects field by field, without building a tree first.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::text;

/// serde_json escapes only what JSON requires. This also escapes what a terminal would act on.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut fragment: &str,
    ) -> io::Result<()> {
        if fragment.bytes().any(|byte| byte >= 0x7f) {
            while let Some((at, c)) = fragment.char_indices().find(|(_, c)| text::is_unsafe(*c)) {
                write!(out, "{}\\u{:04x}", &fragment[..at], u32::from(c))?;
                fragment = &fragment[at + c.len_utf8()..];
            }
        }
        out.write_all(fragment.as_bytes())
    }
}

pub fn value(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    value
        .serialize(&mut serde_json::Serializer::with_formatter(
            out,
            TerminalSafe,
        ))
        .expect("values have string keys");
}

pub struct Object<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

impl Object<'_> {
    pub fn write(out: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
        out.push(b'{');
        fill(&mut Object {
            out,
            is_empty: true,
        });
        out.push(b'}');
    }

    fn key(&mut self, key: &str) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        value(self.out, key);
        self.out.push(b':');
        self.out
    }

    pub fn field(&mut self, key: &str, content: impl Serialize) -> &mut Self {
        value(self.key(key), &content);
        self
    }

    /// Leaves the key out where there is no value.
    pub fn some(&mut self, key: &str, content: Option<impl Serialize>) -> &mut Self {
        match content {
            Some(content) => self.field(key, content),
            None => self,
        }
    }

    pub fn object(&mut self, key: &str, fill: impl FnOnce(&mut Object)) -> &mut Self {
        Object::write(self.key(key), fill);
        self
    }

    pub fn objects<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut Object, T),
    ) -> &mut Self {
        self.key(key).push(b'[');
        for (place, item) in items.into_iter().enumerate() {
            self.out.extend((place > 0).then_some(b','));
            Object::write(self.out, |object| fill(object, item));
        }
        self.out.push(b']');
        self
    }
}

/// One object, and a line end.
pub fn write_object(out: &mut dyn Write, fill: impl FnOnce(&mut Object)) -> io::Result<()> {
    let mut line = Vec::new();
    Object::write(&mut line, fill);
    line.push(b'\n');
    out.write_all(&line)
}

/// An array with one object on each line.
pub fn write_array<T>(
    out: &mut dyn Write,
    items: impl IntoIterator<Item = T>,
    fill: impl FnMut(&mut Object, T),
) -> io::Result<()> {
    write_items(out, false, true, items, fill)
}

/// Some items of an array. `is_begun` says that others came before them, and `closes` that none follow.
pub fn write_items<T>(
    out: &mut dyn Write,
    mut is_begun: bool,
    closes: bool,
    items: impl IntoIterator<Item = T>,
    mut fill: impl FnMut(&mut Object, T),
) -> io::Result<()> {
    let mut line = Vec::new();
    for item in items {
        line.clear();
        line.extend(if std::mem::replace(&mut is_begun, true) {
            b",\n"
        } else {
            b"[\n"
        });
        Object::write(&mut line, |object| fill(object, item));
        out.write_all(&line)?;
    }
    match (closes, is_begun) {
        (true, true) => out.write_all(b"\n]\n"),
        (true, false) => out.write_all(b"[]\n"),
        (false, _) => Ok(()),
    }
}
