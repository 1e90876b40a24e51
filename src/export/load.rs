//! Reads the logs that are to be exported.

use std::sync::Arc;

use crate::ingest::Snapshot;
use crate::layout::Log;
use crate::library::Reader;
use crate::units::Zone;

/// Of the copies of a run, the first one with the most events. Adds their faults to `problems`.
pub fn fullest_copy(
    reader: &mut Reader,
    copies: &[Log],
    problems: &mut Vec<String>,
) -> Option<Arc<Snapshot>> {
    let mut fullest: Option<Arc<Snapshot>> = None;
    for log in copies {
        let snapshot = match reader.load(log, || true) {
            Ok(snapshot) => snapshot?,
            Err(error) => {
                problems.push(format!("{error:#}"));
                continue;
            }
        };
        if let Some(damage) = snapshot.first_damage() {
            problems.push(format!("{}: {}", log.show(), damage.show(&Zone::UTC)));
        }
        let events = snapshot.events();
        if fullest.as_ref().is_none_or(|other| events > other.events()) {
            fullest = Some(snapshot);
        }
    }
    fullest
}
