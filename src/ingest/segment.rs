//! Opens one file of a log.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::layout::names;
use crate::source::{self, Access, Blob, Contents, Node};

/// The bytes of a segment, from inside whatever archive someone has put it in.
pub fn open_segment(file: &Node, access: Access) -> Result<Arc<dyn Blob>> {
    let mut node = match source::open_container(file, access)? {
        Contents::File(blob) => return Ok(blob),
        Contents::Bundle { root, .. } => root,
    };
    while node.is_directory() {
        let Ok([only]) = <[Node; 1]>::try_from(visible_entries(&node)?) else {
            bail!(
                "{} is an archive that does not hold exactly one file",
                file.show()
            );
        };
        node = only;
    }
    open_segment(&node, access)
}

fn visible_entries(directory: &Node) -> Result<Vec<Node>> {
    let mut entries = Vec::new();
    directory.list(|name, meta| {
        if let Ok(meta) = meta
            && !names::is_hidden(&name.to_string_lossy())
        {
            entries.push(directory.child(&name, meta));
        }
        true
    })?;
    Ok(entries)
}
