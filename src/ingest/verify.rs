//! Decides whether what was read earlier is still the start of the log.

use twox_hash::XxHash3_64;

use super::{FileProgress, Progress, open_segment};
use crate::codec::{Codec, MAGIC_BYTES};
use crate::layout::Log;
use crate::source::Meta;
use crate::threads;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Nothing has changed.
    Current,
    /// What was read stands, and there may be more.
    Behind,
    /// It has to be read from the start.
    Stale,
}

/// A file whose size, inode and change time are as they were is not looked at. Any other is compared with the hashes
/// of what was read; one that has grown in place, up to `budget` bytes spread evenly over it. Adds to `compared`.
pub fn standing(log: &Log, progress: &Progress, budget: u64, compared: &mut u64) -> Standing {
    if progress.files.len() > log.segments.len() {
        return Standing::Stale;
    }
    let mut standing = if progress.files.len() < log.segments.len() {
        Standing::Behind
    } else {
        Standing::Current
    };
    for (position, file) in progress.files.iter().enumerate() {
        let (now, is_last) = (
            &log.segments[position].file.meta,
            position + 1 == progress.files.len(),
        );
        let untouched = now.version.is_some() && *now == file.meta && file.unreadable.is_none();
        if untouched && (!is_last || standing == Standing::Current) {
            continue;
        }
        // Spans do not cover what was passed over, and where a read goes on after damage depends on what follows it.
        let resumable = file.gaps.is_empty() && file.unreadable.is_none();
        let budget = if has_grown_in_place(&file.meta, now) {
            budget
        } else {
            u64::MAX
        };
        if !resumable
            || !(untouched || still_starts_with(log, position, file, !is_last, budget, compared))
        {
            return Standing::Stale;
        }
        standing = Standing::Behind;
    }
    standing
}

fn has_grown_in_place(before: &Meta, now: &Meta) -> bool {
    now.identity.is_some() && now.identity == before.identity && now.size > before.size
}

/// `and_ends` asks that nothing follow.
fn still_starts_with(
    log: &Log,
    position: usize,
    file: &FileProgress,
    and_ends: bool,
    budget: u64,
    compared: &mut u64,
) -> bool {
    let Ok(blob) = open_segment(&log.segments[position].file, log.access(position)) else {
        return false;
    };
    let every = file.bytes_read().div_ceil(budget).max(1) as usize;
    let starts = [0]
        .into_iter()
        .chain(file.spans.iter().map(|span| span.end));
    let sampled = file
        .spans
        .iter()
        .zip(starts)
        .enumerate()
        .filter(|(place, _)| place % every == 0 || place + 2 >= file.spans.len());
    let sampled: Vec<_> = sampled
        .map(|(_, (span, start))| (start, span.end - start, span.hash))
        .collect();
    let bytes: u64 = sampled.iter().map(|(_, length, _)| length).sum();
    *compared += bytes;
    let is_same = |(start, length, hash): &(u64, u64, u64)| {
        blob.read(*start, *length as usize)
            .is_ok_and(|bytes| XxHash3_64::oneshot(&bytes) == *hash)
    };
    let shares = sampled.chunks(
        sampled
            .len()
            .div_ceil(if bytes > 16 << 20 {
                threads::cores()
            } else {
                1
            })
            .max(1),
    );
    let same = !threads::each(shares, |share| share.iter().all(is_same)).contains(&false);
    // A file of a few bytes may not yet have shown its codec.
    let same = same
        && (file.spans.is_empty()
            || blob
                .read(0, MAGIC_BYTES)
                .is_ok_and(|head| Codec::sniff(&head) == file.codec));
    same && blob.verify().is_ok()
        && !(and_ends && (file.cut || blob.size().ok() != Some(file.bytes_read())))
}
