//! Reads task lines by predicting the text between their values.
//!
//! A line is a chain of steps: fixed text, then a value. The steps seen so far form a graph whose nodes are places in
//! the JSON, so any route through it is valid JSON, and a line whose accumulators differ from the last one's only takes
//! another branch. A line with no route goes to serde_json, and teaches the graph its steps.

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::hash::BuildHasher;

use super::fields::{Number, Span, Target};
use super::record::Record;
use super::walk::Value;
use crate::event::EndReason;
use crate::event::json::is_too_deep;

/// How the value after a step's text is spelled.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Integer,
    QuotedInteger,
    Flag,
    /// A string of printable ASCII without escapes.
    PlainString,
    /// Anything; serde_json finds its end.
    Json,
    EndOfLine,
    /// A node that has no step yet.
    Nothing,
}

#[derive(Clone, Copy)]
struct Step {
    text_start: u32,
    text_length: u32,
    /// The first step to try after this one.
    next: u32,
    spelling: Spelling,
    /// Where a value of this spelling is stored in the record.
    field: u8,
    target: Target,
    opens_accumulator: bool,
}

const NOTHING: Step = Step {
    text_start: 0,
    text_length: 0,
    next: 0,
    spelling: Spelling::Nothing,
    field: 0,
    target: Target::Unused,
    opens_accumulator: false,
};

/// Bounds on what odd input can make the graph hold or try.
const MOST_TEXT: usize = 16 << 20;
const MOST_BRANCHES: usize = 256;
/// Containers that the field table descends into, around any value.
const DEEPEST_FIELD: usize = 4;

#[derive(Default)]
pub struct Shapes {
    /// A node is the index of the step that it took last.
    steps: Vec<Step>,
    /// For each node, its other steps, the most recently taken last.
    branches: Vec<Vec<Step>>,
    nodes: FxHashMap<(u64, u64), u32>,
    text: Vec<u8>,
}

impl Shapes {
    /// Fills `record` and returns true, if the line takes a known route.
    pub fn read(&mut self, line: &[u8], record: &mut Record) -> bool {
        let (mut node, mut at) = (0, 0);
        loop {
            let Some(step) = self.steps.get(node) else {
                return false;
            };
            (at, node) = match take(step, &self.text, line, at, record) {
                Some(end) => (end, step.next as usize),
                None => match self.take_branch(node, line, at, record) {
                    Some(end) => (end, self.steps[node].next as usize),
                    None => return false,
                },
            };
            // Only the end of a line leads back to the first node.
            if node == 0 {
                return true;
            }
        }
    }

    #[inline(never)]
    fn take_branch(
        &mut self,
        node: usize,
        line: &[u8],
        at: usize,
        record: &mut Record,
    ) -> Option<usize> {
        let branches = &mut self.branches[node];
        let mut tried = branches.iter().enumerate().rev();
        let (taken, end) = tried
            .find_map(|(index, step)| Some((index, take(step, &self.text, line, at, record)?)))?;
        branches[taken..].rotate_left(1);
        std::mem::swap(branches.last_mut()?, &mut self.steps[node]);
        Some(end)
    }

    /// Adds the steps of a line that serde_json has read.
    pub fn learn(&mut self, line: &[u8], values: &[Value]) {
        if self.text.len() > MOST_TEXT {
            *self = Self::default();
        }
        if line.len() > MOST_TEXT {
            return;
        }
        let mut node = self.node((0, 0));
        let (mut at, mut landmark, mut opens_accumulator) = (0, 0, false);
        for value in values {
            opens_accumulator |= value.opens_accumulator;
            match value.target {
                Target::Landmark => landmark = FxBuildHasher.hash_one(&line[value.range.clone()]),
                Target::Constant => {}
                target => {
                    let in_accumulator =
                        matches!(target, Target::Update | Target::Unused | Target::Unknown)
                            || target == Target::Number(Number::AccumulatorId as u8);
                    let next =
                        self.node((value.path | 1, if in_accumulator { landmark } else { 0 }));
                    let (spelling, field) = spelling(target, line, value);
                    let step = Step {
                        next,
                        spelling,
                        field,
                        target,
                        opens_accumulator,
                        ..NOTHING
                    };
                    self.add(node, step, &line[at..value.range.start]);
                    (node, at, opens_accumulator) = (next, value.range.end, false);
                    landmark = if in_accumulator { landmark } else { 0 };
                }
            }
        }
        self.add(
            node,
            Step {
                spelling: Spelling::EndOfLine,
                opens_accumulator: true,
                ..NOTHING
            },
            &line[at..],
        );
    }

    fn node(&mut self, place: (u64, u64)) -> u32 {
        *self.nodes.entry(place).or_insert_with(|| {
            self.steps.push(NOTHING);
            self.branches.push(Vec::new());
            self.steps.len() as u32 - 1
        })
    }

    fn add(&mut self, node: u32, step: Step, text: &[u8]) {
        let (first, branches) = (
            &mut self.steps[node as usize],
            &mut self.branches[node as usize],
        );
        let same = |known: &Step| known.spelling == step.spelling && known.text(&self.text) == text;
        if same(first) || branches.iter().any(same) {
            return;
        }
        if branches.len() == MOST_BRANCHES {
            branches.remove(0);
        }
        if first.spelling != Spelling::Nothing {
            branches.push(*first);
        }
        *first = Step {
            text_start: self.text.len() as u32,
            text_length: text.len() as u32,
            ..step
        };
        self.text.extend_from_slice(text);
    }
}

impl Step {
    #[inline(always)]
    fn text<'a>(&self, all: &'a [u8]) -> &'a [u8] {
        &all[self.text_start as usize..][..self.text_length as usize]
    }
}

/// The quickest spelling that reads the value to the same effect as [`Record::set`], and where it stores it.
fn spelling(target: Target, line: &[u8], value: &Value) -> (Spelling, u8) {
    let (at, whole) = (value.range.start, |end: Option<usize>| {
        end == Some(value.range.end)
    });
    let is_integer = whole(integer(line, at).map(|(_, end)| end));
    let is_quoted_integer = whole(quoted_integer(line, at).map(|(_, end)| end));
    let is_flag = whole(flag(line, at).map(|(_, end)| end));
    let is_plain_string = whole(plain_string(line, at));
    match target {
        Target::Number(field) if is_integer => (Spelling::Integer, field),
        Target::Number(field) if is_flag => (Spelling::Flag, field),
        Target::Span(span) if is_plain_string => (Spelling::PlainString, span),
        Target::Update if is_quoted_integer => {
            (Spelling::QuotedInteger, Number::AccumulatorUpdate as u8)
        }
        Target::Update | Target::Unused | Target::Unknown if is_integer => {
            (Spelling::Integer, Number::Discard as u8)
        }
        Target::Unused | Target::Unknown if is_quoted_integer => {
            (Spelling::QuotedInteger, Number::Discard as u8)
        }
        Target::Unused | Target::Unknown if is_plain_string => {
            (Spelling::PlainString, Span::Discard as u8)
        }
        _ => (Spelling::Json, 0),
    }
}

/// Takes the step at `at` and returns where it ends. Where it does not fit, the record is left as it was.
#[inline(always)]
fn take(step: &Step, texts: &[u8], line: &[u8], at: usize, record: &mut Record) -> Option<usize> {
    let at = at + step.text_length as usize;
    if line.get(at - step.text_length as usize..at)? != step.text(texts) {
        return None;
    }
    let (number, end) = match step.spelling {
        Spelling::Integer => integer(line, at)?,
        Spelling::QuotedInteger => quoted_integer(line, at)?,
        Spelling::Flag => flag(line, at)?,
        _ => return take_other(step, line, at, record),
    };
    arrive(step, record);
    record.numbers[usize::from(step.field)] = number;
    Some(end)
}

#[inline(always)]
fn arrive(step: &Step, record: &mut Record) {
    if step.opens_accumulator {
        record.close_accumulator();
    }
    record.unknown += u64::from(matches!(step.target, Target::Unknown));
}

fn take_other(step: &Step, line: &[u8], at: usize, record: &mut Record) -> Option<usize> {
    let end = match step.spelling {
        Spelling::PlainString => plain_string(line, at)?,
        Spelling::Json => json_value(line, at)?,
        Spelling::EndOfLine if at == line.len() => at,
        _ => return None,
    };
    arrive(step, record);
    record.set(step.target, line, at..end).ok()?;
    Some(end)
}

/// A JSON integer of at most 18 digits that a comma, bracket or quote follows, and where it ends.
#[inline(always)]
fn integer(line: &[u8], at: usize) -> Option<(i64, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let rest = line.get(at..)?;
    if let Some(word) = rest.first_chunk() {
        // Eight bytes at once, with no branch on the number's length, which is hard to predict.
        let digits = u64::from_le_bytes(*word) ^ (EACH_BYTE * 0x30);
        let others = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let length = (others.trailing_zeros() / 8) as usize;
        if (1..8).contains(&length) {
            let fits = (word[0] != b'0' || length == 1) & ends_number(word[length]);
            let pairs = (digits << (64 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8
                & 0x00ff_00ff_00ff_00ff;
            let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
            return fits.then_some((
                (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64,
                at + length,
            ));
        }
    }
    let sign = usize::from(rest.first() == Some(&b'-'));
    let (mut number, mut length) = (0, 0);
    for digit in rest[sign..]
        .iter()
        .take(18)
        .take_while(|byte| byte.is_ascii_digit())
    {
        (number, length) = (number * 10 + i64::from(digit - b'0'), length + 1);
    }
    let fits =
        length > 0 && (rest[sign] != b'0' || length == 1) && ends_number(*rest.get(sign + length)?);
    fits.then_some((if sign == 1 { -number } else { number }, at + sign + length))
}

#[inline(always)]
fn ends_number(byte: u8) -> bool {
    (byte == b',') | (byte == b'"') | (byte == b'}') | (byte == b' ')
}

#[inline(always)]
fn quoted_integer(line: &[u8], at: usize) -> Option<(i64, usize)> {
    let (number, end) = (line.get(at) == Some(&b'"')).then(|| integer(line, at + 1))??;
    (line.get(end) == Some(&b'"')).then_some((number, end + 1))
}

#[inline(always)]
fn flag(line: &[u8], at: usize) -> Option<(i64, usize)> {
    match line.get(at..)? {
        [b'f', b'a', b'l', b's', b'e', ..] => Some((0, at + 5)),
        [b't', b'r', b'u', b'e', ..] => Some((1, at + 4)),
        _ => None,
    }
}

fn plain_string(line: &[u8], at: usize) -> Option<usize> {
    let rest = line.get(at..)?.strip_prefix(b"\"")?;
    let length = rest
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\\' | ..b' ' | 0x80..))?;
    (rest[length] == b'"').then_some(at + length + 2)
}

fn json_value(line: &[u8], at: usize) -> Option<usize> {
    let rest = line.get(at..)?;
    if let Some(usual) = [EndReason::SUCCESS, b"[]"]
        .into_iter()
        .find(|usual| rest.starts_with(usual))
    {
        return Some(at + usual.len());
    }
    let json = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_slice(rest))
        .ok()?
        .get()
        .as_bytes();
    (json.as_ptr() == rest.as_ptr() && !is_too_deep(json, DEEPEST_FIELD)).then_some(at + json.len())
}
