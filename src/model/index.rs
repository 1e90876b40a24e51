//! The kinds of index into an [`super::Application`].

pub type JobIndex = u32;
pub type StageIndex = u32;
pub type ExecutorIndex = u32;
pub type PlanIndex = u32;
