//! A plan as text and as JSON.

use std::io::{self, Write};

use crate::report::json::Object;
use crate::report::{Format, Report};
use crate::retention::{Amount, Health, Mode, Note, Plan, Shown, Verdict};
use crate::threads::cores;
use crate::units::{self, bytes, count, plural};
use crate::{table, text};

/// Rows of text, unless more are asked for: the summary should not drown in a million of them.
const FIRST_ROWS: usize = 100;
/// Rows of JSON that one thread writes at a time.
const JSON_BATCH: usize = 8192;

pub fn level(note: &Note) -> &'static str {
    if note.is_warning { "warning" } else { "note" }
}

/// Whole, whatever the terminal's width.
pub fn write_settings(shown: &[Shown], report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let table = table::retention::settings(shown);
    Report::new(&table, &table.all_rows(), report.zone).write(Format::Table, out)
}

/// Wrapped to the terminal's width, if there is one.
pub fn write_sentence(sentence: &str, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let safe = text::line(sentence);
    text::wrap(&safe, report.width.unwrap_or(usize::MAX))
        .iter()
        .try_for_each(|row| writeln!(out, "{}", row.trim_end()))
}

pub fn write_text(
    plan: &Plan,
    health: &Health,
    notes: &[Note],
    report: &Report,
    all: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let zone = report.zone;
    writeln!(
        out,
        "{}, at {}; the cutoff is {}\n",
        plan.settings.servers,
        zone.labelled(plan.now),
        zone.labelled(plan.cutoff())
    )?;
    write_settings(&plan.settings.shown, report, out)?;
    let is_chosen = all || report.rows.len() < plan.len();
    let (rows, rest) = report.rows.split_at(if is_chosen {
        report.rows.len()
    } else {
        FIRST_ROWS.min(plan.len())
    });
    if !rows.is_empty() {
        writeln!(out)?;
        Report {
            rows,
            columns: report.columns.clone(),
            ..*report
        }
        .write(Format::Table, out)?;
    }
    if !rest.is_empty() {
        writeln!(
            out,
            "and {} more; see --all, --filter and --format",
            count(rest.len() as i64)
        )?;
    }
    let amount = |amount: Amount| {
        format!(
            "{}, {}",
            count(amount.entries as i64),
            bytes(amount.bytes as i64)
        )
    };
    let days = health
        .days_left
        .map(|days| format!("; {} if nothing is deleted", plural(days as i64, "day")));
    let room = format!(
        "{} of {}{}",
        count(health.headroom),
        plural(health.max_items, "item"),
        days.unwrap_or_default()
    );
    let mut figures: Vec<_> = Verdict::ALL
        .map(|verdict| (verdict.name(), amount(health.totals[verdict])))
        .into();
    figures.extend([
        ("logs now", amount(health.logs)),
        ("logs after", amount(health.logs_after)),
    ]);
    figures.extend(
        (health.driver_logs.entries > 0).then(|| ("driver logs", amount(health.driver_logs))),
    );
    figures.extend([
        ("overdue backlog", amount(health.backlog)),
        ("arrivals a day", format!("{:.1}", health.arrivals_per_day)),
        ("headroom", room),
    ]);
    writeln!(out)?;
    figures
        .iter()
        .try_for_each(|(name, figure)| writeln!(out, "{name:17}{figure}"))?;
    notes.iter().try_for_each(|note| {
        writeln!(out)?;
        write_sentence(&format!("{}: {}", level(note), note.text), report, out)
    })
}

pub fn write_json(
    plan: &Plan,
    health: &Health,
    notes: &[Note],
    report: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut head = b"{\"settings\":".to_vec();
    Object::write(&mut head, |object| settings_fields(plan, object));
    head.extend(b",\n\"summary\":");
    Object::write(&mut head, |object| {
        summary_fields(plan, health, notes, object)
    });
    head.extend(b",\n\"logs\":[");
    out.write_all(&head)?;
    // Writing a million rows takes as long as listing them, so batches of them are written side by side.
    let batch = |rows: &[u32]| {
        let (mut text, fields) = (Vec::with_capacity(rows.len() * 384), report.json_fields());
        for row in rows {
            text.extend(b",\n");
            Object::write(&mut text, |object| fields(object, *row));
        }
        text
    };
    std::thread::scope(|scope| {
        let workers = cores().min(8);
        let outputs: Vec<_> = (0..workers)
            .map(|worker| {
                let (send, output) = std::sync::mpsc::sync_channel(1);
                let mut share = report.rows.chunks(JSON_BATCH).skip(worker).step_by(workers);
                scope.spawn(move || share.try_for_each(|rows| send.send(batch(rows))));
                output
            })
            .collect();
        let batches = outputs
            .iter()
            .cycle()
            .map_while(|output| output.recv().ok());
        batches
            .enumerate()
            .try_for_each(|(number, text)| out.write_all(&text[usize::from(number == 0)..]))
    })?;
    out.write_all(b"\n]}\n")
}

fn settings_fields(plan: &Plan, object: &mut Object) {
    let settings = &plan.settings;
    for Shown { key, value, origin } in &settings.shown {
        object.object(key, |setting| {
            _ = setting
                .field("value", value)
                .field("origin", origin.to_string())
        });
    }
    object
        .field("cleaner_enabled", settings.enabled)
        .field("interval_ms", settings.interval)
        .field("max_age_ms", settings.max_age)
        .field("max_num", settings.max_num)
        .field("max_items", settings.max_items)
        .field(
            "spark_version",
            settings.servers.version.map(|version| version.to_string()),
        )
        .field("server", settings.servers.mode.map(Mode::name));
}

fn summary_fields(plan: &Plan, health: &Health, notes: &[Note], object: &mut Object) {
    object
        .field("now_epoch_ms", plan.now)
        .field("cutoff_epoch_ms", plan.cutoff());
    let others = [
        ("logs", health.logs),
        ("logs_after", health.logs_after),
        ("driver_logs", health.driver_logs),
        ("backlog", health.backlog),
    ];
    for (name, amount) in Verdict::ALL
        .map(|verdict| (verdict.name(), health.totals[verdict]))
        .into_iter()
        .chain(others)
    {
        let key = name.replace('-', "_");
        object
            .field(&key, amount.entries)
            .field(&format!("{key}_bytes"), amount.bytes);
    }
    let owners = table::retention::owners(plan);
    object
        .field("arrivals_per_day", health.arrivals_per_day)
        .field("items", health.items)
        .field("headroom_items", health.headroom)
        .field("days_left", health.days_left)
        .objects(
            "owners",
            owners.all_rows(),
            Report::new(&owners, &[], &units::Zone::UTC).json_fields(),
        )
        .objects("notes", notes, |object, note| {
            object
                .field("topic", note.topic)
                .field("level", level(note))
                .field("text", &note.text);
        });
}
