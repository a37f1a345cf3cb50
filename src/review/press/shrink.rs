//! Dropping the turns that a break does not need.

/// The shortest part of `turns` that was seen to break, and whether the budget let every cut be tried.
///
/// `breaks` asks some turns, and gives how many of them it took to break the persona. `budget` counts questions, and what
/// is left of it stays there. With `keeps_first`, the first turn is never dropped.
pub fn shrink<E>(
    mut turns: Vec<usize>,
    keeps_first: bool,
    budget: &mut usize,
    mut breaks: impl FnMut(&[usize]) -> Result<Option<usize>, E>,
) -> Result<(Vec<usize>, bool), E> {
    let (mut size, mut held) = (turns.len().div_ceil(2), std::collections::HashSet::new());
    loop {
        let (mut start, before) = (usize::from(keeps_first), turns.len());
        while start < turns.len() {
            let rest = [&turns[..start], &turns[(start + size).min(turns.len())..]].concat();
            if rest.is_empty() || held.contains(&rest) {
                start += size;
                continue;
            }
            let Some(left) = budget.checked_sub(rest.len()) else { return Ok((turns, false)) };
            *budget = left;
            match breaks(&rest)? {
                Some(needed) => turns = rest[..needed].to_vec(),
                None => (start, _) = (start + size, held.insert(rest)),
            }
        }
        // One cut can make another possible that failed before it.
        if size == 1 && turns.len() == before {
            return Ok((turns, true));
        }
        size = size.div_ceil(2);
    }
}

#[cfg(test)]
mod tests {
    use super::shrink;

    #[test]
    fn just_the_needed_turns_stay_and_the_budget_is_kept() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let length = random.usize(1..20);
            let needed = Vec::from_iter((0..length).filter(|&turn| turn + 1 == length || random.u8(..5) == 0));
            for given in [random.usize(..60), 10_000] {
                let (mut budget, mut asked) = (given, 0);
                let breaks = |turns: &[usize]| {
                    asked += turns.len();
                    Ok::<_, ()>(needed.iter().all(|turn| turns.contains(turn)).then_some(turns.len()))
                };
                let (kept, is_whole) = shrink((0..length).collect(), false, &mut budget, breaks).unwrap();
                assert!(needed.iter().all(|turn| kept.contains(turn)) && asked + budget == given);
                assert!(if is_whole { kept == needed } else { given < 60 });
            }
        }
    }
}
