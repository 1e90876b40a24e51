//! Tells an event log from the files that get mistaken for one.

use memchr::memmem;

use crate::ingest::Lines;

/// Whether the line, which may be cut, is one of Spark's events.
pub fn is_event(line: &[u8]) -> bool {
    const NAMES: [&[u8]; 4] = [
        b"SparkListener",
        b"org.apache.spark.",
        b"DBCEvent",
        b"com.databricks.",
    ];
    let names_event = |key: usize| {
        let value = line[key + br#""Event""#.len()..]
            .trim_ascii_start()
            .strip_prefix(b":");
        let name = value.and_then(|value| value.trim_ascii_start().strip_prefix(b"\""));
        name.is_some_and(|name| NAMES.iter().any(|known| name.starts_with(known)))
    };
    without_mark(line).starts_with(b"{") && memmem::find_iter(line, br#""Event""#).any(names_event)
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .trim_ascii_start()
}

/// Whether the whole of a file could be a log that was cut before its first event's name.
pub fn is_cut_first_event(text: &[u8]) -> bool {
    let text = without_mark(text);
    !text.is_empty()
        && [
            br#"{"Event":"SparkListener"#.as_slice(),
            br#"{"Event":"DBCEvent"#,
        ]
        .iter()
        .any(|start| start.starts_with(text))
}

/// What a file that holds no event is instead, and what to do about it, from its first decoded bytes.
pub fn explain(head: &[u8]) -> String {
    let text = without_mark(head);
    let contains = |needle: &[u8]| memmem::find(text, needle).is_some();
    let first_line = Lines::new(text)
        .next()
        .map_or(text, |(_, line)| line)
        .trim_ascii_end();
    let other_format = [
        (
            b"\x04\x22\x4d\x18".as_slice(),
            "an LZ4 frame, which Spark does not write; unpack it with `lz4 -d`",
        ),
        (b"\xfd7zXZ\0", "xz-compressed; unpack it with `xz -d`"),
        (b"BZh", "bzip2-compressed; unpack it with `bzip2 -d`"),
        (b"7z\xbc\xaf", "a 7-Zip archive; unpack it first"),
        (
            b"\xff\x06\0\0sNaPpY",
            "in snappy's framing format, which Spark does not write; unpack it first",
        ),
        (b"PAR1", "a Parquet file"),
    ];
    let what = match other_format
        .iter()
        .find(|(magic, _)| head.starts_with(magic))
    {
        Some((_, what)) => what,
        None if text.is_empty() => "empty",
        None if matches!(
            head,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..]
        ) =>
        {
            "UTF-16 text, as PowerShell's `>` writes it; download it again, or use `iconv -f UTF-16 -t UTF-8`"
        }
        None if text.starts_with(b"[") && contains(br#""Event""#) => {
            "one JSON array; put each event on a line with `jq -c '.[]'`"
        }
        None if first_line == b"{" && contains(br#""Event""#) => {
            "pretty-printed JSON; put each event on one line with `jq -c .`"
        }
        None if [b" INFO ".as_slice(), b" WARN ", b" ERROR ", br#""level":""#]
            .into_iter()
            .any(contains) =>
        {
            "a text log, such as a driver's output; event logs are in the directory set by spark.eventLog.dir"
        }
        None if text.starts_with(b"<") => {
            "HTML or XML, perhaps a login or error page saved in its place"
        }
        None if text.starts_with(b"{") || text.starts_with(b"[") => {
            "JSON that holds no Spark events"
        }
        None if text.iter().all(|byte| *byte == 0) => {
            "nothing but zero bytes, as a crash can leave a file"
        }
        None if text.contains(&0) => "binary data in no format that Spark writes",
        None => "text that holds no Spark events",
    };
    format!("it is {what}")
}
