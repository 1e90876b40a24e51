//! What a person should know about a plan, as sentences.

use super::fate::{Doubt, Step};
use super::{Entry, Health, Mode, Plan, Shape, Verdict, keys};
use crate::units::{DAY, MINUTE, bytes, count, duration, plural};

/// Spark closes a log within moments of its end event. This leaves room for clocks that differ.
const CLOSING: i64 = 10 * MINUTE;
/// An `.inprogress` log that has not been written for this long has probably lost its driver.
const STALE: i64 = DAY;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Names the kind of note, for scripts.
    pub topic: &'static str,
    pub is_warning: bool,
    /// Holds file names, so it is not yet safe to print.
    pub text: String,
}

/// How many there are and the first of them, as in "2 logs, such as app-1".
fn some<'a>(mut entries: impl Iterator<Item = &'a Entry>, noun: &str) -> Option<String> {
    let first = entries.next()?.name.to_string_lossy();
    Some(match entries.count() {
        0 => format!("1 {noun} ({first})"),
        more => format!("{} (such as {first})", plural(more + 1, noun)),
    })
}

impl Plan {
    /// Warnings first. `health` is this plan's own.
    pub fn notes(&self, health: &Health) -> Vec<Note> {
        let settings = self
            .settings
            .notes
            .iter()
            .map(|note| ("setting", true, Some(note.clone())));
        let others = [
            ("cleaner-off", true, self.cleaner_off()),
            ("copied", true, self.copied()),
            ("may-be-running", true, self.running()),
            ("backlog", true, self.overdue(health)),
            ("headroom", true, short_of_room(health)),
            ("stale-in-progress", true, self.stale()),
            ("broken", true, self.broken()),
            ("counted-twice", false, self.counted_twice()),
            ("race", false, self.race()),
            ("store", false, self.store()),
            ("directories", false, self.several_directories()),
            ("listing", false, self.listing()),
        ];
        let note = |(topic, is_warning, text): (_, _, Option<_>)| {
            Some(Note {
                topic,
                is_warning,
                text: text?,
            })
        };
        settings.chain(others).filter_map(note).collect()
    }

    fn cleaner_off(&self) -> Option<String> {
        (!self.settings.enabled).then(|| {
            format!(
                "The cleaner is off in these settings ({}); it is previewed as if on.",
                keys::ENABLED
            )
        })
    }

    fn copied(&self) -> Option<String> {
        let lag = |entry: &Entry| Some(entry.modified.saturating_sub(entry.application()?.ended?));
        let mut lags: Vec<_> = self.inventory.entries.iter().filter_map(lag).collect();
        let read = lags.len();
        lags.retain(|lag| lag.saturating_abs() > CLOSING);
        let middle = lags.len() / 2;
        (middle < lags.len() && lags.len() * 2 >= read).then(|| {
            let typical = *lags.select_nth_unstable(middle).1;
            format!(
                "This looks like a copy whose mtimes were reset: in {} of {} read, the mtime is about {} {} the log's \
                 own end time. The cleaner goes by mtimes, so this plan is not the original directory's; use \
                 --listing for that, or copy with `cp -p`, `rsync -t` or `hdfs dfs -get -p`.",
                count(lags.len() as i64),
                plural(read, "log"),
                duration(typical.saturating_abs()),
                if typical > 0 { "after" } else { "before" },
            )
        })
    }

    fn running(&self) -> Option<String> {
        let rows =
            (0..self.rows_of(Verdict::AtRisk).end).filter(|row| self.entry(*row).is_in_progress());
        Some(format!(
            "{} can be deleted while the application may still be running: the cleaner goes by the last write, not by \
             whether the driver is alive.",
            some(rows.map(|row| self.entry(row)), ".inprogress log")?
        ))
    }

    fn overdue(&self, health: &Health) -> Option<String> {
        health.has_backlog().then(|| {
            let cause =
                if self.settings.enabled { "The cleaner may be dead or failing." } else { "The cleaner is off." };
            format!(
                "Overdue backlog: {} ({}) should have been deleted more than one cleaner interval ago. {cause}",
                plural(health.backlog.entries, "log"),
                bytes(health.backlog.bytes as i64)
            )
        })
    }

    fn stale(&self) -> Option<String> {
        let old = self
            .judged()
            .take_while(|(entry, _)| self.now.saturating_sub(entry.modified) > STALE);
        let stale =
            old.filter(|(entry, verdict)| entry.is_in_progress() && *verdict == Verdict::Keep);
        Some(format!(
            "Stale: {} without a write for over a day. The count pass cannot take an unfinished log, but counts it \
             towards maxNum and deletes a finished one in its place.",
            some(stale.map(|(entry, _)| entry), ".inprogress log")?
        ))
    }

    fn broken(&self) -> Option<String> {
        let unseen = self
            .rows_of(Verdict::NeverCleaned)
            .map(|row| self.entry(row));
        let broken = some(
            unseen.filter(|entry| matches!(entry.shape, Shape::Broken(_))),
            "broken rolling log",
        )?;
        Some(format!(
            "The server will never list, count or clean {broken}."
        ))
    }

    fn counted_twice(&self) -> Option<String> {
        let affected = |place: usize| {
            self.passes[place].counted_twice > 0 && self.passes[place].excess.most > 0
        };
        let most = (0..self.passes.len())
            .filter(|at| affected(*at))
            .map(|at| self.passes[at].counted_twice)
            .max()?;
        let is_schemeless = self
            .inventory
            .directories
            .iter()
            .any(|it| !it.has_scheme && !it.holds_driver_logs);
        Some(format!(
            "On {}, the count pass still counts the {} that the age pass has just removed, and so can leave fewer \
             than maxNum.{}",
            self.settings.servers.name(affected),
            plural(most, "log"),
            if is_schemeless {
                " Before 4.2, a URI scheme such as file: on the log directory prevents that."
            } else {
                ""
            }
        ))
    }

    fn race(&self) -> Option<String> {
        let is_racing = |place: usize| {
            self.fates
                .iter()
                .any(|fate| fate[place] == Step::Perhaps(Doubt::Race))
        };
        let restarted = self
            .settings
            .servers
            .models()
            .filter(|(_, model)| model.mode == Mode::Restarted);
        let racing: Vec<_> = restarted
            .map(|(at, _)| at)
            .filter(|at| self.passes[*at].excess.most > 0 && is_racing(*at))
            .collect();
        (!racing.is_empty()).then(|| {
            format!(
                "There are more logs than maxNum. On {}, the first count pass races the parser, which begins with the \
                 newest logs, so every completed log is at risk. --server running shows what a server that stays up \
                 deletes.",
                self.settings.servers.name(|place| racing.contains(&place))
            )
        })
    }

    fn store(&self) -> Option<String> {
        (self.settings.has_store && self.settings.servers.include(Mode::Restarted)).then(|| {
            format!(
                "With {} set, a server keeps its records over a restart and acts as a running one. \"Restarted\" here \
                 means one that has lost them.",
                keys::STORE
            )
        })
    }

    fn several_directories(&self) -> Option<String> {
        let directories = self
            .inventory
            .directories
            .iter()
            .filter(|directory| !directory.holds_driver_logs)
            .count();
        (directories > 1).then(|| {
            format!(
                "The {directories} directories share one maxNum, as on one server of Spark 4.2 or later. If each has a \
                 server of its own, preview them one at a time."
            )
        })
    }

    fn listing(&self) -> Option<String> {
        self.inventory.is_listing().then(|| {
            "This plan goes by names and times alone, and takes each log to be what its name says. A listing's times \
             are in the zone of the machine that made it; they are read as UTC unless --local-time is given."
                .into()
        })
    }
}

fn short_of_room(health: &Health) -> Option<String> {
    health.is_short_of_room().then(|| {
        let days = health.days_left.map(|days| format!(", which lasts {days:.1} days if nothing is deleted"));
        format!(
            "Little headroom: {} holds {} of at most {} items, and has room for {} more{}. At the limit no new \
             application can start.",
            health.fullest,
            count(health.items as i64),
            count(health.max_items.try_into().unwrap_or(i64::MAX)),
            count(health.headroom.max(0)),
            days.unwrap_or_default()
        )
    })
}
