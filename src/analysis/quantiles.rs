//! Quantiles as Spark takes them, and the median that rules compare with.

/// The value at rank `min(floor(q * n), n - 1)` for each `q` of `at`, with no interpolation.
/// Gives zeros where there are no values. Reorders `values`.
pub fn quantiles(values: &mut [i64], at: &[f64]) -> Vec<i64> {
    let Some(&first) = values.first() else {
        return vec![0; at.len()];
    };
    if values.iter().all(|value| *value == first) {
        return vec![first; at.len()];
    }
    let mut found = Vec::with_capacity(at.len());
    // A selection leaves only smaller values before its rank, so a higher rank can skip those.
    let mut previous_rank = 0;
    for quantile in at {
        let rank = ((quantile * values.len() as f64) as usize).min(values.len() - 1);
        let skipped = if rank >= previous_rank {
            previous_rank
        } else {
            0
        };
        let (_, value, _) = values[skipped..].select_nth_unstable(rank - skipped);
        found.push(*value);
        previous_rank = rank;
    }
    found
}

/// The middle value, or the lower of the two middle ones: of two tasks, the slow one must not be
/// the usual one. Gives zero where there are no values. Reorders `values`.
pub fn lower_median(values: &mut [i64]) -> i64 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0;
    };
    let (_, median, _) = values.select_nth_unstable(last / 2);
    *median
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_floored_and_may_come_in_any_order() {
        assert_eq!(
            quantiles(&mut [40, 10, 30, 20], &[0.0, 0.5, 1.0, 0.25, 0.74]),
            [10, 30, 40, 20, 30]
        );
    }

    #[test]
    fn the_median_of_an_even_number_is_the_lower_middle() {
        assert_eq!(lower_median(&mut [40, 10, 30, 20]), 20);
        assert_eq!(lower_median(&mut [30, 10, 20]), 20);
        assert_eq!(lower_median(&mut []), 0);
    }
}
