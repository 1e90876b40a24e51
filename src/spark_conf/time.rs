//! Spark's time strings.

/// What [`seconds`] takes, for error messages.
pub const TIME_FORMS: &str = "one whole number and an optional unit (us, ms, s, m, min, h or d), \
    such as 7d or 36h; a bare number is seconds";

/// Reads `7d` or `90` as Spark does: one integer, in seconds unless it has a unit. The result is
/// cut down to whole seconds.
pub fn seconds(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    let unit_start = text.find(|c: char| c.is_ascii_lowercase());
    let (number, unit) = text.split_at(unit_start.unwrap_or(text.len()));
    // Rust would take a plus sign, but Spark does not.
    if number.starts_with('+') {
        return None;
    }
    let number: i64 = number.parse().ok()?;
    Some(match unit {
        "us" => number / 1_000_000,
        "ms" => number / 1_000,
        "" | "s" => number,
        "m" | "min" => number.saturating_mul(60),
        "h" => number.saturating_mul(3_600),
        "d" => number.saturating_mul(86_400),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn time_strings_follow_spark() {
        let good = ["7", " 7D ", "90min", "2m", "1999ms", "-1", "999999us"];
        assert_eq!(
            good.map(seconds),
            [7, 604_800, 5_400, 120, 1, -1, 0].map(Some)
        );
        assert_eq!(
            ["1.5d", "7 d", "1w", "1h30m", "", "d", "+7d", "\"7d\""].map(seconds),
            [None; 8]
        );
    }
}
