//! How much was going on at each moment, for any period in logarithmic time.

/// The sum of weighted intervals, such as tasks running or cores held.
#[derive(Clone, Default)]
pub struct Busy {
    /// Each time at which the level changes, the level from then on, and the area under it until then.
    steps: Vec<(i64, i64, f64)>,
}

impl Busy {
    /// From `(start, end, weight)`.
    pub fn of(intervals: impl Iterator<Item = (i64, i64, i64)>) -> Self {
        let (mut starts, mut ends): (Vec<_>, Vec<_>) = intervals
            .filter(|(start, end, _)| end > start)
            .map(|(start, end, weight)| ((start, weight), (end, -weight)))
            .unzip();
        // Both halves come nearly in order, which the stable sort makes use of.
        starts.append(&mut ends);
        starts.sort_by_key(|(time, _)| *time);
        let mut steps = Vec::<(i64, i64, f64)>::new();
        for (time, change) in starts {
            let (since, level, area) = steps
                .pop_if(|last| last.0 == time)
                .or(steps.last().copied())
                .unwrap_or((time, 0, 0.0));
            steps.push((
                time,
                level.saturating_add(change),
                area + level as f64 * (time - since) as f64,
            ));
        }
        Self { steps }
    }

    /// The level times milliseconds, from the beginning to `time`.
    fn area_until(&self, time: f64) -> f64 {
        let before = self.steps[..self.steps.partition_point(|step| step.0 as f64 <= time)].last();
        before.map_or(0.0, |(since, level, area)| {
            area + *level as f64 * (time - *since as f64)
        })
    }

    pub fn area(&self, from: i64, to: i64) -> f64 {
        self.area_until(to as f64) - self.area_until(from as f64)
    }

    /// The mean level in each of `parts` equal parts of the period.
    pub fn means(&self, (from, to): (i64, i64), parts: usize) -> Vec<f64> {
        let length = (to - from).max(1) as f64 / parts as f64;
        let areas: Vec<_> = (0..=parts)
            .map(|part| self.area_until(from as f64 + length * part as f64))
            .collect();
        areas
            .windows(2)
            .map(|pair| ((pair[1] - pair[0]) / length).max(0.0))
            .collect()
    }

    /// Gives the milliseconds of a period, with each divided by the level at the time: one interval's fair share.
    pub fn reciprocal(self) -> impl Fn(i64, i64) -> f64 {
        let (mut steps, mut total) = (self.steps, 0.0);
        for step in 0..steps.len() {
            steps[step].2 = total;
            total += steps.get(step + 1).map_or(0.0, |next| {
                (next.0 - steps[step].0) as f64 / steps[step].1.max(1) as f64
            });
        }
        let until = move |time: i64| {
            let before = steps[..steps.partition_point(|step| step.0 <= time)].last();
            before.map_or(0.0, |(since, level, total)| {
                total + (time - since) as f64 / (*level).max(1) as f64
            })
        };
        move |from, to| (until(to) - until(from)).max(0.0)
    }

    pub fn peak(&self) -> i64 {
        self.steps.iter().map(|step| step.1).max().unwrap_or(0)
    }

    /// The periods in which the level is above zero.
    pub fn periods(&self) -> impl Iterator<Item = (i64, i64)> {
        self.steps
            .split_inclusive(|step| step.1 == 0)
            .filter_map(|run| Some((run.first()?.0, run.last()?.0)))
    }
}

impl crate::model::Application {
    /// Tasks running.
    pub fn busy_slots(&self) -> Busy {
        Busy::of(
            self.all_tasks()
                .map(|task| (task.launched(), task.ended(), 1)),
        )
    }

    /// Tasks that the executors could have run at once.
    pub fn held_slots(&self) -> Busy {
        Busy::of(self.executors.iter().map(|executor| {
            (
                executor.added,
                executor.removed.unwrap_or(self.last_time()),
                executor.slots,
            )
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_intervals_add_up() {
        let busy = Busy::of([(0, 10, 1), (5, 20, 2), (30, 40, 1), (7, 7, 9)].into_iter());
        assert_eq!(busy.means((0, 40), 4), [2.0, 2.0, 0.0, 1.0]);
        assert_eq!((busy.peak(), busy.area(-5, 100)), (3, 50.0));
        assert_eq!(busy.periods().collect::<Vec<_>>(), [(0, 20), (30, 40)]);
    }
}
