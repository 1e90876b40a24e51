//! Findings as prose: for a terminal, or in Markdown for a ticket.

use std::io::{self, Write};

use crate::diagnose::Finding;
use crate::ingest::Snapshot;
use crate::table::{State, findings};
use crate::text;
use crate::units::{self, Zone};

fn headline(snapshot: &Snapshot) -> String {
    let app = &snapshot.app;
    let took = app.duration().map_or(String::new(), |millis| {
        format!(" after {}", units::duration(millis))
    });
    format!(
        "{} ({}): {}{took}",
        app.name().unwrap_or("An application"),
        app.id().unwrap_or("no id"),
        State::from(app.outcome().verdict).1
    )
}

/// `data-skew, 3 times, estimated cost 2m 45s`
pub fn tags(finding: &Finding) -> String {
    let times = (finding.count > 1).then(|| units::plural(finding.count, "time"));
    let cost =
        (finding.cost > 0).then(|| format!("estimated cost {}", units::duration(finding.cost)));
    [Some(finding.rule.into()), times, cost]
        .into_iter()
        .flatten()
        .collect::<Vec<String>>()
        .join(", ")
}

const NOTHING: &str = "No findings: no job failed, and nothing cost enough time to mention.";

pub fn write_text(
    snapshot: &Snapshot,
    findings: &[&Finding],
    width: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut paragraph = |lead: &str, content: &str| {
        let content = text::line(content);
        let rows = text::wrap(
            &content,
            width.map_or(usize::MAX, |width| width.saturating_sub(lead.len()).max(20)),
        );
        rows.into_iter().enumerate().try_for_each(|(place, row)| {
            writeln!(
                out,
                "{}",
                format!("{:1$}{row}", if place == 0 { lead } else { "" }, lead.len()).trim_end()
            )
        })
    };
    paragraph("", &headline(snapshot))?;
    for finding in findings {
        paragraph("", "")?;
        paragraph(
            &format!("{:10}", findings::state(finding.severity).1.to_uppercase()),
            &finding.summary,
        )?;
        paragraph("          ", &format!("({})", tags(finding)))?;
        finding
            .evidence
            .iter()
            .try_for_each(|evidence| paragraph("        - ", evidence))?;
        paragraph("     Try: ", &finding.advice)?;
    }
    if findings.is_empty() {
        paragraph("", NOTHING)
    } else {
        Ok(())
    }
}

/// Text that no Markdown renderer takes for markup, a link or a mention.
fn literal(content: &str) -> String {
    let escape = |c: char| {
        if "\\`*_[]<>|~&#!@".contains(c) {
            format!("\\{c}")
        } else {
            c.into()
        }
    };
    text::line(content)
        .chars()
        .map(escape)
        .collect::<String>()
        .replace("://", "\\://")
}

pub fn write_markdown(
    snapshot: &Snapshot,
    findings: &[&Finding],
    zone: &Zone,
    out: &mut dyn Write,
) -> io::Result<()> {
    let app = &snapshot.app;
    writeln!(out, "# {}\n", literal(&headline(snapshot)))?;
    let started = app.started().map_or(String::new(), |time| {
        format!("Started {}; ", zone.labelled(time))
    });
    let counts = format!(
        "{}, {}",
        units::plural(app.jobs.len(), "job"),
        units::plural(app.tasks.len(), "task")
    );
    writeln!(
        out,
        "{}",
        literal(&format!(
            "{started}Spark {}; {counts}.",
            app.spark_version.as_deref().unwrap_or("of unknown version")
        ))
    )?;
    for finding in findings {
        writeln!(
            out,
            "\n## {}: {}\n\n{}.\n",
            text::sentence(findings::state(finding.severity).1),
            literal(&finding.summary),
            literal(&tags(finding))
        )?;
        finding
            .evidence
            .iter()
            .try_for_each(|evidence| writeln!(out, "- {}", literal(evidence)))?;
        writeln!(out, "\n**Try:** {}", literal(&finding.advice))?;
    }
    if findings.is_empty() {
        writeln!(out, "\n{NOTHING}")
    } else {
        Ok(())
    }
}
