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
    header(codec)
        .iter()
        .copied()
        .chain(text.chunks(flush_bytes).flat_map(|text| flush(codec, text)))
        .collect()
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
    let (mut body, mut seen) = (Vec::new(), vec![usize::MAX; 1 << 14]);
    let literals = |body: &mut Vec<u8>, text: &[u8]| {
        text.chunks(32)
            .for_each(|run| body.extend([&[run.len() as u8 - 1], run].concat()))
    };
    let (mut at, mut pending) = (0, 0);
    while let Some(&[a, b, c]) = text[at..].first_chunk() {
        let slot = (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 18) as usize;
        let earlier = Some(std::mem::replace(&mut seen[slot], at))
            .filter(|earlier| *earlier < at && at - earlier <= 8192);
        let length = earlier.map_or(0, |earlier| {
            text[at..]
                .iter()
                .zip(&text[earlier..])
                .take(264)
                .take_while(|(a, b)| a == b)
                .count()
        });
        let Some(distance) = earlier
            .filter(|_| length >= 3)
            .map(|earlier| at - earlier - 1)
        else {
            at += 1;
            continue;
        };
        literals(&mut body, &text[pending..at]);
        body.push(((length - 2).min(7) << 5 | distance >> 8) as u8);
        body.extend(length.checked_sub(9).map(|more| more as u8));
        body.push(distance as u8);
        (at, pending) = (at + length, at + length);
    }
    literals(&mut body, &text[pending..]);
    let size = |bytes: &[u8]| (bytes.len() as u16).to_be_bytes();
    match body.len() < text.len() {
        true => [b"ZV\x01".as_slice(), &size(&body), &size(text), &body].concat(),
        false => [b"ZV\0".as_slice(), &size(text), text].concat(),
    }
}
