//! Quantiles as Spark takes them.

/// The value at rank `min(floor(q * n), n - 1)` for each `q`, with no interpolation. Reorders `values`.
pub fn quantiles(values: &mut [i64], at: &[f64]) -> Vec<i64> {
    let Some(last) = values.len().checked_sub(1) else {
        return vec![0; at.len()];
    };
    if values.iter().all(|value| *value == values[0]) {
        return vec![values[0]; at.len()];
    }
    // Everything before `ordered` is no greater than anything after it.
    let mut ordered = 0;
    let select = |q: &f64| {
        let rank = ((q * (last + 1) as f64) as usize).min(last);
        let from = if rank >= ordered { ordered } else { 0 };
        ordered = rank;
        *values[from..].select_nth_unstable(rank - from).1
    };
    at.iter().map(select).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ranks_are_floored_and_may_come_in_any_order() {
        assert_eq!(
            super::quantiles(&mut [40, 10, 30, 20], &[0.0, 0.5, 1.0, 0.25, 0.74]),
            [10, 30, 40, 20, 30]
        );
    }
}
