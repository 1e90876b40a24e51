//! A verdict's reason, in plain words.

use crate::retention::cleaner::{Doubt, Outcome, Plan, Rule, Verdict};
use crate::retention::inventory::{Contents, Entry, Shape};
use crate::retention::servers::Server;
use crate::units::duration;

impl Plan {
    pub fn reason(&self, row: u32) -> String {
        let entry = self.entry(row);
        match entry.shape {
            Shape::Broken(flaw) => format!("the server cannot see it, because {flaw}"),
            Shape::Hidden => "the server passes over hidden files".into(),
            Shape::OtherDirectory => {
                "the server passes over directories not named eventlog_v2_".into()
            }
            Shape::Unknown => "it could not be examined, so the server may delete it".into(),
            Shape::Log { .. } | Shape::DriverLog => match self.verdict(row) {
                Verdict::Keep => self.why_kept(entry),
                Verdict::Delete => self.why_deleted(entry, self.rule(row).unwrap_or(Rule::Age)),
                Verdict::AtRisk | Verdict::NeverCleaned => self.why_at_risk(row),
            },
        }
    }

    fn why_kept(&self, entry: &Entry) -> String {
        let Some(max_age) = self.max_age_of(entry) else {
            return "the cleaner of driver logs is off".into();
        };
        let time_left = max_age.saturating_sub(self.age_of(entry));
        if time_left >= 0 {
            // Nearly every row says this, and joining is faster than formatting.
            return ["expires in ", &duration(time_left)].concat();
        }
        // Only a restart keeps what has expired.
        let max_age = duration(max_age);
        format!("expires in {max_age}, because a restarted server times it afresh")
    }

    fn why_deleted(&self, entry: &Entry, rule: Rule) -> String {
        const BY_COUNT: &str =
            "by count: its application is among the oldest, and there are over maxNum logs";
        let age = duration(self.age_of(entry));
        match (rule, entry.contents()) {
            (Rule::Count, _) => BY_COUNT.into(),
            (Rule::NoId, Some(Contents::NoId(why))) => {
                format!("as having no application id ({why}), and last written {age} ago")
            }
            _ if entry.is_in_progress() => {
                format!("by age: last written {age} ago, though it may still be running")
            }
            _ => format!("by age: last written {age} ago"),
        }
    }

    /// A clause for each thing that some server does with it. Those that keep it come last.
    fn why_at_risk(&self, row: u32) -> String {
        let result = self.result(row);
        let servers = self.settings.servers;
        let mut outcomes = Vec::new();
        for server in servers.iter() {
            if !outcomes.contains(&result[server]) {
                outcomes.push(result[server]);
            }
        }
        outcomes.sort_by_key(|outcome| *outcome == Outcome::Kept);

        let clause = |outcome: Outcome| {
            let who = servers.name(|server| result[server] == outcome);
            match outcome {
                Outcome::Deleted(rule) => {
                    format!("{who} deletes it {}", self.why_only_some_delete(row, rule))
                }
                Outcome::MayBeDeleted(doubt) => {
                    format!("{who} may delete it {}", why_in_doubt(doubt))
                }
                Outcome::Kept => format!("{who} keeps it"),
            }
        };
        let clauses: Vec<String> = outcomes.into_iter().map(clause).collect();
        clauses.join("; ")
    }

    fn why_only_some_delete(&self, row: u32, rule: Rule) -> String {
        // Running servers' count passes differ in only this.
        const COUNTS_TWICE: &str =
            "by count, as it still counts the logs that its age pass has just removed";
        let result = self.result(row);
        let is_running_and_keeps = |it: Server| it.is_running() && result[it] == Outcome::Kept;
        if rule == Rule::Count && self.settings.servers.iter().any(is_running_and_keeps) {
            return COUNTS_TWICE.into();
        }
        self.why_deleted(self.entry(row), rule)
    }
}

fn why_in_doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::StartupRace => {
            "by count, as its first count pass takes whichever logs it has parsed by then"
        }
        Doubt::SeveralCopies => "if, of the files that hold this attempt, it parsed this one last",
        Doubt::CoarseMtime => "by age, as it was last written in the minute of the cutoff",
        Doubt::Unscanned => "if someone has opened it, as its directory is not scanned",
        Doubt::ReachOfCount => "by count, as logs that are in doubt decide how far that pass gets",
        Doubt::Unseen => "depending on what it could read of it, and when",
        Doubt::DriverLogClock => {
            "by age, as it times a driver log from its first run after the last write"
        }
    }
}
