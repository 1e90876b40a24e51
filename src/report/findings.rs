//! Findings as prose: for a terminal, or in Markdown for a ticket.

use std::io::{self, Write};

use crate::analysis::Verdict;
use crate::diagnose::Finding;
use crate::ingest::Snapshot;
use crate::model::Application;
use crate::table::findings;
use crate::text;
use crate::units::{self, Zone};

const NOTHING: &str = "No findings: no job failed, and nothing cost enough time to mention.";
/// However narrow the terminal, a paragraph gets this many columns.
const NARROWEST: usize = 20;
/// The characters that Markdown may take for markup, a link or a mention.
const MARKUP: &str = "\\`*_[]<>|~&#!@";

fn headline(app: &Application) -> String {
    let name = app.name().unwrap_or("An application");
    let id = app.id().unwrap_or("no id");
    let verdict = Verdict::of(app).name();
    match app.duration() {
        Some(millis) => format!("{name} ({id}): {verdict} after {}", units::duration(millis)),
        None => format!("{name} ({id}): {verdict}"),
    }
}

fn severity(finding: &Finding) -> &'static str {
    findings::state(finding.severity).word
}

/// `data-skew, 3 times, estimated cost 2m 45s`
pub fn tags(finding: &Finding) -> String {
    let mut tags = vec![finding.rule.name().to_owned()];
    if finding.count > 1 {
        tags.push(units::plural(finding.count, "time"));
    }
    if finding.cost > 0 {
        tags.push(format!("estimated cost {}", units::duration(finding.cost)));
    }
    tags.join(", ")
}

/// Without a `width`, no line is wrapped.
pub fn write_text(
    snapshot: &Snapshot,
    findings: &[&Finding],
    zone: &Zone,
    width: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut paragraph = |lead: &str, content: &str| write_paragraph(lead, content, width, out);
    paragraph("", &headline(&snapshot.app))?;
    for finding in findings {
        paragraph("", "")?;
        let lead = format!("{:10}", severity(finding).to_uppercase());
        paragraph(&lead, &finding.summary.show(zone))?;
        paragraph("          ", &format!("({})", tags(finding)))?;
        for evidence in &finding.evidence {
            paragraph("        - ", &evidence.show(zone))?;
        }
        paragraph("     Try: ", &finding.advice)?;
    }
    if findings.is_empty() {
        paragraph("", NOTHING)?;
    }
    Ok(())
}

/// `lead` stands before the first line, and as many spaces before the others.
fn write_paragraph(
    lead: &str,
    content: &str,
    width: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let room = width.unwrap_or(usize::MAX).saturating_sub(lead.len());
    let indent = " ".repeat(lead.len());
    let mut prefix = lead;
    for row in text::wrap(&text::line(content), room.max(NARROWEST)) {
        let line = format!("{prefix}{row}");
        writeln!(out, "{}", line.trim_end())?;
        prefix = &indent;
    }
    Ok(())
}

pub fn write_markdown(
    snapshot: &Snapshot,
    findings: &[&Finding],
    zone: &Zone,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "# {}\n", literal(&headline(&snapshot.app)))?;
    writeln!(out, "{}", literal(&describe_run(&snapshot.app, zone)))?;
    for finding in findings {
        let severity = text::sentence(severity(finding));
        let summary = literal(&finding.summary.show(zone));
        writeln!(out, "\n## {severity}: {summary}\n")?;
        writeln!(out, "{}.\n", literal(&tags(finding)))?;
        for evidence in &finding.evidence {
            writeln!(out, "- {}", literal(&evidence.show(zone)))?;
        }
        writeln!(out, "\n**Try:** {}", literal(&finding.advice))?;
    }
    if findings.is_empty() {
        writeln!(out, "\n{NOTHING}")?;
    }
    Ok(())
}

fn describe_run(app: &Application, zone: &Zone) -> String {
    let started = match app.started() {
        Some(time) => format!("Started {}; ", zone.labelled(time)),
        None => String::new(),
    };
    let version = app.spark_version.as_deref().unwrap_or("of unknown version");
    let jobs = units::plural(app.jobs.len(), "job");
    let tasks = units::plural(app.tasks.len(), "task");
    format!("{started}Spark {version}; {jobs}, {tasks}.")
}

/// Text that no Markdown renderer takes for markup, a link or a mention.
fn literal(content: &str) -> String {
    let mut escaped = String::new();
    for c in text::line(content).chars() {
        if MARKUP.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped.replace("://", "\\://")
}
