//! Refuses a line whose JSON is past the limits, before anything is built from it.
//!
//! A few bytes of JSON can become hundreds of bytes of event, so the length of a line does not
//! bound the memory that it takes. The number of its objects and values does.

use super::BadLine;
use crate::limits::{JSON_DEPTH, JSON_OBJECTS, JSON_VALUES};
use crate::text::json_string_end;

/// Checks `json`, which lies inside `outer_depth` objects and arrays.
pub fn check(json: &[u8], outer_depth: usize) -> Result<(), BadLine> {
    let allowed_depth = JSON_DEPTH.saturating_sub(outer_depth);
    if is_surely_within(json, allowed_depth) {
        return Ok(());
    }
    let mut depth = 0usize;
    let mut objects = 0;
    let mut values = 0;
    let mut at = 0;
    while let Some(&byte) = json.get(at) {
        match byte {
            b'"' => at = json_string_end(json, at) - 1,
            b'{' | b'[' => {
                depth += 1;
                objects += usize::from(byte == b'{');
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > allowed_depth {
            return Err(BadLine::TooDeep);
        }
        if objects > JSON_OBJECTS || values > JSON_VALUES {
            return Err(BadLine::TooLarge);
        }
        at += 1;
    }
    Ok(())
}

/// Counts brackets without minding strings, which is much faster and can only count too many.
fn is_surely_within(json: &[u8], allowed_depth: usize) -> bool {
    let count = |byte| memchr::memchr_iter(byte, json).count();
    json.len() <= allowed_depth
        || (json.len() <= JSON_VALUES && count(b'{') + count(b'[') <= allowed_depth)
}
