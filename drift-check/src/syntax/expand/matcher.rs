//! Matches the tokens of a call against the rules of a macro.
//!
//! A repetition takes as many rounds as it can and never gives one back. rustc rejects a call in
//! which a fragment could belong either to a repetition or to what follows, so little is lost.

use proc_macro2::{Delimiter, TokenStream};
use syn::buffer::Cursor;
use syn::parse::discouraged::{AnyDelimiter, Speculative};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token};

use super::Budget;
use super::definition::{Part, Repetition, Rule, Times};
use super::token::{self, Leaf, Locate, Origin, Token};

pub enum Binding {
    Fragment(Vec<Token>),
    /// One binding for each round of a repetition.
    Rounds(Vec<Binding>),
}

/// What each variable matched, in the order in which the matcher names them.
pub type Bindings<'d> = Vec<(&'d str, Binding)>;

pub struct Matcher<'a> {
    pub locate: Locate<'a>,
    pub budget: &'a Budget,
}

impl Matcher<'_> {
    pub fn first_match<'d>(
        &self,
        rules: &'d [Rule],
        tokens: TokenStream,
    ) -> Option<(&'d Rule, Bindings<'d>)> {
        let try_each = |input: ParseStream| {
            let found = rules.iter().find_map(|rule| {
                let mut bindings = Vec::new();
                self.whole(&rule.matcher, &input.fork(), &mut bindings)?;
                Some((rule, bindings))
            });
            input.parse::<TokenStream>()?;
            Ok(found)
        };
        try_each.parse2(tokens).ok().flatten()
    }

    fn whole<'d>(
        &self,
        parts: &'d [Part],
        input: ParseStream,
        out: &mut Bindings<'d>,
    ) -> Option<()> {
        self.sequence(parts, input, out).filter(|()| input.is_empty())
    }

    fn sequence<'d>(
        &self,
        parts: &'d [Part],
        input: ParseStream,
        out: &mut Bindings<'d>,
    ) -> Option<()> {
        for part in parts {
            self.budget.spend(1)?;
            match part {
                Part::Leaf(expected, _) => take_leaf(input, |leaf| leaf == expected)?,
                Part::Group(expected, inside, _) => {
                    let (delimiter, _, content) = input.parse_any_delimiter().ok()?;
                    (delimiter == *expected).then_some(())?;
                    self.whole(inside, &content, out)?;
                }
                Part::Variable { name, fragment, .. } => {
                    out.push((name, Binding::Fragment(self.fragment(fragment, input)?)));
                }
                Part::Repetition(repetition) => self.repetition(repetition, input, out)?,
            }
        }
        Some(())
    }

    fn repetition<'d>(
        &self,
        repetition: &'d Repetition,
        input: ParseStream,
        out: &mut Bindings<'d>,
    ) -> Option<()> {
        let mut columns: Vec<Vec<Binding>> = repetition.variables.iter().map(|_| vec![]).collect();
        let mut rounds = 0;
        while (rounds == 0 || repetition.times != Times::AtMostOnce)
            && let Some(round) = self.round(repetition, rounds == 0, input)
        {
            for (column, (_, binding)) in columns.iter_mut().zip(round) {
                column.push(binding);
            }
            rounds += 1;
        }
        let names = repetition.variables.iter().map(String::as_str);
        out.extend(names.zip(columns.into_iter().map(Binding::Rounds)));
        (rounds > 0 || repetition.times != Times::AtLeastOnce).then_some(())
    }

    /// Matches one more round of a repetition. `input` advances only if the round matches some
    /// tokens.
    fn round<'d>(
        &self,
        repetition: &'d Repetition,
        is_first: bool,
        input: ParseStream,
    ) -> Option<Bindings<'d>> {
        let (ahead, mut bindings) = (input.fork(), Vec::new());
        if !is_first && let Some((separator, _)) = &repetition.separator {
            take_leaf(&ahead, |leaf| leaf == separator)?;
        }
        self.sequence(&repetition.parts, &ahead, &mut bindings)?;
        (ahead.cursor() != input.cursor()).then(|| {
            input.advance_to(&ahead);
            bindings
        })
    }

    fn fragment(&self, kind: &str, input: ParseStream) -> Option<Vec<Token>> {
        let start = input.cursor();
        skip_fragment(kind, input)?;
        let tokens = self.between(start, input.cursor())?;
        self.budget.spend(token::cost(&tokens))?;
        let keeps_precedence =
            matches!(kind, "expr" | "expr_2021" | "ty" | "path" | "pat" | "pat_param");
        Some(if keeps_precedence { enclosed(tokens) } else { tokens })
    }

    /// The tokens from `cursor` up to `end`. `None` if `end` is inside a token, as when syn parses
    /// only part of a fragment that another macro passed on.
    fn between(&self, mut cursor: Cursor, end: Cursor) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        while cursor != end {
            let (token, rest) = Token::read(cursor, end, self.locate)?;
            tokens.push(token);
            cursor = rest;
        }
        Some(tokens)
    }
}

/// Wraps the tokens in an invisible group, so that `$sum * 2` multiplies the whole sum.
fn enclosed(tokens: Vec<Token>) -> Vec<Token> {
    let origin: Origin = match &tokens[..] {
        [] | [Token::Group(Delimiter::None, ..)] => return tokens,
        [first, ..] => first.origin(),
    };
    vec![Token::Group(Delimiter::None, tokens, origin)]
}

fn take_leaf(input: ParseStream, is_wanted: impl Fn(&Leaf) -> bool) -> Option<()> {
    let taken = input.step(|cursor| match Leaf::read(*cursor, Cursor::empty()) {
        Some((leaf, rest)) if is_wanted(&leaf) => Ok((true, rest)),
        _ => Ok((false, *cursor)),
    });
    taken.ok()?.then_some(())
}

fn skip_fragment(kind: &str, input: ParseStream) -> Option<()> {
    fn skip<T: syn::parse::Parse>(input: ParseStream) -> Option<()> {
        input.parse::<T>().ok().map(drop)
    }
    match kind {
        "block" => skip::<syn::Block>(input),
        "expr" | "expr_2021" if input.peek(Token![_]) || input.peek(Token![let]) => None,
        "expr" | "expr_2021" => skip::<Expr>(input),
        "ident" => take_leaf(input, |leaf| matches!(leaf, Leaf::Ident(word) if word != "_")),
        "item" => skip::<syn::Item>(input),
        "lifetime" => skip::<syn::Lifetime>(input),
        "literal" => skip::<syn::Lit>(input),
        "meta" => skip::<syn::Meta>(input),
        "pat" => Pat::parse_multi_with_leading_vert(input).ok().map(drop),
        "pat_param" => Pat::parse_single(input).ok().map(drop),
        "path" => skip::<syn::Path>(input),
        "stmt" => skip_statement(input).ok(),
        "tt" => take_leaf(input, |_| true).or_else(|| skip::<proc_macro2::TokenTree>(input)),
        "ty" => skip::<syn::Type>(input),
        "vis" => skip::<syn::Visibility>(input),
        _ => None,
    }
}

/// Skips a `stmt` fragment. It has no semicolon, which syn's own parser of statements would
/// require.
fn skip_statement(input: ParseStream) -> syn::Result<()> {
    if input.parse::<Option<Token![let]>>()?.is_none() {
        let is_item = input.fork().parse::<syn::Item>().is_ok_and(|item| {
            !matches!(item, syn::Item::Macro(syn::ItemMacro { ident: None, .. }))
        });
        return if is_item {
            input.parse::<syn::Item>().map(drop)
        } else {
            input.parse::<Expr>().map(drop)
        };
    }
    Pat::parse_single(input)?;
    if input.parse::<Option<Token![:]>>()?.is_some() {
        input.parse::<syn::Type>()?;
    }
    if input.parse::<Option<Token![=]>>()?.is_some() {
        input.parse::<Expr>()?;
    }
    if input.parse::<Option<Token![else]>>()?.is_some() {
        input.parse::<syn::Block>()?;
    }
    Ok(())
}
