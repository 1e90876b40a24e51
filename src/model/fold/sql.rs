//! The lives of SQL executions, and which stages report to them.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::Fold;
use crate::event::{
    DriverUpdates, FailureKind, Plan, SqlEnd, SqlStart, SqlUpdate, StageInfo, Text,
};
use crate::model::Execution;
use crate::model::sql::{Sampled, set_order};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct LiveSql {
    /// The plan in force for each running execution. Only its last is kept for good.
    plans: FxHashMap<i64, Arc<Plan<Text>>>,
    /// By stage id. A job that lists the stage, or a new attempt, begins it afresh.
    sampled: FxHashMap<i32, Sampled>,
    /// Places in the application's plans, by their hash. A stream logs the same plan for every batch.
    plan_places: FxHashMap<u64, u32>,
}

impl Fold {
    fn execution(&mut self, id: i64) -> &mut Execution {
        Arc::make_mut(self.app.executions.entry(id).or_insert_with(|| {
            Arc::new(Execution {
                id,
                root: id,
                ..Execution::default()
            })
        }))
    }

    pub(super) fn start_execution(&mut self, start: SqlStart) {
        let strings = &mut self.app.strings;
        let settings: String = start
            .modified_configs
            .iter()
            .map(|(key, value)| {
                format!(
                    "{key}={}\n",
                    crate::text::line(&strings.setting(key, value))
                )
            })
            .collect();
        let (description, query_id) = (
            strings.intern_some(start.description.as_deref()),
            strings.intern_some(start.query_id.as_deref()),
        );
        let (details, settings) = (strings.intern(&start.details), strings.intern(&settings));
        let execution = self.execution(start.execution_id);
        (
            execution.description,
            execution.query_id,
            execution.details,
            execution.settings,
        ) = (description, query_id, details, settings);
        (execution.root, execution.submitted) = (
            start.root_execution_id.unwrap_or(execution.id),
            Some(start.time),
        );
        self.update_execution(SqlUpdate {
            execution_id: start.execution_id,
            plan: start.plan,
            sql_plan_metrics: Vec::new(),
        });
    }

    pub(super) fn update_execution(
        &mut self,
        SqlUpdate {
            execution_id,
            plan,
            sql_plan_metrics,
        }: SqlUpdate,
    ) {
        let line = self.line;
        let execution = self.execution(execution_id);
        let ids = plan
            .metrics()
            .map(|metric| metric.accumulator)
            .chain(sql_plan_metrics.iter().map(|metric| metric.accumulator_id));
        let mut new: Vec<_> = ids
            .filter(|id| execution.known_from(*id).is_none())
            .collect();
        new.sort_unstable();
        let runs = new
            .chunk_by(|a, b| a.abs_diff(*b) <= 1)
            .map(|run| (run[0]..run[run.len() - 1].saturating_add(1), line));
        execution.known.extend(runs);
        execution.known.sort_by_key(|(ids, _)| ids.start);
        if !plan.operators.is_empty() {
            execution.plan_lines =
                Some((execution.plan_lines.map_or(line, |(first, _)| first), line));
            let has_ended = execution.end_line.is_some();
            self.sql.plans.insert(execution_id, Arc::new(plan));
            if has_ended {
                self.publish_plan(execution_id);
            }
        }
    }

    pub(super) fn update_from_driver(&mut self, updates: DriverUpdates) {
        if self
            .app
            .execution(updates.execution_id)
            .is_some_and(|execution| execution.end_line.is_none())
        {
            self.execution(updates.execution_id)
                .driver_updates
                .extend(updates.accum_updates);
        }
    }

    pub(super) fn end_execution(&mut self, end: &SqlEnd) {
        if self
            .app
            .execution(end.execution_id)
            .is_none_or(|execution| execution.end_line.is_some())
        {
            return;
        }
        let failure = end
            .error_message
            .as_ref()
            .filter(|error| !error.is_empty())
            .map(|error| self.failure(FailureKind::Exception, error, None));
        self.publish_execution(end.execution_id);
        let line = self.line;
        let execution = self.execution(end.execution_id);
        (execution.completed, execution.end_line) = (Some(end.time), Some(line));
        (execution.failure, execution.has_verdict) = (failure, end.error_message.is_some());
    }

    pub(super) fn add_job_to_execution(&mut self, id: i64, job: i32, stages: &[StageInfo]) {
        let execution = self.execution(id);
        execution.jobs.push(job);
        execution
            .stage_ids
            .extend(stages.iter().map(|stage| stage.id));
        if !execution.known.is_empty() {
            let sampled = |stage: &StageInfo| {
                (
                    stage.id,
                    Sampled {
                        stage: (stage.id, 0),
                        from_line: self.line,
                        slots: stage.tasks.into(),
                    },
                )
            };
            self.sql.sampled.extend(stages.iter().map(sampled));
        }
    }

    pub(super) fn sample_attempt(&mut self, info: &StageInfo) {
        if let Some(sampled) = self
            .sql
            .sampled
            .get_mut(&info.id)
            .filter(|sampled| sampled.stage != info.key())
        {
            (sampled.stage, sampled.from_line) = (info.key(), self.line);
        }
    }

    fn publish_plan(&mut self, id: i64) {
        let Some(plan) = self.sql.plans.remove(&id) else {
            return;
        };
        let base = plan
            .metrics()
            .map(|metric| metric.accumulator)
            .min()
            .unwrap_or(0);
        let (plan, plans) = (
            plan.map(base, |text| self.app.strings.intern(text)),
            &mut self.app.plans,
        );
        let place = self
            .sql
            .plan_places
            .entry(FxBuildHasher.hash_one(&plan))
            .or_insert(u32::MAX);
        if plans
            .get(*place as usize)
            .is_none_or(|known| **known != plan)
        {
            *place = plans.len() as u32;
            plans.push(Arc::new(plan));
        }
        let place = *place;
        self.execution(id).plan = Some((place, base));
    }

    fn publish_execution(&mut self, id: i64) {
        self.publish_plan(id);
        let stages = set_order(self.execution(id).stage_ids.iter().copied());
        let sampled = stages
            .iter()
            .filter_map(|stage| self.sql.sampled.get(stage).copied())
            .collect();
        self.execution(id).sampled = sampled;
    }

    pub(super) fn publish_running_executions(&mut self) {
        let mut running: Vec<_> = self.sql.plans.keys().copied().collect();
        running.sort_unstable();
        running
            .into_iter()
            .for_each(|id| self.publish_execution(id));
    }
}
