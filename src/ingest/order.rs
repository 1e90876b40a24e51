//! Puts the results of parallel workers back in order.
//!
//! There is no consumer thread. A worker that brings the next result consumes it, and any that wait behind it, while
//! the data is still in its core's cache; so no thread is woken unless the queue is full.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::threads::lock;

pub struct Order<T> {
    state: Mutex<State<T>>,
    has_room: Condvar,
    capacity: usize,
}

struct State<T> {
    /// The number of the job at the front of `jobs`.
    first: usize,
    /// Each job's results; `None` ends them.
    jobs: VecDeque<VecDeque<Option<T>>>,
    waiting: usize,
    sleepers: usize,
    consuming: bool,
    stopped: bool,
}

impl<T> Order<T> {
    /// At most about `capacity` results wait for their turn.
    pub fn new(capacity: usize) -> Self {
        let state = State {
            first: 0,
            jobs: VecDeque::new(),
            waiting: 0,
            sleepers: 0,
            consuming: false,
            stopped: false,
        };
        Self {
            state: Mutex::new(state),
            has_room: Condvar::new(),
            capacity,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        lock(&self.state)
    }

    /// Ends the work: every later delivery is refused.
    pub fn stop(&self) {
        self.lock().stopped = true;
        self.has_room.notify_all();
    }

    /// Adds a result of job number `job`, or with `None` ends that job. Calls `consume` for results whose turn has
    /// come, never on two threads at once. Returns false once `consume` has, or the work was stopped.
    pub fn deliver(
        &self,
        job: usize,
        result: Option<T>,
        consume: &mut dyn FnMut(T) -> bool,
    ) -> bool {
        let mut state = self.lock();
        while !state.stopped
            && state.waiting >= self.capacity
            && (job != state.first || state.consuming)
        {
            state.sleepers += 1;
            state = self
                .has_room
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        let place = job - state.first;
        if state.jobs.len() <= place {
            state.jobs.resize_with(place + 1, VecDeque::new);
        }
        state.jobs[place].push_back(result);
        state.waiting += 1;
        if std::mem::replace(&mut state.consuming, true) {
            return !state.stopped;
        }
        while let (false, Some(next)) = (
            state.stopped,
            state.jobs.front_mut().and_then(VecDeque::pop_front),
        ) {
            state.waiting -= 1;
            let Some(result) = next else {
                state.jobs.pop_front();
                state.first += 1;
                continue;
            };
            if state.sleepers > 0 && state.waiting < self.capacity / 2 {
                self.has_room.notify_all();
            }
            drop(state);
            let wanted = consume(result);
            state = self.lock();
            state.stopped |= !wanted;
        }
        state.consuming = false;
        if state.sleepers > 0 {
            self.has_room.notify_all();
        }
        !state.stopped
    }
}
