//! How the main thread calls off work that it no longer wants.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that the main thread shares with a worker.
#[derive(Clone, Default)]
pub struct Flag(Arc<AtomicBool>);

impl Flag {
    pub fn new(value: bool) -> Self {
        Self(Arc::new(AtomicBool::new(value)))
    }

    pub fn set(&self, value: bool) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The worker's half of one piece of work. Each answer carries it, to say which work it is from.
#[derive(Clone, Default)]
pub struct Ticket {
    cancelled: Flag,
}

impl Ticket {
    pub fn is_wanted(&self) -> bool {
        !self.cancelled.is_set()
    }
}

/// The main thread's half of one piece of work. Dropping it cancels the work.
#[derive(Default)]
pub struct Claim {
    cancelled: Flag,
}

impl Claim {
    pub fn ticket(&self) -> Ticket {
        Ticket {
            cancelled: self.cancelled.clone(),
        }
    }

    pub fn is_for(&self, ticket: &Ticket) -> bool {
        self.cancelled.is_shared_with(&ticket.cancelled)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.cancelled.set(true);
    }
}
