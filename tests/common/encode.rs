//! Compresses text in the framings that Spark writes.

use std::io::Write;

pub const CODECS: [&str; 6] = ["plain", "zstd", "lz4", "snappy", "lzf", "gzip"];

/// What a file in the codec begins with.
pub fn header(codec: &str) -> &'static [u8] {
    if codec == "snappy" {
        b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01"
    } else {
        b""
    }
}

/// The blocks that one flush of the text gives.
pub fn flush(codec: &str, text: &[u8]) -> Vec<u8> {
    match codec {
        "plain" => text.to_vec(),
        "zstd" => zstd::encode_all(text, 1).unwrap(),
        "lz4" => text.chunks(32 << 10).flat_map(lz4_block).collect(),
        "snappy" => text.chunks(32 << 10).flat_map(snappy_block).collect(),
        "lzf" => text.chunks(0xffff).flat_map(lzf_chunk).collect(),
        "gzip" => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(4));
            encoder.write_all(text).unwrap();
            encoder.finish().unwrap()
        }
        _ => panic!("there is no codec {codec}"),
    }
}

/// A whole file, flushed after each `flush_bytes` of text.
pub fn file(codec: &str, text: &[u8], flush_bytes: usize) -> Vec<u8> {
    let mut file = header(codec).to_vec();
    for text in text.chunks(flush_bytes) {
        file.extend(flush(codec, text));
    }
    file
}

fn lz4_block(text: &[u8]) -> Vec<u8> {
    let packed = lz4_flex::block::compress(text);
    let (token, body) = if packed.len() < text.len() {
        (0x25, packed.as_slice())
    } else {
        (0x15, text)
    };
    let checksum = twox_hash::XxHash32::oneshot(0x9747_b28c, text) & 0x0fff_ffff;
    let words = [body.len() as u32, text.len() as u32, checksum].map(u32::to_le_bytes);
    [b"LZ4Block".as_slice(), &[token], words.as_flattened(), body].concat()
}

fn snappy_block(text: &[u8]) -> Vec<u8> {
    let body = snap::raw::Encoder::new().compress_vec(text).unwrap();
    [&(body.len() as u32).to_be_bytes(), body.as_slice()].concat()
}

fn lzf_chunk(text: &[u8]) -> Vec<u8> {
    let body = lzf_compress(text);
    let size = |bytes: &[u8]| (bytes.len() as u16).to_be_bytes();
    if body.len() < text.len() {
        [b"ZV\x01".as_slice(), &size(&body), &size(text), &body].concat()
    } else {
        [b"ZV\0".as_slice(), &size(text), text].concat()
    }
}

/// Writes each repeat of three bytes or more as a reference back, and the rest as literals.
fn lzf_compress(text: &[u8]) -> Vec<u8> {
    let mut body = Vec::new();
    // Where three bytes with each hash were last seen.
    let mut last_seen = vec![None; 1 << 14];
    let mut literals_start = 0;
    let mut at = 0;
    while let Some(&[a, b, c]) = text[at..].first_chunk() {
        let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 18;
        let earlier = last_seen[hash as usize].replace(at);
        let Some(repeat) = earlier.and_then(|earlier| Repeat::find(text, earlier, at)) else {
            at += 1;
            continue;
        };
        push_literals(&mut body, &text[literals_start..at]);
        repeat.push_to(&mut body);
        at += repeat.length;
        literals_start = at;
    }
    push_literals(&mut body, &text[literals_start..]);
    body
}

fn push_literals(body: &mut Vec<u8>, text: &[u8]) {
    for run in text.chunks(32) {
        body.push(run.len() as u8 - 1);
        body.extend(run);
    }
}

/// Text that also stands `distance` bytes earlier.
struct Repeat {
    distance: usize,
    length: usize,
}

impl Repeat {
    /// The repeat at `at` of the text at `earlier`, if LZF can express it.
    fn find(text: &[u8], earlier: usize, at: usize) -> Option<Self> {
        let distance = at - earlier;
        let pairs = text[at..].iter().zip(&text[earlier..]).take(264);
        let length = pairs.take_while(|(a, b)| a == b).count();
        (distance <= 8192 && length >= 3).then_some(Self { distance, length })
    }

    /// Three bits of length and thirteen of distance. A length that fills its bits goes on in a
    /// byte of its own.
    fn push_to(&self, body: &mut Vec<u8>) {
        let length = self.length - 2;
        let distance = self.distance - 1;
        body.push((length.min(7) << 5 | distance >> 8) as u8);
        if length >= 7 {
            body.push((length - 7) as u8);
        }
        body.push(distance as u8);
    }
}
