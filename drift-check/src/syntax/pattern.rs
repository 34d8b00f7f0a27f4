//! Lowers patterns, types and paths.

use syn::{GenericArgument, Member, PathArguments, TypeParamBound};

use super::Lower;
use super::item::name;
use crate::ir::{Expr, Kind, LocalId, Pat, Path, Type};

pub(super) fn member(member: &Member) -> String {
    match member {
        Member::Named(ident) => name(ident),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Lower<'_> {
    pub(super) fn declare(&mut self, name: String, span: proc_macro2::Span) -> LocalId {
        let id = LocalId(self.body.locals.len());
        self.body.locals.push(name);
        self.body.in_scope.push((id, self.expander.get_mut().mark(span)));
        id
    }

    /// Resolves `name`, written at `span`, to a local variable, respecting macro hygiene.
    pub(super) fn local(&self, name: &str, span: proc_macro2::Span) -> Option<LocalId> {
        let expander = self.expander.borrow();
        let (mut mark, mut visible) = (expander.mark(span), &self.body.in_scope[..]);
        loop {
            let is_meant = |(id, of): &&(LocalId, _)| *of == mark && self.body.locals[id.0] == name;
            if let Some(&(id, _)) = visible.iter().rfind(is_meant) {
                return Some(id);
            }
            let fallback = expander.fallback(mark)?;
            mark = fallback.mark;
            visible = &visible[..fallback.visible_locals.min(visible.len())];
        }
    }

    /// Lowers a pattern, and brings its bindings into scope.
    pub(super) fn pattern(&mut self, pattern: &syn::Pat) -> Pat {
        self.subpattern(pattern, self.body.locals.len())
    }

    /// Lowers part of a pattern. The locals from `first` on belong to the whole pattern, and are
    /// reused so that each case of an or-pattern binds the same ones.
    fn subpattern(&mut self, pattern: &syn::Pat, first: usize) -> Pat {
        match pattern {
            syn::Pat::Wild(_) | syn::Pat::Rest(_) => Pat::Wild,
            syn::Pat::Ident(binding) => {
                let word = name(&binding.ident);
                if binding.subpat.is_none() && word.starts_with(char::is_uppercase) {
                    return self.named_pattern(&binding.ident.clone().into());
                }
                let id = self
                    .local(&word, binding.ident.span())
                    .filter(|id| id.0 >= first)
                    .unwrap_or_else(|| self.declare(word, binding.ident.span()));
                self.body.mutable.extend(binding.mutability.map(|_| id));
                Pat::Bind(
                    id,
                    binding
                        .subpat
                        .as_ref()
                        .map(|(_, inner)| Box::new(self.subpattern(inner, first))),
                )
            }
            syn::Pat::Lit(literal) => Pat::Value(self.literal(&literal.lit)),
            syn::Pat::Path(path) => self.named_pattern(&path.path),
            syn::Pat::Guard(guarded) => self.subpattern(&guarded.pat, first),
            syn::Pat::Paren(paren) => self.subpattern(&paren.pat, first),
            syn::Pat::Reference(reference) => self.subpattern(&reference.pat, first),
            syn::Pat::Type(typed) => {
                Pat::Typed(Box::new(self.subpattern(&typed.pat, first)), self.ty(&typed.ty))
            }
            syn::Pat::Or(or) => {
                Pat::Or(or.cases.iter().map(|case| self.subpattern(case, first)).collect())
            }
            syn::Pat::Tuple(tuple) => self.positional(None, tuple.elems.iter(), first),
            syn::Pat::Slice(slice) => self.positional(None, slice.elems.iter(), first),
            syn::Pat::TupleStruct(variant) => {
                self.positional(Some(self.path(&variant.path)), variant.elems.iter(), first)
            }
            syn::Pat::Struct(record) => Pat::Fields {
                path: Some(self.path(&record.path)),
                fields: record
                    .fields
                    .iter()
                    .map(|field| (member(&field.member), self.subpattern(&field.pat, first)))
                    .collect(),
            },
            syn::Pat::Macro(call) => match self.pattern_macro(&call.mac) {
                Some(expanded) => self.subpattern(&expanded, first),
                None => Pat::Unreadable,
            },
            _ => Pat::Unreadable,
        }
    }

    fn positional<'s>(
        &mut self,
        path: Option<Path>,
        parts: impl Iterator<Item = &'s syn::Pat>,
        first: usize,
    ) -> Pat {
        Pat::Fields {
            path,
            fields: parts
                .enumerate()
                .map(|(index, part)| (index.to_string(), self.subpattern(part, first)))
                .collect(),
        }
    }

    fn named_pattern(&self, path: &syn::Path) -> Pat {
        let path = self.path(path);
        match path.last().contains(char::is_lowercase) {
            true => Pat::Fields { path: Some(path), fields: Vec::new() },
            false => Pat::Value(Expr { at: path.at, kind: Kind::Path(Box::new(path)) }),
        }
    }

    pub(super) fn path(&self, path: &syn::Path) -> Path {
        let arguments = path.segments.iter().flat_map(|segment| match &segment.arguments {
            PathArguments::AngleBracketed(list) => self.type_arguments(list),
            _ => Vec::new(),
        });
        Path {
            segments: path.segments.iter().map(|segment| name(&segment.ident)).collect(),
            arguments: arguments.collect(),
            at: path.segments.last().map(|last| self.span(last.ident.span())).unwrap_or_default(),
        }
    }

    pub(super) fn qualified_path(&self, path: &syn::ExprPath) -> Path {
        self.qualified(path.qself.as_ref(), &path.path)
    }

    /// `<Type as Trait>::name` becomes `Type::name`.
    fn qualified(&self, owner: Option<&syn::QSelf>, path: &syn::Path) -> Path {
        let mut lowered = self.path(path);
        if let Some(owner) = owner {
            lowered.segments.splice(..owner.position, self.ty(&owner.ty).segments);
        }
        lowered
    }

    pub(super) fn type_arguments(&self, list: &syn::AngleBracketedGenericArguments) -> Vec<Type> {
        let ty = |argument: &GenericArgument| match argument {
            GenericArgument::Type(ty) | GenericArgument::AssocType(syn::AssocType { ty, .. }) => {
                Some(self.ty(ty))
            }
            _ => None,
        };
        list.args.iter().filter_map(ty).collect()
    }

    pub(super) fn ty(&self, ty: &syn::Type) -> Type {
        let special = |name: &str, arguments| Type {
            segments: vec![name.to_owned()],
            arguments,
            at: Default::default(),
        };
        match ty {
            syn::Type::Path(path) => self.qualified(path.qself.as_ref(), &path.path),
            syn::Type::Reference(syn::TypeReference { elem, .. })
            | syn::Type::Group(syn::TypeGroup { elem, .. })
            | syn::Type::Paren(syn::TypeParen { elem, .. }) => self.ty(elem),
            syn::Type::Macro(call) => match self.expand(&call.mac, syn::parse::Parse::parse) {
                Some(expanded) => self.ty(&expanded),
                None => special("_", Vec::new()),
            },
            syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Array(syn::TypeArray { elem, .. }) => special("[]", vec![self.ty(elem)]),
            syn::Type::Tuple(tuple) => {
                special("()", tuple.elems.iter().map(|part| self.ty(part)).collect())
            }
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => match bounds.first() {
                Some(TypeParamBound::Trait(bound)) => self.path(&bound.path),
                _ => special("_", Vec::new()),
            },
            _ => special("_", Vec::new()),
        }
    }
}
