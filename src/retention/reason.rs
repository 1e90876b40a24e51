//! A verdict's reason, in plain words.

use super::fate::{Doubt, Step};
use super::{Contents, Entry, Mode, Plan, Rule, Shape, Verdict};
use crate::units::duration;

impl Plan {
    pub fn reason(&self, row: u32) -> String {
        let (entry, fate) = (self.entry(row), self.fate(row));
        match (self.verdict(row), entry.shape) {
            (_, Shape::Broken(flaw)) => format!("the server cannot see it, because {flaw}"),
            (_, Shape::Hidden) => "the server passes over hidden files".into(),
            (_, Shape::OtherDirectory) => {
                "the server passes over directories not named eventlog_v2_".into()
            }
            (_, Shape::Unknown) => "it could not be examined, so the server may delete it".into(),
            (Verdict::Keep, _) => self.why_kept(row),
            (Verdict::Delete, _) => self.why_deleted(entry, self.rule(row).unwrap_or(Rule::Age)),
            _ => {
                let firsts = fate
                    .iter()
                    .enumerate()
                    .filter(|(at, step)| !fate[..*at].contains(step));
                let clause = |(_, step): (usize, &Step)| {
                    let servers = || self.settings.servers.name(|place| fate[place] == *step);
                    match *step {
                        Step::Spared => None,
                        Step::Deleted(rule) => Some(format!(
                            "{} deletes it {}",
                            servers(),
                            self.why_only_some(row, rule)
                        )),
                        Step::Perhaps(doubt) => Some(format!(
                            "{} may delete it {}",
                            servers(),
                            why_in_doubt(doubt)
                        )),
                    }
                };
                let spares = |place: usize| fate[place] == Step::Spared;
                let sparing =
                    Some(self.settings.servers.name(spares)).filter(|servers| !servers.is_empty());
                let clauses = firsts
                    .filter_map(clause)
                    .chain(sparing.map(|servers| format!("{servers} keeps it")));
                clauses.collect::<Vec<_>>().join("; ")
            }
        }
    }

    fn why_kept(&self, row: u32) -> String {
        match self
            .expires(row)
            .map(|expires| expires.saturating_sub(self.now))
        {
            None => "the cleaner of driver logs is off".into(),
            Some(left @ 0..) => ["expires in ", &duration(left)].concat(),
            // Only a restart keeps what has expired.
            Some(_) => {
                let lease = self
                    .expires(row)
                    .unwrap_or_default()
                    .saturating_sub(self.entry(row).modified);
                format!(
                    "expires in {}, because a restarted server times it afresh",
                    duration(lease)
                )
            }
        }
    }

    fn why_deleted(&self, entry: &Entry, rule: Rule) -> String {
        let age = duration(self.now.saturating_sub(entry.modified));
        match (rule, entry.contents()) {
            (Rule::NoId, Some(Contents::NoId(why))) => {
                format!("as having no application id ({why}), and last written {age} ago")
            }
            (Rule::Count, _) => {
                "by count: its application is among the oldest, and there are over maxNum logs"
                    .into()
            }
            _ if entry.is_in_progress() => {
                format!("by age: last written {age} ago, though it may still be running")
            }
            _ => format!("by age: last written {age} ago"),
        }
    }

    fn why_only_some(&self, row: u32, rule: Rule) -> String {
        let fate = self.fate(row);
        let running = || {
            self.settings
                .servers
                .models()
                .filter(|(_, model)| model.mode == Mode::Running)
        };
        if rule == Rule::Count && running().any(|(place, _)| fate[place] == Step::Spared) {
            return "by count, as it still counts the logs that its age pass has just removed"
                .into();
        }
        self.why_deleted(self.entry(row), rule)
    }
}

fn why_in_doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Race => {
            "by count, as its first count pass takes whichever logs it has parsed by then"
        }
        Doubt::Twin => "if, of the files that hold this attempt, it parsed this one last",
        Doubt::Minute => "by age, as it was last written in the minute of the cutoff",
        Doubt::Unscanned => "if someone has opened it, as its directory is not scanned",
        Doubt::Reach => "by count, as logs that are in doubt decide how far that pass gets",
        Doubt::Unseen => "depending on what it could read of it, and when",
        Doubt::DriverClock => {
            "by age, as it times a driver log from its first run after the last write"
        }
    }
}
