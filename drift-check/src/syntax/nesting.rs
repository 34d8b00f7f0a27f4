//! Refuses source that would overflow the stack of syn, which recurses and cannot be stopped.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// The deepest nesting allowed, counting brackets, type arguments and prefix operators together.
const DEEPEST: usize = 256;
/// The most tokens allowed in one expression and those around it. In a chain such as `a + b + c`,
/// each may cost a stack frame.
const LONGEST: usize = 16_384;

/// A stack size that holds `LONGEST` frames of syn, which are far larger in a debug build. The
/// system commits only the pages that get used.
pub const STACK_SIZE: usize =
    if cfg!(debug_assertions) && usize::BITS >= 64 { 1 << 30 } else { 256 << 20 };

/// The deepest nesting allowed across macro expansions. They are parsed one at a time, so together
/// they may nest deeper than syn could follow.
const DEEPEST_EXPANDED: usize = 8 * DEEPEST;

/// The greatest depth and length that some tokens reach.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    depth: usize,
    length: usize,
}

impl Extent {
    /// The extent of an expansion together with those around it, unless that is too much.
    pub fn within(self, outer: Extent) -> Option<Extent> {
        let (depth, length) = (self.depth + outer.depth, self.length + outer.length);
        (depth <= DEEPEST_EXPANDED && length <= LONGEST).then_some(Extent { depth, length })
    }
}

pub fn check(tokens: TokenStream) -> Result<Extent, (Span, String)> {
    let mut extent = Extent::default();
    check_group(tokens, 0, 0, &mut extent).map(|()| extent)
}

fn check_group(
    tokens: TokenStream,
    outer_depth: usize,
    outer_length: usize,
    extent: &mut Extent,
) -> Result<(), (Span, String)> {
    let mut run = Run::default();
    for token in tokens {
        run.add(&token);
        let (depth, length) = (outer_depth + run.angles + run.prefixes, outer_length + run.length);
        let is_group = matches!(token, TokenTree::Group(_));
        if depth + usize::from(is_group) > DEEPEST {
            return Err((
                token.span(),
                format!("the source nests more than {DEEPEST} levels deep"),
            ));
        } else if length > LONGEST {
            return Err((
                token.span(),
                format!("the source nests too deeply: one expression chains over {LONGEST} tokens"),
            ));
        }
        *extent = Extent { depth: extent.depth.max(depth), length: extent.length.max(length) };
        if let TokenTree::Group(group) = token {
            let inner = group.stream();
            // Once the group is dropped its stream has one owner, so iterating over the stream
            // copies nothing.
            drop(group);
            check_group(inner, depth + 1, length, extent)?;
        }
    }
    Ok(())
}

/// Measures the current run of tokens: those since the last `;`, `,` or `=>`, at which the parser's
/// recursion unwinds.
#[derive(Default)]
struct Run {
    length: usize,
    angles: usize,
    prefixes: usize,
    in_closure_inputs: bool,
    previous: Previous,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Previous {
    #[default]
    Operator,
    Joined(char),
    Pound,
    Word,
    Braces,
    Operand,
}

impl Run {
    fn add(&mut self, token: &TokenTree) {
        let previous = self.previous;
        let starts_anew = match token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => true,
                ',' => self.angles == 0 && !self.in_closure_inputs,
                '>' => previous == Previous::Joined('='),
                '#' => previous == Previous::Braces,
                _ => false,
            },
            TokenTree::Ident(word) => {
                previous == Previous::Braces && word != "else" && word != "as"
            }
            _ => false,
        };
        if starts_anew {
            *self = Run::default();
        }
        // An attribute adds no depth to what follows it, and a doc comment makes one for each line.
        let is_pound = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '#');
        if is_pound || previous == Previous::Pound {
            self.previous = if matches!(token, TokenTree::Punct(punct) if "#!".contains(punct.as_char()))
            {
                Previous::Pound
            } else {
                Previous::Operator
            };
            return;
        }
        self.length += 1;
        self.previous = match token {
            TokenTree::Punct(punct) => {
                self.add_punctuation(punct.as_char(), previous);
                if punct.spacing() == Spacing::Joint {
                    Previous::Joined(punct.as_char())
                } else {
                    Previous::Operator
                }
            }
            TokenTree::Ident(word) if word == "move" || word == "mut" || word == "return" => {
                Previous::Operator
            }
            TokenTree::Ident(_) => Previous::Word,
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Previous::Braces,
            _ => Previous::Operand,
        };
        if matches!(self.previous, Previous::Word | Previous::Operand | Previous::Braces) {
            self.prefixes = 0;
        }
    }

    fn add_punctuation(&mut self, mark: char, previous: Previous) {
        let follows_operator = matches!(previous, Previous::Operator | Previous::Joined(_));
        match mark {
            '<' if previous == Previous::Joined('<') && self.angles == 1 => self.angles = 0,
            '<' if previous != Previous::Operand && previous != Previous::Joined('<') => {
                self.angles += 1
            }
            '>' if previous != Previous::Joined('-') => self.angles = self.angles.saturating_sub(1),
            '=' if previous == Previous::Joined('<') => self.angles = self.angles.saturating_sub(1),
            '|' if self.in_closure_inputs => self.in_closure_inputs = false,
            '|' => self.in_closure_inputs = follows_operator && previous != Previous::Joined('|'),
            '!' | '-' | '*' | '&' | '<' if follows_operator => self.prefixes += 1,
            _ => {}
        }
    }
}
