//! Decodes one zstd frame or gzip member a little at a time, since it may be any size.

use flate2::{Decompress, FlushDecompress, Status};
use zstd::zstd_safe::{DCtx, InBuffer, OutBuffer, ResetDirective};

use super::{BlockError, Codec};

pub enum Stream {
    Zstd(DCtx<'static>),
    Gzip(Decompress),
}

pub struct Step {
    pub consumed: usize,
    /// The frame is over, and all its text has been written.
    pub ended: bool,
}

impl Stream {
    pub fn new(codec: Codec) -> Self {
        match codec {
            Codec::Gzip => Self::Gzip(Decompress::new_gzip(15)),
            _ => Self::Zstd(DCtx::create()),
        }
    }

    /// Gets ready for a new frame, keeping buffers where the library can.
    pub fn restart(&mut self, codec: Codec) {
        let kept = match (&mut *self, codec) {
            (Self::Zstd(context), Codec::Zstd) => {
                context.reset(ResetDirective::SessionOnly).is_ok()
            }
            _ => false,
        };
        if !kept {
            *self = Self::new(codec);
        }
    }

    /// Appends to `out` until it is at its capacity, `input` is used up, or the frame ends.
    pub fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<Step, BlockError> {
        match self {
            Self::Zstd(context) => {
                let (mut input, filled) = (InBuffer::around(input), out.len());
                let wanted =
                    context.decompress_stream(&mut OutBuffer::around_pos(out, filled), &mut input);
                Ok(Step {
                    ended: wanted.map_err(super::zstd::error)? == 0,
                    consumed: input.pos(),
                })
            }
            Self::Gzip(inflater) => {
                let before = inflater.total_in();
                let status = inflater
                    .decompress_vec(input, out, FlushDecompress::None)
                    .map_err(BlockError::corrupt)?;
                Ok(Step {
                    consumed: (inflater.total_in() - before) as usize,
                    ended: status == Status::StreamEnd,
                })
            }
        }
    }
}
