//! The busy and the held cores over a whole run.

use super::cores;
use super::occupancy::Occupancy;
use crate::model::{Application, Period};

/// It does not borrow the application, so a chart can keep it and ask again at each width.
pub struct CoreHistory {
    pub busy: Occupancy,
    pub held: Occupancy,
    /// From the start of the run to its latest event.
    pub period: Period,
}

impl CoreHistory {
    pub fn of(app: &Application) -> Self {
        Self {
            busy: cores::busy(app),
            held: cores::held(app),
            period: app.period(app.started().unwrap_or(0), None),
        }
    }

    /// The share of the held cores that had a task, or `None` if the log tells of no cores.
    pub fn busy_share(&self) -> Option<f64> {
        let held = self.held.area(self.period);
        (held > 0.0).then(|| (self.busy.area(self.period) / held).min(1.0))
    }
}
