//! The order in which Scala's `Set` gives back integers. Where tasks of two stages tie for a
//! metric's greatest value, this decides which one the History Server names.

const BITS_PER_LEVEL: u32 = 5;

/// Up to four keep the order in which they were added. More form a hash trie.
pub fn set_order(ids: impl Iterator<Item = i32>) -> Vec<i32> {
    let mut seen = rustc_hash::FxHashSet::default();
    let ids: Vec<_> = ids.filter(|id| seen.insert(*id)).collect();
    if ids.len() <= 4 {
        ids
    } else {
        trie_order(ids, 0)
    }
}

/// Scala's `Hashing.improve`, by which its collections spread hash codes.
fn scrambled(id: i32) -> u32 {
    let hash = (id as u32).wrapping_add(!((id as u32) << 9));
    let hash = hash ^ (hash >> 14);
    let hash = hash.wrapping_add(hash << 4);
    hash ^ (hash >> 10)
}

/// Each node gives the ids that have a branch to themselves, and then its fuller branches.
fn trie_order(mut ids: Vec<i32>, shift: u32) -> Vec<i32> {
    if shift >= u32::BITS {
        return ids;
    }
    let branch = |id: &i32| scrambled(*id) >> shift & ((1 << BITS_PER_LEVEL) - 1);
    ids.sort_by_key(branch);
    let mut alone = Vec::new();
    let mut deeper = Vec::new();
    for ids in ids.chunk_by(|a, b| branch(a) == branch(b)) {
        match ids {
            [only] => alone.push(*only),
            _ => deeper.extend(trie_order(ids.to_vec(), shift + BITS_PER_LEVEL)),
        }
    }
    alone.extend(deeper);
    alone
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_to_ten_come_as_scala_prints_them() {
        assert_eq!(super::set_order(1..=10), [5, 10, 1, 6, 9, 2, 7, 3, 8, 4]);
        assert_eq!(super::set_order([3, 1, 3, 2].into_iter()), [3, 1, 2]);
    }
}
