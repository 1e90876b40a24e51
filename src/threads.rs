//! Runs one piece of work on several threads.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// A thread that panicked has ended the work anyway, so its lock is taken as it is.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `work` of each item, on a thread each, in the order of the items.
pub fn each<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items: Vec<_> = items.into_iter().enumerate().collect();
    let (count, queue) = (items.len(), Mutex::new(items));
    let next = || lock(&queue).pop();
    let share = || {
        std::iter::from_fn(next)
            .map(|(place, item)| (place, work(item)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = on_threads(count, share).into_iter().flatten().collect();
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `work` on this thread and on others, and returns each result. Where the system grants fewer threads than
/// `count`, it is only slower, so `work` has to take its share from a queue.
pub fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let others: Vec<_> = (1..count)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, &work).ok())
            .collect();
        let own = work();
        let join = |other: thread::ScopedJoinHandle<T>| {
            other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        others.into_iter().map(join).chain([own]).collect()
    })
}
