//! The shape of the source, as `docs/architecture.md` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::repo;

/// Each module's code, without comments and tests, by its path.
type Tree = BTreeMap<String, String>;

fn read(folder: &Path, module: &str, tree: &mut Tree) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = if ["mod", "lib"].contains(&name) { module.to_owned() } else { format!("{module}::{name}") };
        if path.is_dir() && name != "tests" {
            read(&path, &own, tree);
        } else if path.extension().is_some_and(|extension| extension == "rs") && !["tests", "main"].contains(&name) {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            tree.insert(own, code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"));
        }
    }
}

fn source() -> Tree {
    let mut tree = Tree::new();
    read(Path::new(&repo("src")), "crate", &mut tree);
    tree
}

/// Every path into the crate that `code` names, from its root. `a::{b, c}` is two.
fn paths(tree: &Tree, module: &str, code: &str) -> Vec<String> {
    static GROUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"((?-u:\w+::)+)\{([^{}]*)\}").unwrap());
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+(?:::\w+)+").unwrap());
    let mut code = code.to_owned();
    while GROUP.is_match(&code) {
        let spread = |found: &regex::Captures<'_>| {
            found[2]
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(|name| format!("{}{name},", &found[1]))
                .collect::<String>()
        };
        code = GROUP.replace_all(&code, spread).into_owned();
    }
    let absolute = |path: &str| {
        let mut whole: Vec<&str> = module.split("::").collect();
        for (position, part) in path.split("::").enumerate() {
            match part {
                "crate" => whole.truncate(1),
                "super" => drop(whole.pop()),
                "self" => {}
                _ if position == 0 && !tree.contains_key(&format!("{module}::{part}")) => return None,
                _ => whole.push(part),
            }
        }
        Some(whole.join("::"))
    };
    PATH.find_iter(&code).filter_map(|path| absolute(path.as_str())).collect()
}

/// Each module with those whose items it uses. A re-export is followed to its source, and is no use itself.
fn imports(tree: &Tree) -> BTreeMap<&str, BTreeSet<&str>> {
    let re_export = Regex::new(r"(?m)^pub use [^;]*;").unwrap();
    let mut sources = BTreeMap::new();
    for (module, code) in tree {
        let lines: String = re_export.find_iter(code).map(|line| line.as_str()).collect();
        for path in paths(tree, module, &lines) {
            sources.insert(format!("{module}::{}", path.rsplit("::").next().unwrap()), path);
        }
    }
    let home = |mut path: String| loop {
        if let Some((module, _)) = tree.get_key_value(&path) {
            return module.as_str();
        }
        path = sources.get(&path).cloned().unwrap_or_else(|| path.rsplit_once("::").unwrap().0.to_owned());
    };
    let used = |module: &str, code| {
        paths(tree, module, &re_export.replace_all(code, ""))
            .into_iter()
            .map(home)
            .filter(|used| *used != module)
            .collect()
    };
    tree.iter().map(|(module, code)| (module.as_str(), used(module, code))).collect()
}

/// Modules that import each other, or lie between such ones.
fn circles<'a>(mut imports: BTreeMap<&'a str, BTreeSet<&'a str>>) -> Vec<&'a str> {
    let is_at_an_end = |module: &&str, imports: &BTreeMap<&str, BTreeSet<&str>>| {
        imports[module].iter().all(|used| !imports.contains_key(used))
            || imports.values().all(|used| !used.contains(module))
    };
    while let Some(end) = imports.keys().copied().find(|module| is_at_an_end(module, &imports)) {
        imports.remove(end);
    }
    imports.into_keys().collect()
}

#[test]
fn imports_are_seen_through_super_groups_and_re_exports() {
    let files = [
        ("crate", "pub use b::X;"),
        ("crate::a", "use crate::{c::{d::{self, Y}}, X};"),
        ("crate::b", "use std::{a, c};"),
        ("crate::c", "pub use d::Y;"),
        ("crate::c::d", "fn f() { super::super::a::g() }"),
    ];
    let tree: Tree = files.map(|(module, code)| (module.to_owned(), code.to_owned())).into();
    assert_eq!(Vec::from_iter(imports(&tree)["crate::a"].clone()), ["crate::b", "crate::c::d"]);
    assert_eq!(circles(imports(&tree)), ["crate::a", "crate::c::d"]);
}

#[test]
fn a_module_imports_only_its_own_row_and_those_above_it() {
    let page = std::fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let rows = page.lines().filter(|line| line.starts_with("| `")).map(|line| {
        let cells: Vec<&str> = line.split('|').collect();
        let names = |cell: &str, above: &str| {
            cell.split('`').skip(1).step_by(2).map(|name| format!("{above}::{name}::")).collect()
        };
        [names(cells[1], "crate"), names(cells[3], "crate::compat")].map(|names: Vec<String>| names).concat()
    });
    let rows: Vec<Vec<String>> = rows.collect();
    let row = |module: &str| {
        let holds = |row: &Vec<String>| row.iter().any(|listed| format!("{module}::").starts_with(listed));
        rows.iter().position(holds).unwrap_or_else(|| panic!("{module} is not in the table"))
    };
    for (module, used) in imports(&source()) {
        used.iter().for_each(|used| assert!(row(used) <= row(module), "{module} imports {used}"));
    }
}

#[test]
fn no_file_imports_one_that_imports_it() {
    assert_eq!(circles(imports(&source())), [""; 0]);
}

#[test]
fn only_the_model_folder_knows_a_providers_name() {
    let names = Regex::new("(?i)anthropic|openai|gemini|deepseek").unwrap();
    for (module, code) in source().iter().filter(|(module, _)| !module.starts_with("crate::model")) {
        assert_eq!(names.find(code), None, "{module}");
    }
}
