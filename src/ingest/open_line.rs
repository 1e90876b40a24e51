//! The start of a line whose end has not been read.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::event::{Lines, RawLine};
use crate::limits::LINE_BYTES;

/// A buffer that has grown past this for one long line is given back afterwards.
const KEPT_CAPACITY: usize = 16 << 20;

/// Its text is never stored: a cut line cannot be masked for certain, and cannot be joined to its
/// end once it has been. Only its [`Fingerprint`] is, by which it is found again in the log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OpenLine {
    #[serde(skip)]
    text: Vec<u8>,
    /// The length so far of a line that is over the limit, and so is not kept.
    overlong_bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    length: usize,
    hash: u64,
}

impl Fingerprint {
    fn of(text: &[u8]) -> Self {
        Self {
            length: text.len(),
            hash: XxHash3_64::oneshot(text),
        }
    }
}

impl OpenLine {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn line(&self) -> RawLine<'_> {
        RawLine::new(&self.text)
    }

    /// The line, or no line if it is empty.
    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.text)
    }

    pub(super) fn overlong_bytes(&self) -> u64 {
        self.overlong_bytes
    }

    pub(super) fn extend(&mut self, text: &[u8]) {
        let length = self.text.len() + text.trim_ascii_end().len();
        if self.overlong_bytes == 0 && length <= LINE_BYTES {
            self.text.extend_from_slice(text);
        } else {
            self.overlong_bytes += (self.text.len() + text.len()) as u64;
            self.text = Vec::new();
        }
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.text.shrink_to(KEPT_CAPACITY);
        self.overlong_bytes = 0;
    }

    /// `None` if there is no text to find again.
    pub(super) fn fingerprint(&self) -> Option<Fingerprint> {
        (!self.is_empty()).then(|| Fingerprint::of(&self.text))
    }

    /// Takes the text back from the line as the log has it now, which may have grown. Returns
    /// false if the line does not begin as it did.
    pub(super) fn restore(&mut self, fingerprint: Fingerprint, line: RawLine) -> bool {
        #[expect(clippy::disallowed_methods, reason = "the text stays raw")]
        let text = line
            .unmasked()
            .get(..fingerprint.length)
            .unwrap_or_default();
        self.text = text.to_vec();
        Fingerprint::of(text) == fingerprint
    }
}
