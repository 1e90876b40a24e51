//! Colours and symbols. Only the terminal's own sixteen colours are used, so light and dark schemes
//! both work.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::table::Tone;
use crate::text;

/// Wider than any window.
const MAX_SPAN_WIDTH: usize = 2_000;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const TITLE: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const SELECTED: Style = ACCENT.add_modifier(Modifier::REVERSED);
pub const MATCH: Style = Style::new()
    .fg(Color::Yellow)
    .add_modifier(Modifier::REVERSED);
pub const BAR: Style = Style::new().fg(Color::Blue);
/// For a second series beside one in [`ACCENT`] or [`BAR`].
pub const SECOND: Style = Style::new().fg(Color::Magenta);

pub const fn tone(tone: Tone) -> Style {
    match tone {
        Tone::Bad => Style::new().fg(Color::Red),
        Tone::Warning => Style::new().fg(Color::Yellow),
        Tone::Busy => ACCENT,
        Tone::Good => Style::new().fg(Color::Green),
        Tone::Quiet => FAINT,
    }
}

/// Goes with every tone's colour, so that colour never tells anything alone.
const fn symbol(tone: Tone) -> char {
    match tone {
        Tone::Bad => '✖',
        Tone::Warning => '▲',
        Tone::Busy => '●',
        Tone::Good => '✔',
        Tone::Quiet => '○',
    }
}

/// The text after the symbol of its tone.
pub fn marked(tone: Tone, text: &str) -> String {
    format!("{} {text}", symbol(tone))
}

/// Text from anywhere, made safe to draw.
pub fn span(content: impl AsRef<str>, style: Style) -> Span<'static> {
    let safe = text::fit(content.as_ref(), MAX_SPAN_WIDTH);
    Span::styled(safe.into_owned(), style)
}

/// A cell that is filled to this fraction from the bottom. Anything above nothing shows.
pub fn level(fraction: f64) -> char {
    const EIGHTHS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    if fraction > 0.0 {
        let eighths = (fraction * 8.0).round() as usize;
        EIGHTHS[eighths.clamp(1, 8) - 1]
    } else {
        ' '
    }
}

/// A bar of at most `width` cells, to half a cell.
pub fn bar(fraction: f64, width: usize) -> String {
    let halves = (fraction.clamp(0.0, 1.0) * width as f64 * 2.0).round() as usize;
    let mut bar = "━".repeat(halves / 2);
    if halves % 2 == 1 {
        bar.push('╸');
    }
    bar
}

/// What the terminal can show.
#[derive(Clone, Copy)]
pub struct Look {
    pub colour: bool,
    pub ascii: bool,
}

impl Look {
    /// Adapts a finished screen, so that no view has to think of it.
    pub(super) fn apply(self, buffer: &mut Buffer) {
        if !self.colour {
            for cell in &mut buffer.content {
                cell.fg = Color::Reset;
                cell.bg = Color::Reset;
            }
        }
        if self.ascii {
            make_ascii(buffer);
        }
    }
}

fn make_ascii(buffer: &mut Buffer) {
    // The cells that a wide character covered, which must not keep what was under it.
    let mut covered = 0;
    for cell in &mut buffer.content {
        if covered > 0 {
            covered -= 1;
            cell.set_char('?');
        } else if !cell.symbol().is_ascii() {
            covered = text::width(cell.symbol()).saturating_sub(1);
            cell.set_char(cell.symbol().chars().next().map_or('?', nearest_ascii));
        }
    }
}

fn nearest_ascii(c: char) -> char {
    const NEAREST: [(&str, char); 17] = [
        ("─–╸", '-'),
        ("━▄▅", '='),
        ("│┃", '|'),
        ("╭╮╰╯├└┬◆", '+'),
        ("▶›▸→", '>'),
        ("←", '<'),
        ("▾↓▼", 'v'),
        ("↑▴", '^'),
        ("✖×", 'x'),
        ("▲", '!'),
        ("●★", '*'),
        ("✔", '+'),
        ("○", 'o'),
        ("…", '~'),
        ("·▁░", '.'),
        ("▂▃▒", ':'),
        ("▆▇█▓", '#'),
    ];
    match NEAREST.iter().find(|(symbols, _)| symbols.contains(c)) {
        Some(&(_, ascii)) => ascii,
        None => '?',
    }
}
