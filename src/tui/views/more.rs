//! The views of a log that have no tab.

use crate::table::{Builder, Column, Needs, Rank, Target, View};
use crate::tui::page::{Page, Pane};

pub fn page() -> Page {
    let is_of_log = |view: View| view.needs() == Needs::Log || view == View::Problems;
    let views = View::all().filter(|view| is_of_log(*view) && !view.is_tab());
    let mut table = Builder::new((), views.collect());
    table.add(Column::text("view", Rank::Always), |_, view| {
        view.title().into()
    });
    table.add(Column::text("shows", Rank::Always), |_, view| {
        view.about().into()
    });
    let table = table.leading_to(|_, view| Some(Target::View(*view)));
    Page::of(Pane::ready("More views", table))
}
