//! Finds the constructs of regular expressions that providers refuse.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Construct {
    Lookaround,
    Backreference,
    WordEdge,
    /// A Unicode property, such as `\p{L}`.
    UnicodeProperty,
}

impl Construct {
    pub fn noun(self) -> &'static str {
        match self {
            Construct::Lookaround => "a lookaround",
            Construct::Backreference => "a backreference",
            Construct::WordEdge => "`\\b`",
            Construct::UnicodeProperty => "`\\p{..}`",
        }
    }
}

/// The first construct in `pattern` that is among `wanted`.
pub(super) fn find(pattern: &str, wanted: &[Construct]) -> Option<Construct> {
    let (mut letters, mut is_in_class) = (pattern.chars(), false);
    while let Some(letter) = letters.next() {
        let found = match letter {
            '\\' => match letters.next()? {
                'p' | 'P' => Construct::UnicodeProperty,
                '1'..='9' | 'k' => Construct::Backreference,
                'b' | 'B' => Construct::WordEdge,
                _ => continue,
            },
            '[' | ']' => {
                is_in_class = letter == '[';
                continue;
            }
            '(' if !is_in_class && opens_a_lookaround(letters.as_str()) => Construct::Lookaround,
            _ => continue,
        };
        if wanted.contains(&found) {
            return Some(found);
        }
    }
    None
}

fn opens_a_lookaround(group: &str) -> bool {
    ["?=", "?!", "?<=", "?<!"].iter().any(|opening| group.starts_with(opening))
}
