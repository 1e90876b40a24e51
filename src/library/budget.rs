//! The threads and the memory that reads share.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::limits::READ_AT_ONCE_BYTES;
use crate::threads::lock;

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub threads: usize,
    /// The size of the logs' files. A model takes about as much as a compressed log.
    pub bytes: u64,
}

pub struct Budget {
    threads: usize,
    in_use: Mutex<Amount>,
    released: Condvar,
}

/// Gives its amount back when it is dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    amount: Amount,
}

impl Budget {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            in_use: Mutex::default(),
            released: Condvar::new(),
        }
    }

    /// Waits until the amount is free. A log that is larger than the whole budget is read alone.
    ///
    /// The caller must hold no other reservation, or it could wait for itself.
    pub fn reserve(&self, wanted: Amount) -> Reservation<'_> {
        let must_wait = |in_use: &mut Amount| {
            let has_threads = in_use.threads + wanted.threads <= self.threads;
            let has_memory = in_use.bytes == 0 || in_use.bytes + wanted.bytes <= READ_AT_ONCE_BYTES;
            !(has_threads && has_memory)
        };
        let waited = self.released.wait_while(lock(&self.in_use), must_wait);
        self.take(&mut waited.unwrap_or_else(PoisonError::into_inner), wanted)
    }

    /// For a read that someone is waiting for. It begins at once, and later reads wait for it.
    pub fn reserve_at_once(&self, wanted: Amount) -> Reservation<'_> {
        self.take(&mut lock(&self.in_use), wanted)
    }

    fn take(&self, in_use: &mut Amount, amount: Amount) -> Reservation<'_> {
        in_use.threads += amount.threads;
        in_use.bytes += amount.bytes;
        Reservation {
            budget: self,
            amount,
        }
    }

    fn release(&self, amount: Amount) {
        let mut in_use = lock(&self.in_use);
        in_use.threads -= amount.threads;
        in_use.bytes -= amount.bytes;
        self.released.notify_all();
    }
}

impl Reservation<'_> {
    /// Keeps only the memory, for as long as the model is in use.
    pub fn release_threads(&mut self) {
        let threads = std::mem::take(&mut self.amount.threads);
        self.budget.release(Amount { threads, bytes: 0 });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.release(self.amount);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::threads::on_threads;

    /// The most that eight threads ever hold at once, when each asks for `wanted` many times.
    fn peak(wanted: Amount) -> Amount {
        let budget = Budget::new(4);
        let peak = Mutex::new(Amount::default());
        on_threads(8, || {
            for _ in 0..200 {
                let _reservation = budget.reserve(wanted);
                std::thread::yield_now();
                let in_use = *lock(&budget.in_use);
                let mut peak = lock(&peak);
                peak.threads = peak.threads.max(in_use.threads);
                peak.bytes = peak.bytes.max(in_use.bytes);
            }
        });
        *lock(&peak)
    }

    #[test]
    fn reads_never_take_more_threads_than_there_are() {
        let wanted = Amount {
            threads: 3,
            bytes: 1,
        };
        assert_eq!(peak(wanted).threads, 3);
    }

    #[test]
    fn a_log_over_the_budget_is_read_alone() {
        let wanted = Amount {
            threads: 1,
            bytes: 2 * READ_AT_ONCE_BYTES,
        };
        assert_eq!(peak(wanted).bytes, wanted.bytes);
    }
}
