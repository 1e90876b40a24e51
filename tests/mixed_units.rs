//! Filters on a column whose rows have different units.

mod common;

use common::{HEALTHY, Sandbox, asset};
use serde_json::Value;

fn metrics(filter: &str) -> Vec<Value> {
    let log = asset(HEALTHY);
    let arguments = [
        "sql",
        log.to_str().unwrap(),
        "--id=1",
        "--metrics",
        "--filter",
        filter,
    ];
    Sandbox::new().json(&arguments).as_array().unwrap().clone()
}

/// The metrics whose total is over the bound that `bound_in` gives for their unit.
fn over(bound_in: fn(&str) -> Option<i64>) -> Vec<Value> {
    let mut rows = metrics("");
    rows.retain(|row| {
        let bound = bound_in(row["unit"].as_str().unwrap());
        bound.is_some() && row["total"].as_i64() > bound
    });
    assert!(!rows.is_empty());
    rows
}

#[test]
fn each_row_reads_the_value_in_its_own_unit() {
    let one_m = over(|unit| match unit {
        "ms" => Some(60_000),
        "ns" => Some(60_000_000_000),
        "bytes" => Some(1 << 20),
        _ => Some(1_000_000),
    });
    assert_eq!(metrics("total>1m"), one_m);

    let one_millisecond = over(|unit| match unit {
        "ms" => Some(1),
        "ns" => Some(1_000_000),
        _ => None,
    });
    assert_eq!(metrics("total>1ms"), one_millisecond);
    assert!(one_millisecond.iter().any(|row| row["unit"] == "ns"));

    assert_eq!(metrics("total>1,000"), over(|_| Some(1_000)));
}
