//! The keys.

use anyhow::Result;

use crate::tui::keys::GROUPS;
use crate::tui::page::{Document, Page, Pane, Scene};
use crate::tui::theme;

pub fn page(_: &Scene) -> Result<Page> {
    let mut document = Document::default();
    for (group, bindings) in GROUPS {
        document.add(group, theme::TITLE);
        bindings.iter().for_each(|binding| {
            document.add(
                &format!("  {:14} {}", binding.keys, binding.help),
                theme::PLAIN,
            )
        });
    }
    document.add("Mouse", theme::TITLE);
    document.add(
        "  Click a tab, a pane or a row; click the row again to open it, or a heading to sort.",
        theme::PLAIN,
    );
    document.add("  Hold shift to select text as usual.", theme::PLAIN);
    Ok(Page::of(Pane::ready("Keys", document)))
}
