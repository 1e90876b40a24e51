//! The files of a log.

use std::sync::Arc;

use super::Rank::*;
use super::{Column, Kind, Link, Of, State, Table, Tone};
use crate::ingest::{FileProgress, FileTally, Snapshot};
use crate::layout::Segment;
use crate::units::Unit::*;

struct Row {
    index: Option<u64>,
    state: State,
    segment: Option<Segment>,
    /// Its position among the files that were read.
    read: Option<usize>,
}

/// A gap in the indexes is listed up to this many; the warning names all of it.
const LISTED_OF_A_GAP: usize = 1_000;

fn state(snapshot: &Snapshot, position: usize) -> State {
    let (Some(file), Some(tally)) = (
        snapshot.progress.files.get(position),
        snapshot.tally.files.get(position),
    ) else {
        return State(Tone::Quiet, "unread");
    };
    let is_last = position + 1 == snapshot.log.segments.len();
    let is_growing = is_last && snapshot.log.in_progress == Some(true);
    let ends_badly = file.cut || (is_last && snapshot.bad_last_line.is_some());
    match !file.gaps.is_empty()
        || file.unreadable.is_some()
        || tally.bad_lines > 0
        || (ends_badly && !is_growing)
    {
        true => State(Tone::Bad, "damaged"),
        false if is_growing => State(Tone::Busy, "growing"),
        false => State(Tone::Good, "read"),
    }
}

fn progress<'a>(of: &'a Of, row: &Row) -> Option<&'a FileProgress> {
    of.0.progress
        .files
        .get(row.read?)
        .filter(|file| file.unreadable.is_none())
}

fn tally<'a>(of: &'a Of, row: &Row) -> Option<&'a FileTally> {
    of.0.tally.files.get(row.read?)
}

pub fn table(snapshot: &Arc<Snapshot>) -> Table {
    let log = &snapshot.log;
    let of_file = |segment: &Segment, state, read| Row {
        index: segment.index,
        state,
        segment: Some(segment.clone()),
        read,
    };
    let superseded = log
        .superseded
        .iter()
        .map(|segment| of_file(segment, State(Tone::Quiet, "superseded"), None));
    let read = log
        .segments
        .iter()
        .enumerate()
        .map(|(position, segment)| of_file(segment, state(snapshot, position), Some(position)));
    let missing = log
        .missing
        .iter()
        .flat_map(|gap| gap.clone().take(LISTED_OF_A_GAP));
    let missing = missing.map(|index| Row {
        index: Some(index),
        state: State(Tone::Bad, "missing"),
        segment: None,
        read: None,
    });
    let mut rows: Vec<_> = superseded.chain(read).chain(missing).collect();
    rows.sort_by_key(|row| row.index);
    let mut table = Of::rows(snapshot, rows);
    table.add(Column::number("index", Id, High), |of, row| {
        row.index
            .or(tally(of, row)
                .and_then(|tally| tally.rollover)
                .map(u64::from))
            .into()
    });
    table.add(Column::identifier("file", Always), |_, row| {
        row.segment
            .as_ref()
            .map(|segment| segment.file.name())
            .into()
    });
    table.add(Column::state("state", Always), |_, row| row.state.into());
    table.add(Column::new("compact", Kind::Flag, Medium), |_, row| {
        row.segment.as_ref().map(|segment| segment.compact).into()
    });
    table.add(Column::text("codec", High), |of, row| {
        progress(of, row).map(|file| file.codec.name()).into()
    });
    table.add(Column::number("size", Bytes, Always), |of, row| {
        let read = progress(of, row).map_or(0, FileProgress::bytes_read);
        row.segment
            .as_ref()
            .map(|segment| segment.file.meta.size.max(read))
            .into()
    });
    table.add(Column::number("decoded", Bytes, Medium), |of, row| {
        progress(of, row).map(|file| file.text_bytes).into()
    });
    table.add(Column::number("events", Count, High), |of, row| {
        tally(of, row).map(|tally| tally.events).into()
    });
    table.add(Column::number("bad_lines", Count, High), |of, row| {
        tally(of, row).map(|tally| tally.bad_lines).into()
    });
    table.add(Column::number("first_event", Time, Medium), |of, row| {
        tally(of, row)
            .and_then(|tally| tally.span)
            .map(|span| span.0)
            .into()
    });
    table.add(Column::number("last_event", Time, Low), |of, row| {
        tally(of, row)
            .and_then(|tally| tally.span)
            .map(|span| span.1)
            .into()
    });
    table.linked(|of, row| {
        progress(of, row)
            .filter(|file| file.lines > 0)
            .map(|file| Link::Event(file.first_line))
    })
}
