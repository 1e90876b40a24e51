//! The list of keys.

use crate::tui::keys::GROUPS;
use crate::tui::page::{Document, Page, Pane};
use crate::tui::theme;

const MOUSE: [&str; 2] = [
    "Click a tab, a pane or a row; click the row again to open it, or a heading to sort.",
    "Hold shift to select text as usual.",
];

pub fn page() -> Page {
    let mut document = Document::default();
    for (group, bindings) in GROUPS {
        document.add(group, theme::TITLE);
        for binding in *bindings {
            let line = format!("  {:14} {}", binding.keys, binding.help);
            document.add(&line, theme::PLAIN);
        }
    }
    document.add("Mouse", theme::TITLE);
    for line in MOUSE {
        document.add(&format!("  {line}"), theme::PLAIN);
    }
    Page::of(Pane::ready("Keys", document))
}
