//! Query plans: their operators, what each one measured, and where it ran.

mod figures;
mod measured;
mod operators;

pub use figures::{OperatorFigures, metric_total, row_readings};
pub use measured::{MeasuredPlan, PlanVersion, read_details};
pub use operators::{
    OperatorCounts, count_changes, count_operators, long_queries_with, operator_names, operators_in,
};
