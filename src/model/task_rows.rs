//! The rows of all tasks, grouped by stage.

use super::{Application, StageIndex, TaskRow};

#[derive(Clone)]
pub struct RowsByStage {
    /// For each stage, where its rows begin. A last entry ends those of the last stage.
    starts: Vec<u32>,
    rows: Vec<TaskRow>,
}

impl RowsByStage {
    /// A counting sort, which keeps the rows of each stage in their order.
    pub fn of(app: &Application) -> Self {
        let mut starts = vec![0u32; app.stages.len() + 1];
        for task in app.all_tasks() {
            starts[task.stage_index().position() + 1] += 1;
        }
        for stage in 1..starts.len() {
            starts[stage] += starts[stage - 1];
        }
        let mut next_free = starts.clone();
        let mut rows = vec![TaskRow::new(0); app.tasks.len()];
        for task in app.all_tasks() {
            let next = &mut next_free[task.stage_index().position()];
            rows[*next as usize] = task.row;
            *next += 1;
        }
        Self { starts, rows }
    }

    pub fn rows(&self, stage: StageIndex) -> &[TaskRow] {
        let start = self.starts[stage.position()] as usize;
        let end = self.starts[stage.position() + 1] as usize;
        &self.rows[start..end]
    }
}
