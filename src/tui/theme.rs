//! Colours and symbols. Only the terminal's own sixteen colours are used, so light and dark schemes both work.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::table::{State, Tone};
use crate::text;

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
pub const fn symbol(tone: Tone) -> char {
    match tone {
        Tone::Bad => '✖',
        Tone::Warning => '▲',
        Tone::Busy => '●',
        Tone::Good => '✔',
        Tone::Quiet => '○',
    }
}

/// Text from anywhere, made safe.
pub fn span(content: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(text::fit(content.as_ref(), 2_000).into_owned(), style)
}

pub fn badge(State(of, word): State) -> Span<'static> {
    span(
        format!("{} {}{}", symbol(of), word[..1].to_uppercase(), &word[1..]),
        tone(of).patch(STRONG),
    )
}

/// Eighths of a cell, from the bottom.
pub const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Anything above nothing shows.
pub fn level(fraction: f64) -> char {
    LEVELS[if fraction > 0.0 {
        ((fraction * 8.0).round() as usize).clamp(1, 8)
    } else {
        0
    }]
}

/// A bar of at most `width` cells, to half a cell.
pub fn bar(fraction: f64, width: usize) -> String {
    let halves = (fraction.clamp(0.0, 1.0) * width as f64 * 2.0).round() as usize;
    "━".repeat(halves / 2) + if halves % 2 == 1 { "╸" } else { "" }
}

/// What the terminal can show.
#[derive(Clone, Copy)]
pub struct Look {
    pub colour: bool,
    pub ascii: bool,
}

impl Look {
    /// Adapts a finished screen, so that no view has to think of it.
    pub fn apply(self, buffer: &mut Buffer) {
        let mut covered = 0;
        for cell in &mut buffer.content {
            if !self.colour {
                (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
            }
            if covered > 0 {
                covered -= 1;
                cell.set_char('?');
            } else if self.ascii && !cell.symbol().is_ascii() {
                covered = text::width(cell.symbol()).saturating_sub(1);
                cell.set_char(cell.symbol().chars().next().map_or('?', nearest_ascii));
            }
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
    NEAREST
        .iter()
        .find(|(from, _)| from.contains(c))
        .map_or('?', |(_, to)| *to)
}
