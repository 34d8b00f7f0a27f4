//! Reachability, in graphs small enough for a list.

/// The starting points, and all that `next` leads to from them.
pub fn closure<T: Copy + PartialEq, I: Iterator<Item = T>>(
    mut reached: Vec<T>,
    next: impl Fn(T) -> I,
) -> Vec<T> {
    let mut index = 0;
    while let Some(&current) = reached.get(index) {
        next(current)
            .for_each(|other| reached.extend((!reached.contains(&other)).then_some(other)));
        index += 1;
    }
    reached
}
