//! Draws the branches of a tree whose rows come in depth-first order.

/// Past this many levels the outer branches are left out.
const DEEPEST: usize = 10;

/// What stands before each row's name. An only child stands straight under its parent, so a long chain needs no room.
pub fn branches(parents: &[Option<u32>]) -> Vec<String> {
    let mut children = vec![0u32; parents.len()];
    parents
        .iter()
        .flatten()
        .for_each(|parent| children[*parent as usize] += 1);
    let mut to_come = children.clone();
    // What stands before the rows under each row.
    let mut under: Vec<Vec<&str>> = Vec::with_capacity(parents.len());
    let branch = |parent: &Option<u32>| {
        let Some(parent) = parent.map(|parent| parent as usize) else {
            under.push(Vec::new());
            return String::new();
        };
        to_come[parent] -= 1;
        let mut lines = under[parent].clone();
        if lines.len() > DEEPEST {
            lines.splice(..2, ["… "]);
        }
        let (own, onward) = match (children[parent], to_come[parent]) {
            (1, _) => ("", None),
            (_, 0) => ("└ ", Some("  ")),
            _ => ("├ ", Some("│ ")),
        };
        let prefix = lines.concat() + own;
        lines.extend(onward);
        under.push(lines);
        prefix
    };
    parents.iter().map(branch).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_forks_indent() {
        let parents = [None, Some(0), Some(1), Some(2), Some(1), Some(4)];
        assert_eq!(super::branches(&parents), ["", "", "├ ", "│ ", "└ ", "  "]);
    }
}
