//! Imports point one way, as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The modules in the order of the page's first code block. Each may import only earlier ones.
fn layers() -> Vec<String> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let block = page
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("text")
        .unwrap();
    let names = block.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

/// The files and folders in a folder of `src`, by the name of their module.
fn modules_in(folder: &Path) -> BTreeMap<String, PathBuf> {
    let mut modules = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !["lib", "main", "mod"].contains(&name) {
            modules.insert(name.to_owned(), path);
        }
    }
    modules
}

/// All the code of a module, without its comments.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        let entries = std::fs::read_dir(path).unwrap();
        return entries
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| [line, "\n"]).collect()
}

/// The names that follow `prefix` in the code: `a` in `PREFIXa::x`, and both in `PREFIX{a, b}`.
fn names_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let first_word = |path: &str| {
        let mut words = path
            .trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_');
        words.next().unwrap_or_default().to_owned()
    };
    let mut names = BTreeSet::new();
    for path in code.split(prefix).skip(1) {
        match path.strip_prefix('{') {
            Some(list) => names.extend(list.split(';').next().unwrap().split(',').map(first_word)),
            None => names.extend([first_word(path)]),
        }
    }
    names
}

#[test]
fn each_module_imports_only_those_before_it() {
    let layers = layers();
    let mut modules = modules_in(&root().join("src"));
    modules.remove("testing");
    let listed: BTreeSet<_> = layers.iter().collect();
    assert_eq!(
        listed,
        modules.keys().collect(),
        "the page has to list every module"
    );
    for (position, name) in layers.iter().enumerate() {
        let imported = names_after("crate::", &code_of(&modules[name]));
        let later: Vec<_> = layers[position + 1..]
            .iter()
            .filter(|layer| imported.contains(*layer))
            .collect();
        assert!(later.is_empty(), "{name} imports {later:?}");
    }
}

#[test]
fn the_parts_of_the_app_and_of_the_diagnosis_import_in_no_circle() {
    for folder in ["tui", "diagnose"] {
        let mut imports = BTreeMap::new();
        for (name, path) in modules_in(&root().join("src").join(folder)) {
            let code = code_of(&path);
            let mut imported = names_after(&format!("crate::{folder}::"), &code);
            if path.is_file() {
                imported.extend(names_after("super::", &code));
            }
            imported.remove(&name);
            imports.insert(name, imported);
        }
        assert!(imports.values().any(|imported| imported.len() > 3));
        // Takes away the parts that import none of those left. Only a circle can remain.
        while let Some(leaf) = imports
            .iter()
            .find(|(_, imported)| imported.iter().all(|name| !imports.contains_key(name)))
            .map(|(name, _)| name.clone())
        {
            imports.remove(&leaf);
        }
        assert!(imports.is_empty(), "in {folder}: {imports:#?}");
    }
}

#[test]
fn only_the_library_loads_logs() {
    for (name, path) in modules_in(&root().join("src")) {
        let makes_loader = code_of(&path).contains("Loader::new");
        assert_eq!(makes_loader, name == "library", "{name}");
    }
}
