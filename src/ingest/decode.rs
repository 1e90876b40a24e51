//! Decodes what a [`Splitter`] has cut.

use std::io;
use std::sync::Arc;

use super::split::{Blocks, Cut, Splitter, StartPoint, bad_block};
use crate::codec::{Codec, Decoder, TakePiece};
use crate::source::Blob;

/// What [`decode_run`] finds.
pub enum Decoded<'a> {
    Text(&'a [u8]),
    Gap(String),
}

/// Passes things on until `take` has returned false once.
struct Sink<'a> {
    take: &'a mut dyn FnMut(Decoded) -> bool,
    is_open: bool,
}

impl Sink<'_> {
    fn send(&mut self, decoded: Decoded) -> bool {
        self.is_open = self.is_open && (self.take)(decoded);
        self.is_open
    }
}

/// Decodes a run of blocks for as long as `take` returns true.
pub fn decode_run(
    decoder: &mut Decoder,
    codec: Codec,
    run: &Blocks,
    take: &mut dyn FnMut(Decoded) -> bool,
) {
    let mut sink = Sink {
        take,
        is_open: true,
    };
    let mut start = 0;
    while sink.is_open
        && let Ok(length) = codec.measure(&run.bytes[start..])
    {
        let block = &run.bytes[start..start + length];
        let decoded = decoder.decode(codec, block, &mut |text| sink.send(Decoded::Text(text)));
        if let Err(error) = decoded {
            decoder.flush(&mut |text| sink.send(Decoded::Text(text)));
            let offset = run.offset + start as u64;
            sink.send(Decoded::Gap(bad_block(codec, offset, &error)));
        }
        start += length;
    }
    decoder.flush(&mut |text| sink.send(Decoded::Text(text)));
}

/// Decodes a file from the block at `offset`, on this thread and a block at a time, for as long as
/// `take` returns true. Damage is passed over. Returns false if there was any.
pub fn read_text(
    blob: &Arc<dyn Blob>,
    offset: u64,
    decoder: &mut Decoder,
    take: &mut TakePiece,
) -> io::Result<bool> {
    let start = StartPoint {
        offset,
        seen_text: 0,
    };
    let mut splitter = Splitter::new(blob.clone(), start, 1)?;
    let mut text = Vec::new();
    let mut is_wanted = true;
    let mut is_intact = true;
    while is_wanted {
        match splitter.next(&mut text)? {
            Cut::Blocks(run) => decode_run(decoder, splitter.codec, &run, &mut |decoded| {
                match decoded {
                    Decoded::Text(text) => is_wanted = take(text),
                    Decoded::Gap(_) => is_intact = false,
                }
                is_wanted
            }),
            Cut::Streamed { .. } => is_wanted = take(&text),
            Cut::Gap(_) => is_intact = false,
            Cut::End { inside_block } => return Ok(is_intact && !inside_block),
        }
    }
    Ok(is_intact)
}
