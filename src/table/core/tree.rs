//! Draws the branches of a tree whose rows come in depth-first order.

use super::table::RowIndex;

/// Past this many levels the outer branches are left out.
const DEEPEST: usize = 10;

/// What stands before each row's name, given each row's parent. An only child stands straight
/// under its parent, so a long chain needs no room.
pub fn branches(parents: &[Option<RowIndex>]) -> Vec<String> {
    let mut children = vec![0u32; parents.len()];
    for &parent in parents.iter().flatten() {
        children[parent as usize] += 1;
    }
    let mut children_to_come = children.clone();
    let mut branches = Vec::with_capacity(parents.len());
    // For each row, the pieces that stand before the rows under it.
    let mut indents: Vec<Vec<&str>> = Vec::with_capacity(parents.len());
    for parent in parents {
        let Some(parent) = parent.map(|parent| parent as usize) else {
            branches.push(String::new());
            indents.push(Vec::new());
            continue;
        };
        children_to_come[parent] -= 1;
        let mut indent = indents[parent].clone();
        if indent.len() > DEEPEST {
            indent.splice(..2, ["… "]);
        }
        if children[parent] == 1 {
            branches.push(indent.concat());
        } else if children_to_come[parent] == 0 {
            branches.push(indent.concat() + "└ ");
            indent.push("  ");
        } else {
            branches.push(indent.concat() + "├ ");
            indent.push("│ ");
        }
        indents.push(indent);
    }
    branches
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_forks_indent() {
        let parents = [None, Some(0), Some(1), Some(2), Some(1), Some(4)];
        assert_eq!(super::branches(&parents), ["", "", "├ ", "│ ", "└ ", "  "]);
    }
}
