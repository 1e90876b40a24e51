//! Sums over a query.

use crate::event::Metrics;
use crate::model::{Application, Execution};

impl Application {
    /// The sum over the stages that ran for it.
    pub fn totals_of(&self, execution: &Execution) -> Metrics {
        let (mut totals, ids) = (
            Metrics::default(),
            execution
                .stage_ids
                .iter()
                .collect::<std::collections::BTreeSet<_>>(),
        );
        let stages = ids
            .into_iter()
            .flat_map(|id| self.attempts(*id))
            .map(|place| &self.stages[place as usize]);
        stages
            .filter(|stage| {
                self.execution_of(stage)
                    .is_some_and(|own| own.id == execution.id)
            })
            .for_each(|stage| totals.add(&stage.totals));
        totals
    }
}
