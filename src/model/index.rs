//! The kinds of index into an [`super::Application`]. They stay the same as the log grows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Executor, Failure, Job, Stage, Sym};
use crate::event::Plan;

/// Declares a type that can index a `Vec` of one kind of item, and no other.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident $(for $item:ty)?) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        pub struct $name(u32);

        impl $name {
            pub fn new(position: usize) -> Self {
                Self(position as u32)
            }

            pub fn position(self) -> usize {
                self.0 as usize
            }
        }

        $(
            impl std::ops::Index<$name> for Vec<$item> {
                type Output = $item;

                fn index(&self, index: $name) -> &$item {
                    &self[index.position()]
                }
            }

            impl std::ops::IndexMut<$name> for Vec<$item> {
                fn index_mut(&mut self, index: $name) -> &mut $item {
                    &mut self[index.position()]
                }
            }
        )?
    };
}

index_type! {
    /// A job. Spark's own id for it is [`Job::id`].
    JobIndex for Arc<Job>
}

index_type! {
    /// One attempt of a stage.
    StageIndex for Arc<Stage>
}

index_type! {
    /// One life of an executor.
    ExecutorIndex for Executor
}

index_type! {
    /// A plan, which many executions may share.
    PlanIndex for Arc<Plan<Sym>>
}

index_type! {
    /// An error's kind and text, which many tasks may share.
    FailureId for Failure
}

index_type! {
    /// One attempt of a task. Rows are in the order in which tasks ended, and running tasks come
    /// last. So the row of a running task is the one index that does change.
    TaskRow
}
