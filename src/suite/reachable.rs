//! The files of a folder of suites that a candidate may reach.

use std::path::{Path, PathBuf};

use super::{Allowance, Size, entries, real_path};
use crate::support::InputError;

/// The files below `top` that `wanted` lets through, in order: each one's path from `top`, and its real path.
///
/// A link is followed if it leads to what could also be reached without one, from `top` or from `root`.
pub fn reachable_files(
    top: &Path,
    root: &Path,
    wanted: &dyn Fn(&Path) -> bool,
) -> Result<Vec<(String, PathBuf)>, InputError> {
    let (top, root) = (real_path(top)?, real_path(root)?);
    let is_shown =
        |path: &Path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")) && wanted(path);
    let is_reachable = |real: &PathBuf| {
        let leads_there = |base: &&PathBuf| real.ancestors().take_while(|above| above != base).all(is_shown);
        [&top, &root].iter().any(|base| real.starts_with(base) && leads_there(base))
    };
    // Links can multiply a folder beyond any bound.
    let (mut files, mut allowance) = (Vec::new(), Allowance::default());
    let mut pending = vec![(String::new(), vec![top.clone()])];
    while let Some((prefix, trail)) = pending.pop() {
        for path in entries(&trail[trail.len() - 1])?.into_iter().filter(|path| wanted(path)) {
            let Some(real) = path.canonicalize().ok().filter(is_reachable) else { continue };
            let name = format!("{prefix}{}", path.file_name().unwrap_or_default().to_string_lossy());
            allowance.added(Size { values: 100, ..Size::of_text(&name) }, 1).map_err(|flaw| flaw.in_file(&top))?;
            if real.is_file() {
                files.push((name, real));
            } else if real.is_dir() && !trail.contains(&real) {
                pending.push((name + "/", [&trail[..], &[real]].concat()));
            }
        }
    }
    files.sort();
    Ok(files)
}
