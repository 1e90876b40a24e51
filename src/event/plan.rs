//! A query's physical plan, reduced to the graph that Spark's SQL page draws.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize};

use super::Text;
use super::json::or_default;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MetricKind {
    Sum,
    Size,
    Millis,
    Nanos,
    /// In tenths.
    Average,
    /// A data source's own, which only its class knows how to sum up.
    Custom,
    /// A vendor's kind.
    Unknown,
}

/// `S` is the type of its strings.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlanMetric<S> {
    pub name: S,
    pub kind: MetricKind,
    pub accumulator: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operator<S> {
    pub name: S,
    /// The operator that takes its rows. For a block of generated code, the one that takes its top operator's.
    pub consumer: Option<u32>,
    /// The block of generated code that it is part of.
    pub block: Option<u32>,
    pub metrics: Vec<PlanMetric<S>>,
    /// For a join, whether its type lets its left and its right side be broadcast.
    pub may_broadcast: [bool; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan<S> {
    /// Each before its inputs. An operator's place is its id on Spark's pages.
    pub operators: Vec<Operator<S>>,
    /// From an exchange or subquery to a further consumer of it.
    pub reuses: Vec<(u32, u32)>,
    /// It has a streaming shuffle, whose two sides run together.
    pub is_pipelined: bool,
}

pub const CODE_BLOCK: &str = "WholeStageCodegen";

/// A plan as it is logged.
#[derive(Deserialize)]
#[serde(from = "Fields")]
pub(super) struct Tree {
    fields: Fields,
    /// Equal for subtrees that Spark takes for the same one.
    digest: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    node_name: Text,
    #[serde(default, deserialize_with = "or_default")]
    simple_string: Text,
    #[serde(default, deserialize_with = "children")]
    children: Vec<Tree>,
    #[serde(default, deserialize_with = "or_default")]
    metrics: Vec<LoggedMetric>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedMetric {
    name: Text,
    pub accumulator_id: i64,
    #[serde(default, deserialize_with = "or_default")]
    metric_type: Text,
}

/// Plans run to thousands of levels, more than a thread's stack is sure to hold.
fn children<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Tree>, D::Error> {
    stacker::maybe_grow(256 << 10, 8 << 20, || or_default(deserializer))
}

impl From<Fields> for Tree {
    fn from(fields: Fields) -> Self {
        let own = FxBuildHasher.hash_one((&fields.node_name, &fields.simple_string));
        Self {
            digest: fields.children.iter().fold(own, |digest, child| {
                FxBuildHasher.hash_one((digest, child.digest))
            }),
            fields,
        }
    }
}

impl From<LoggedMetric> for PlanMetric<Text> {
    fn from(metric: LoggedMetric) -> Self {
        let kind = match &*metric.metric_type {
            "sum" | "" => MetricKind::Sum,
            "size" => MetricKind::Size,
            "timing" => MetricKind::Millis,
            "nsTiming" => MetricKind::Nanos,
            "average" => MetricKind::Average,
            custom if custom.starts_with("v2Custom_") => MetricKind::Custom,
            _ => MetricKind::Unknown,
        };
        Self {
            name: metric.name,
            kind,
            accumulator: metric.accumulator_id,
        }
    }
}

impl Tree {
    /// Drops the wrappers that do no work and joins reused subtrees. Also returns each operator's description.
    pub(super) fn flatten(self) -> (Plan<Text>, Vec<Text>) {
        let (mut plan, mut descriptions) = (Plan::<Text>::default(), Vec::new());
        let mut reusable = FxHashMap::<u64, u32>::default();
        let mut pending = vec![(self, None, None)];
        while let Some((Tree { fields, digest }, consumer, mut block)) = pending.pop() {
            let Fields {
                node_name: name,
                simple_string,
                mut children,
                metrics,
            } = fields;
            let reused = match &*name {
                "BroadcastQueryStage" | "ShuffleQueryStage" | "ReusedExchange" => children
                    .first()
                    .and_then(|child| reusable.get(&child.digest)),
                "Subquery" => reusable.get(&digest),
                _ => None,
            };
            if let Some(edge) = reused.copied().zip(consumer) {
                let is_drawn = || {
                    plan.operators[edge.0 as usize].consumer == consumer
                        || plan.reuses.contains(&edge)
                };
                plan.reuses
                    .extend((&*name != "Subquery" || !is_drawn()).then_some(edge));
                continue;
            }
            let is_wrapper = matches!(
                &*name,
                "InputAdapter"
                    | "BroadcastQueryStage"
                    | "ShuffleQueryStage"
                    | "TableCacheQueryStage"
                    | "ResultQueryStage"
            );
            if (is_wrapper || &*name == "ReusedSubquery") && !children.is_empty() {
                pending.push((
                    children.swap_remove(0),
                    consumer,
                    block.filter(|_| !is_wrapper),
                ));
                continue;
            }
            let (id, is_block) = (plan.operators.len() as u32, name.starts_with(CODE_BLOCK));
            block = block.filter(|_| !is_block && &*name != "Subquery");
            if name.contains("Exchange") || &*name == "Subquery" {
                reusable.insert(digest, id);
                plan.is_pipelined |= simple_string.contains("isPipelined=true");
            }
            let below = if is_block {
                (consumer, Some(id))
            } else {
                (Some(id), block)
            };
            children.truncate(if is_block { 1 } else { usize::MAX });
            pending.extend(
                children
                    .into_iter()
                    .rev()
                    .map(|child| (child, below.0, below.1)),
            );
            let is_of_type = |types: &[&str]| {
                name.contains("Join") && types.iter().any(|kind| simple_string.contains(kind))
            };
            let may_broadcast = [
                is_of_type(&[", Inner", ", RightOuter"]),
                is_of_type(&[", Inner", ", Left"]),
            ];
            plan.operators.push(Operator {
                name,
                consumer,
                block,
                may_broadcast,
                metrics: metrics.into_iter().map(Into::into).collect(),
            });
            descriptions.push(simple_string);
        }
        (plan, descriptions)
    }
}

impl<S> Plan<S> {
    pub fn metrics(&self) -> impl Iterator<Item = &PlanMetric<S>> {
        self.operators.iter().flat_map(|operator| &operator.metrics)
    }

    /// The same plan with other strings, and its accumulators counted from `base`.
    pub fn map<T>(&self, base: i64, mut text: impl FnMut(&S) -> T) -> Plan<T> {
        let mut operator = |Operator {
                                name,
                                consumer,
                                block,
                                metrics,
                                may_broadcast,
                            }: &Operator<S>| {
            let name = text(name);
            let metric = |metric: &PlanMetric<S>| PlanMetric {
                name: text(&metric.name),
                kind: metric.kind,
                accumulator: metric.accumulator.wrapping_sub(base),
            };
            Operator {
                name,
                consumer: *consumer,
                block: *block,
                may_broadcast: *may_broadcast,
                metrics: metrics.iter().map(metric).collect(),
            }
        };
        Plan {
            operators: self.operators.iter().map(&mut operator).collect(),
            reuses: self.reuses.clone(),
            is_pipelined: self.is_pipelined,
        }
    }

    /// The operators that each one takes its rows from, the left first. Blocks of generated code are passed through.
    pub fn inputs(&self) -> Vec<Vec<u32>> {
        let blocks: rustc_hash::FxHashSet<_> = self
            .operators
            .iter()
            .filter_map(|operator| operator.block)
            .collect();
        let mut inputs = vec![Vec::new(); self.operators.len()];
        let own = self
            .operators
            .iter()
            .zip(0..)
            .filter_map(|(operator, id)| Some((id, operator.consumer?)));
        own.filter(|(id, _)| !blocks.contains(id))
            .chain(self.reuses.iter().copied())
            .for_each(|(from, to)| inputs[to as usize].push(from));
        inputs
    }

    /// What an operator stands under when the plan is drawn as a tree: its block, if it is the top of one.
    pub fn parent(&self, id: usize) -> Option<u32> {
        let operator = &self.operators[id];
        let consumers_block = operator
            .consumer
            .and_then(|consumer| self.operators[consumer as usize].block);
        operator
            .block
            .filter(|block| Some(*block) != consumers_block)
            .or(operator.consumer)
    }
}
