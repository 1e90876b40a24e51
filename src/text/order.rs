//! Sorts text as a person would.

use std::cmp::Ordering;

/// Ignores case, and compares runs of digits as numbers, so that executor 2 comes before executor
/// 10.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    natural_parts(a)
        .cmp(natural_parts(b))
        .then_with(|| a.cmp(b))
}

/// A character, or a whole number. Numbers sort where their digits would: the shorter first, and
/// then digit by digit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NaturalPart<'a> {
    byte: u8,
    length: usize,
    digits: &'a [u8],
}

fn natural_parts(text: &str) -> impl Iterator<Item = NaturalPart<'_>> {
    let are_digits = |a: &u8, b: &u8| a.is_ascii_digit() && b.is_ascii_digit();
    text.as_bytes().chunk_by(are_digits).map(|part| {
        let (byte, digits) = if part[0].is_ascii_digit() {
            let zeros = part.iter().take_while(|digit| **digit == b'0').count();
            (b'0', &part[zeros..])
        } else {
            (part[0].to_ascii_lowercase(), &[][..])
        };
        NaturalPart {
            byte,
            length: digits.len(),
            digits,
        }
    })
}
