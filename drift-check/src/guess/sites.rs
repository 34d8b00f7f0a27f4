//! Heuristics for the role of one match: the dispatcher, a wrapper around it, or a parser of names.

/// A match with at least this score is taken for the dispatcher itself.
const SURE_SCORE: usize = 64;

/// An arm that does some work for a name.
pub struct Arm {
    pub uses_variables: bool,
    pub is_described: bool,
    /// Whether the arm is annotated, or calls the handler that is described under the arm's name.
    pub agrees: bool,
}

impl Arm {
    /// What the arm adds to the score of its match. Each sign outweighs all weaker ones together.
    pub fn weight(&self) -> usize {
        1 + usize::from(self.uses_variables)
            + 4 * usize::from(self.is_described)
            + 8 * usize::from(self.agrees)
    }
}

/// Whether a match with this score may only wrap the real dispatcher, which one of its arms calls.
pub fn may_be_a_wrapper(score: usize) -> bool {
    score < SURE_SCORE
}

/// A match on names whose arms build the variants of one enum.
pub struct Parser {
    pub arms: usize,
    /// How many of the arms build a variant, and how many different variants they build.
    pub building: usize,
    pub variants: usize,
    pub is_a_method_of_the_enum: bool,
}

impl Parser {
    /// Whether the match turns names into variants. One whose many arms all give `Reply::Text(..)`
    /// or `Reply::Json(..)` does not.
    pub fn is_likely(&self) -> bool {
        let tells_names_apart = self.variants > 1 && self.variants * 3 > self.arms;
        super::is_most(self.building, self.arms)
            && (self.is_a_method_of_the_enum || tells_names_apart)
    }
}

/// Whether a match builds replies, and so is no parser. A parser has about one variant for each
/// arm, and awaits nothing.
pub fn builds_replies(arms: usize, variants: usize, awaiting: usize) -> bool {
    variants * 3 < arms * 2 || super::is_most(awaiting, arms)
}
