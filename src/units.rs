//! Durations, sizes, counts and times, as people read and type them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub const SECOND: i64 = 1_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const NANOS_PER_MILLI: i64 = 1_000_000;
pub const MIB: i64 = 1 << 20;

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// An identifier: printed without separators.
    Id,
    Count,
    Bytes,
    Millis,
    Nanos,
    /// Milliseconds since the epoch.
    Time,
}

impl Unit {
    pub fn show(self, value: i64, zone: &Zone) -> String {
        match self {
            Unit::Id => value.to_string(),
            Unit::Count => count(value),
            Unit::Bytes => bytes(value),
            Unit::Millis => duration(value),
            Unit::Nanos if (1..NANOS_PER_MILLI).contains(&value) => "<1ms".into(),
            Unit::Nanos => duration(value / NANOS_PER_MILLI),
            Unit::Time => zone.date_time(value),
        }
    }

    /// Reads `1.5g`, `1m30s`, `10k` or `2027-01-02T10:00` as a value in this unit. A bare number is taken as it is.
    pub fn parse(self, text: &str, zone: &Zone) -> Option<i64> {
        if let Ok(exact) = text.parse() {
            return Some(exact);
        }
        let millis = |suffix: &str| match suffix {
            "ms" => Some(1),
            "s" => Some(SECOND),
            "m" | "min" => Some(MINUTE),
            "h" => Some(HOUR),
            "d" => Some(DAY),
            _ => None,
        };
        match self {
            Unit::Id => None,
            Unit::Count => sum_of_terms(text, |suffix| power(suffix, 1000, &["", "k", "m", "b"])),
            Unit::Bytes => sum_of_terms(text, |suffix| {
                power(
                    suffix.trim_end_matches('b').trim_end_matches('i'),
                    1024,
                    &["", "k", "m", "g", "t", "p"],
                )
            }),
            Unit::Millis => sum_of_terms(text, millis),
            Unit::Nanos => sum_of_terms(text, |suffix| Some(millis(suffix)? * NANOS_PER_MILLI)),
            Unit::Time => zone.parse(text),
        }
    }

    /// Examples of what [`Unit::parse`] takes, for error messages.
    pub fn examples(self) -> &'static str {
        match self {
            Unit::Id => "a whole number",
            Unit::Count => "a number such as 200 or 10k",
            Unit::Bytes => "a size such as 512k or 1.5g",
            Unit::Millis | Unit::Nanos => "a duration such as 500ms, 30s or 1h30m",
            Unit::Time => "a time such as 2027-01-02 or 2027-01-02T10:30",
        }
    }
}

fn power(suffix: &str, base: i64, suffixes: &[&str]) -> Option<i64> {
    suffixes
        .iter()
        .position(|known| *known == suffix)
        .map(|exponent| base.pow(exponent as u32))
}

fn sum_of_terms(text: &str, scale: impl Fn(&str) -> Option<i64>) -> Option<i64> {
    let text = text.to_ascii_lowercase().replace(',', "");
    let (mut rest, mut sum) = (text.as_str(), None);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(
            rest.find(|c: char| c.is_ascii_alphabetic())
                .unwrap_or(rest.len()),
        );
        let (suffix, after) = after.split_at(
            after
                .find(|c: char| !c.is_ascii_alphabetic())
                .unwrap_or(after.len()),
        );
        *sum.get_or_insert(0.0) += number.parse::<f64>().ok()? * scale(suffix)? as f64;
        rest = after;
    }
    sum.map(|sum: f64| sum.round() as i64)
}

/// A size in a Spark setting, such as `4g`, in bytes. A bare number counts in `unit`.
pub fn spark_size(text: &str, unit: i64) -> Option<i64> {
    let text = text.trim();
    text.parse::<i64>().map_or_else(
        |_| Unit::Bytes.parse(text, &Zone::UTC),
        |count| count.checked_mul(unit),
    )
}

/// `45ms`, `3.2s`, `14m 02s`, `2h 05m`, `3d 4h`.
pub fn duration(millis: i64) -> String {
    match millis {
        ..0 => format!("-{}", duration(millis.saturating_neg())),
        0..SECOND => format!("{millis}ms"),
        SECOND..MINUTE => format!("{}.{}s", millis / SECOND, millis % SECOND / 100),
        MINUTE..HOUR => format!("{}m {:02}s", millis / MINUTE, millis % MINUTE / SECOND),
        HOUR..DAY => format!("{}h {:02}m", millis / HOUR, millis % HOUR / MINUTE),
        DAY.. => format!("{}d {}h", millis / DAY, millis % DAY / HOUR),
    }
}

/// `512 B`, `1.5 KiB`, `96 MiB`.
pub fn bytes(bytes: i64) -> String {
    let mut value = bytes as f64;
    let mut names = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].as_slice();
    while value.abs() >= 999.5 {
        value /= 1024.0;
        names = &names[1..];
    }
    let decimals = usize::from(names[0] != "B" && value.abs() < 99.95);
    format!("{value:.decimals$} {}", names[0])
}

/// `48,210`.
pub fn count(count: i64) -> String {
    let digits = count.unsigned_abs().to_string();
    let mut grouped = String::from(if count < 0 { "-" } else { "" });
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 job`, `1,200 jobs`.
pub fn plural(number: impl TryInto<i64>, noun: &str) -> String {
    match number.try_into().unwrap_or(i64::MAX) {
        1 => format!("1 {noun}"),
        many => format!("{} {noun}s", count(many)),
    }
}

/// `3 minutes ago`. It is coarse, so that a screen that shows it seldom changes.
pub fn ago(millis: i64) -> String {
    match millis {
        ..MINUTE => "under a minute ago".into(),
        MINUTE..7_200_000 => format!("{} ago", plural(millis / MINUTE, "minute")),
        7_200_000..172_800_000 => format!("{} ago", plural(millis / HOUR, "hour")),
        _ => format!("{} ago", plural(millis / DAY, "day")),
    }
}

/// `71%`.
pub fn percent(part: i64, whole: i64) -> String {
    format!("{:.0}%", part as f64 * 100.0 / whole.max(1) as f64)
}

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

/// The time zone in which times are shown and typed.
#[derive(Clone, Debug)]
pub struct Zone {
    zone: TimeZone,
    local: bool,
}

impl Zone {
    pub const UTC: Zone = Zone {
        zone: TimeZone::UTC,
        local: false,
    };

    pub fn local() -> Self {
        Self {
            zone: TimeZone::system(),
            local: true,
        }
    }

    pub fn is_local(&self) -> bool {
        self.local
    }

    /// For the heading of a column of times, which may span a change of offset.
    pub fn label(&self) -> &'static str {
        if self.local { "local" } else { "UTC" }
    }

    pub fn format(&self, millis: i64, pattern: &str) -> String {
        match Timestamp::from_millisecond(millis) {
            Ok(time) => time
                .to_zoned_datetime(self.zone.clone())
                .strftime(pattern)
                .to_string(),
            Err(_) => millis.to_string(),
        }
    }

    pub fn date_time(&self, millis: i64) -> String {
        self.format(millis, "%F %T")
    }

    /// A time that stands alone, and so names its zone.
    pub fn labelled(&self, millis: i64) -> String {
        self.format(millis, "%F %T %Z")
    }

    /// Reads an ISO date or time; one without an offset is in this zone.
    pub fn parse(&self, text: &str) -> Option<i64> {
        let civil = || self.zone.to_timestamp(text.parse().ok()?).ok();
        text.parse()
            .ok()
            .or_else(civil)
            .map(Timestamp::as_millisecond)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_well() {
        let shown = [45, 3_250, 842_000, 7_500_000, 273_600_000, -5].map(duration);
        assert_eq!(
            shown,
            ["45ms", "3.2s", "14m 02s", "2h 05m", "3d 4h", "-5ms"]
        );
        assert_eq!(
            [0, 1536, 1023, 196 * MIB, i64::MAX].map(bytes),
            ["0 B", "1.5 KiB", "1.0 KiB", "196 MiB", "8.0 EiB"]
        );
        assert_eq!(
            [0, -1234, 1_000_000].map(count),
            ["0", "-1,234", "1,000,000"]
        );
        assert_eq!(
            Zone::UTC.labelled(1_798_893_095_107),
            "2027-01-02 12:31:35 UTC"
        );
    }

    #[test]
    fn typed_values_take_the_unit_of_their_column() {
        let parse = |unit: Unit, text| unit.parse(text, &Zone::UTC);
        assert_eq!(parse(Unit::Millis, "1m30s"), Some(90_000));
        assert_eq!(parse(Unit::Nanos, "1.5s"), Some(1_500_000_000));
        assert_eq!(parse(Unit::Bytes, "1.5GiB"), Some(3 << 29));
        assert_eq!(parse(Unit::Count, "10k"), Some(10_000));
        assert_eq!(parse(Unit::Time, "1970-01-02"), Some(DAY));
        assert_eq!(parse(Unit::Time, "1970-01-01T02:00+01:00"), Some(HOUR));
        assert_eq!(
            [
                parse(Unit::Millis, "1g"),
                parse(Unit::Bytes, ""),
                parse(Unit::Millis, "s")
            ],
            [None; 3]
        );
    }
}
