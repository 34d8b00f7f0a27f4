//! Lowers the arguments of a macro whose rules we do not have, keeping whatever parses as an
//! expression.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Ident, Lit, Macro, Token};

use super::Lower;
use super::item::name;
use super::macros::{leaves, macro_name};
use crate::ir::{Expr, Kind, Path};
use crate::source::Span;

enum Argument {
    /// `value` or `label = value`.
    Parsed(Option<Ident>, Box<syn::Expr>),
    Unparsed(TokenStream),
}

impl Lower<'_> {
    /// Lowers a call's arguments. A variable that a format string captures, as in `"{city}"`, is
    /// added as `city = city`.
    pub(super) fn macro_arguments(&mut self, call: &Macro) -> Vec<Expr> {
        let Ok(written) = arguments.parse2(call.tokens.clone()) else {
            return self.mentioned(call.tokens.clone());
        };
        let mut lowered = Vec::new();
        for argument in &written {
            match argument {
                Argument::Parsed(None, value) => lowered.push(self.expr(value)),
                Argument::Parsed(Some(label), value) => {
                    let value = self.expr(value);
                    lowered.push(labelled(&name(label), self.span(label.span()), value));
                }
                Argument::Unparsed(tokens) => lowered.extend(self.mentioned(tokens.clone())),
            }
        }
        lowered.extend(self.captures(&written, macro_name(call) == "format"));
        lowered
    }

    /// The names that format strings among the arguments capture.
    ///
    /// Any string may be a format string, since any macro may pass it to `format_args!`. A name
    /// that is no variable is taken for a constant only in the template of `format!` itself.
    fn captures(&self, arguments: &[Argument], is_format: bool) -> Vec<Expr> {
        let is_label = |word: &str| {
            arguments
                .iter()
                .any(|other| matches!(other, Argument::Parsed(Some(label), _) if label == word))
        };
        let mut captures = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let Argument::Parsed(None, value) = argument else { continue };
            let syn::Expr::Lit(syn::ExprLit { lit: Lit::Str(template), .. }) = ungrouped(value)
            else {
                continue;
            };
            let at = self.span(template.span());
            for word in placeholders(&template.value()).into_iter().filter(|word| !is_label(word)) {
                let constant = || (is_format && index == 0).then(|| path(word, at));
                let kind = self.local(word, template.span()).map(Kind::Local).or_else(constant);
                captures.extend(kind.map(|kind| labelled(word, at, Expr { kind, at })));
            }
        }
        captures
    }

    /// The variables, literals, types and constants among the tokens.
    pub(super) fn mentioned(&self, tokens: TokenStream) -> Vec<Expr> {
        let mut mentions = Vec::new();
        for token in leaves(tokens) {
            let at = self.span(token.span());
            let variable = |word: &str| {
                self.local(word, token.span()).map(|id| Expr { kind: Kind::Local(id), at })
            };
            match &token {
                TokenTree::Ident(word) => {
                    let word = name(word);
                    let is_an_item = word.starts_with(char::is_uppercase);
                    let item = || is_an_item.then(|| Expr { kind: path(&word, at), at });
                    mentions.extend(variable(&word).or_else(item));
                }
                TokenTree::Literal(literal) => {
                    let literal = self.literal(&Lit::new(literal.clone()));
                    let words = placeholders(literal.text().unwrap_or_default());
                    mentions.extend(words.into_iter().filter_map(variable));
                    mentions.push(literal);
                }
                _ => {}
            }
        }
        mentions
    }
}

/// The expression without the invisible groups that an expansion puts around it.
pub(super) fn ungrouped(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Group(group) => ungrouped(&group.expr),
        _ => expr,
    }
}

fn path(word: &str, at: Span) -> Kind {
    Kind::Path(Box::new(Path { segments: vec![word.to_owned()], at, ..Path::default() }))
}

fn labelled(label: &str, at: Span, value: Expr) -> Expr {
    let label = Expr { kind: path(label, at), at };
    Expr { kind: Kind::Assign(Box::new(label), Box::new(value)), at }
}

/// The names in `{name}`, `{name:?}` and `{:width$}`.
fn placeholders(template: &str) -> Vec<&str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut names = Vec::new();
    let unescaped = template.split("{{").flat_map(|piece| piece.split('{').skip(1));
    for (inside, _) in unescaped.filter_map(|rest| rest.split_once('}')) {
        let (value, format) = inside.split_once(':').unwrap_or((inside, ""));
        names.push(value.trim_end());
        let counts = format.split_inclusive('$').filter_map(|piece| piece.strip_suffix('$'));
        names.extend(counts.filter_map(|before| before.rsplit(|c| !is_in_name(c)).next()));
    }
    names
        .retain(|name| name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(is_in_name));
    names
}

fn arguments(input: ParseStream) -> syn::Result<Vec<Argument>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        let ahead = input.fork();
        match argument(&ahead) {
            Ok(parsed) if is_at_separator(&ahead) => {
                input.advance_to(&ahead);
                all.push(parsed);
            }
            _ => all.push(Argument::Unparsed(until_separator(input)?)),
        }
        input.parse::<Option<TokenTree>>()?;
    }
    Ok(all)
}

/// Parses one argument, including the forms that `tracing` and `log` allow: `a.b = x`, `?x`, `%x`
/// and `target: x`.
fn argument(input: ParseStream) -> syn::Result<Argument> {
    let ahead = input.fork();
    let label = label(&ahead).ok().inspect(|_| input.advance_to(&ahead));
    input.parse::<Option<Token![?]>>()?;
    input.parse::<Option<Token![%]>>()?;
    Ok(Argument::Parsed(label, input.parse()?))
}

fn label(input: ParseStream) -> syn::Result<Ident> {
    let words = Punctuated::<_, Token![.]>::parse_separated_nonempty_with(input, Ident::parse_any)?;
    let is_operator = input.peek(Token![==]) || input.peek(Token![=>]) || input.peek(Token![::]);
    let is_option =
        words.len() == 1 && ["target", "parent", "name"].iter().any(|key| words[0] == key);
    if is_operator || !(input.peek(Token![=]) || is_option && input.peek(Token![:])) {
        return Err(input.error("expected a label"));
    }
    input.parse::<TokenTree>()?;
    Ok(words[words.len() - 1].clone())
}

fn is_at_separator(input: ParseStream) -> bool {
    input.is_empty() || input.peek(Token![,]) || input.peek(Token![;])
}

fn until_separator(input: ParseStream) -> syn::Result<TokenStream> {
    let mut tokens = Vec::new();
    while !is_at_separator(input) {
        tokens.push(input.parse::<TokenTree>()?);
    }
    Ok(tokens.into_iter().collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn placeholders_are_the_names_that_a_format_string_captures() {
        let template = "{bed} {} {0} {{not}} {{{_crop:?}}} {:>width$.digits$} {\"key\": 1}";
        assert_eq!(super::placeholders(template), ["bed", "_crop", "width", "digits"]);
    }
}
