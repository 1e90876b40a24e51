//! Decodes one zstd frame or gzip member a little at a time, since it may be any size.

use flate2::{Decompress, FlushDecompress, Status};
use zstd::zstd_safe::{DCtx, InBuffer, OutBuffer, ResetDirective};

use super::{BlockError, Codec};

/// The largest window that deflate has, so that any member can be read.
const GZIP_WINDOW_BITS: u8 = 15;

pub enum Stream {
    Zstd(DCtx<'static>),
    Gzip(Decompress),
}

/// What one call of [`Stream::decode`] has done.
pub struct Step {
    /// The bytes of input that it used.
    pub consumed: usize,
    /// The frame is over, and all its text has been written.
    pub ended: bool,
}

impl Stream {
    /// `codec` is one that [has unbounded blocks](Codec::has_unbounded_blocks).
    pub fn new(codec: Codec) -> Self {
        match codec {
            Codec::Gzip => Self::Gzip(Decompress::new_gzip(GZIP_WINDOW_BITS)),
            _ => Self::Zstd(DCtx::create()),
        }
    }

    /// Gets ready for a new frame, keeping buffers where the library can.
    pub(super) fn restart(&mut self, codec: Codec) {
        if let Self::Zstd(context) = self
            && codec == Codec::Zstd
            && context.reset(ResetDirective::SessionOnly).is_ok()
        {
            return;
        }
        *self = Self::new(codec);
    }

    /// Appends to `out` until it is at its capacity, `input` is used up, or the frame ends.
    pub fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<Step, BlockError> {
        match self {
            Self::Zstd(context) => decode_zstd(context, input, out),
            Self::Gzip(inflater) => decode_gzip(inflater, input, out),
        }
    }
}

fn decode_zstd(context: &mut DCtx, input: &[u8], out: &mut Vec<u8>) -> Result<Step, BlockError> {
    let filled = out.len();
    let mut out = OutBuffer::around_pos(out, filled);
    let mut input = InBuffer::around(input);
    let wanted_bytes = context
        .decompress_stream(&mut out, &mut input)
        .map_err(super::zstd::block_error)?;
    Ok(Step {
        consumed: input.pos(),
        ended: wanted_bytes == 0,
    })
}

fn decode_gzip(
    inflater: &mut Decompress,
    input: &[u8],
    out: &mut Vec<u8>,
) -> Result<Step, BlockError> {
    let consumed_before = inflater.total_in();
    let status = inflater
        .decompress_vec(input, out, FlushDecompress::None)
        .map_err(BlockError::corrupt)?;
    Ok(Step {
        consumed: (inflater.total_in() - consumed_before) as usize,
        ended: status == Status::StreamEnd,
    })
}
