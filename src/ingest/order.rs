//! Puts the results of parallel workers back in order.
//!
//! There is no consumer thread. The worker that brings the next result consumes it, and any that
//! wait behind it, while the data is still in its core's cache. No thread sleeps unless the queue
//! is full.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::threads::lock;

/// What a worker hands in for a job.
pub enum Delivery<T> {
    Result(T),
    /// The job has no more results.
    End,
}

pub struct Order<T> {
    state: Mutex<State<T>>,
    has_room: Condvar,
    capacity: usize,
}

struct State<T> {
    /// The number of the job at the front of `jobs`.
    first_job: usize,
    /// What each job has delivered and has not had consumed.
    jobs: VecDeque<VecDeque<Delivery<T>>>,
    /// The number of deliveries in `jobs`.
    waiting: usize,
    sleepers: usize,
    is_consuming: bool,
    is_stopped: bool,
}

impl<T> State<T> {
    fn push(&mut self, job: usize, delivery: Delivery<T>) {
        let index = job - self.first_job;
        if self.jobs.len() <= index {
            self.jobs.resize_with(index + 1, VecDeque::new);
        }
        self.jobs[index].push_back(delivery);
        self.waiting += 1;
    }

    /// The result whose turn it is, if it has been delivered.
    fn pop(&mut self) -> Option<T> {
        loop {
            let delivery = self.jobs.front_mut()?.pop_front()?;
            self.waiting -= 1;
            match delivery {
                Delivery::Result(result) => return Some(result),
                Delivery::End => {
                    self.jobs.pop_front();
                    self.first_job += 1;
                }
            }
        }
    }
}

impl<T> Order<T> {
    /// At most about `capacity` results wait for their turn.
    pub fn new(capacity: usize) -> Self {
        let state = State {
            first_job: 0,
            jobs: VecDeque::new(),
            waiting: 0,
            sleepers: 0,
            is_consuming: false,
            is_stopped: false,
        };
        Self {
            state: Mutex::new(state),
            has_room: Condvar::new(),
            capacity,
        }
    }

    /// Ends the work: every later delivery is refused.
    pub fn stop(&self) {
        lock(&self.state).is_stopped = true;
        self.has_room.notify_all();
    }

    /// Adds to job number `job`. Calls `consume` for the results whose turn has come, never on two
    /// threads at once. Returns false once `consume` has, or the work was stopped.
    pub fn deliver(
        &self,
        job: usize,
        delivery: Delivery<T>,
        consume: &mut dyn FnMut(T) -> bool,
    ) -> bool {
        let mut state = self.wait_for_room(job);
        state.push(job, delivery);
        if state.is_consuming {
            return !state.is_stopped;
        }
        state.is_consuming = true;
        while !state.is_stopped
            && let Some(result) = state.pop()
        {
            if state.sleepers > 0 && state.waiting < self.capacity / 2 {
                self.has_room.notify_all();
            }
            drop(state);
            let is_wanted = consume(result);
            state = lock(&self.state);
            state.is_stopped |= !is_wanted;
        }
        state.is_consuming = false;
        if state.sleepers > 0 {
            self.has_room.notify_all();
        }
        !state.is_stopped
    }

    fn wait_for_room(&self, job: usize) -> MutexGuard<'_, State<T>> {
        let mut state = lock(&self.state);
        loop {
            // A full queue empties only once the first job delivers, so that job must not wait.
            let is_awaited = job == state.first_job && !state.is_consuming;
            if state.is_stopped || state.waiting < self.capacity || is_awaited {
                return state;
            }
            state.sleepers += 1;
            state = self
                .has_room
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
    }
}
