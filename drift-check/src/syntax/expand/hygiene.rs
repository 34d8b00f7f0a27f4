//! Macro hygiene: keeps the local variables of a macro apart from those of its caller.

/// Identifies the expansion that wrote an identifier. The default mark is for the file's own text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Mark(usize);

/// What an identifier means if its own expansion does not bind it: what it would have meant where
/// the macro was defined.
#[derive(Clone, Copy)]
pub struct Fallback {
    /// The identifier's mark in the macro's definition.
    pub mark: Mark,
    /// How many local variables were in scope at the definition.
    pub visible_locals: usize,
}

#[derive(Default)]
pub struct Marks(Vec<Fallback>);

impl Marks {
    pub fn fresh(&mut self, fallback: Fallback) -> Mark {
        // A file that is included twice can bring a mark from another table. It is reset, so that
        // fallbacks never form a cycle.
        let mark = if fallback.mark.0 <= self.0.len() { fallback.mark } else { Mark::default() };
        self.0.push(Fallback { mark, ..fallback });
        Mark(self.0.len())
    }

    pub fn fallback(&self, mark: Mark) -> Option<Fallback> {
        self.0.get(mark.0.checked_sub(1)?).copied()
    }
}
