//! Lowers functions and constants.

use super::Lower;
use super::attribute::docs;
use super::item::{name, non_doc_attrs};
use crate::ir::{Expr, Function, Input, ItemKind, Pat, Type};
use std::mem;
use syn::spanned::Spanned;
use syn::{Attribute, FnArg, Ident, ReturnType, Signature, Visibility};

impl Lower<'_> {
    pub(super) fn function(
        &mut self,
        attrs: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
        block: &syn::Block,
    ) -> ItemKind {
        let outer_body = mem::take(&mut self.body);
        let is_documented = attrs.iter().any(|attr| attr.path().is_ident("doc"));
        let (docs, attributes) = (docs(attrs), self.attributes(&non_doc_attrs(attrs)));
        let attrs = self.our_attrs(attrs);
        let scope = self.span(block.brace_token.span.join());
        let tool = self.tool_annotation(&attrs, signature, scope);
        let annotations = match tool {
            Some(_) => Vec::new(),
            None => self.function_annotations(&attrs, signature, scope),
        };
        let outer_defaults = self.defaults.clone();
        let mark = self.mark(&attrs);
        let inputs = signature.inputs.iter().map(|input| self.input(input)).collect();
        let body = self.block(block);
        self.defaults = outer_defaults;
        let head = match (visibility, signature) {
            (Visibility::Inherited, Signature { constness: Some(word), .. }) => word.span,
            (Visibility::Inherited, Signature { asyncness: Some(word), .. }) => word.span,
            (Visibility::Inherited, Signature { safety: syn::Safety::Unsafe(word), .. }) => {
                word.span
            }
            (Visibility::Inherited, _) => signature.fn_token.span,
            _ => visibility.span(),
        };
        ItemKind::Function(Box::new(Function {
            head: self.span(head),
            generics: signature.generics.type_params().map(|param| name(&param.ident)).collect(),
            inputs,
            is_async: signature.asyncness.is_some(),
            is_private: !matches!(visibility, Visibility::Public(_)),
            is_documented,
            docs,
            attributes,
            takes_plain_data: crewmaster_syntax::plain_arguments(signature).next().is_some(),
            has_receiver: matches!(signature.inputs.first(), Some(FnArg::Receiver(_))),
            output: self.output(signature),
            annotations,
            tool,
            mark,
            ..self.finish_body(&signature.ident, body, outer_body)
        }))
    }

    fn input(&mut self, input: &FnArg) -> Input {
        let ty = self.input_type(input);
        match input {
            FnArg::Receiver(receiver) => Input {
                pattern: Pat::Bind(self.declare("self".to_owned(), receiver.self_token.span), None),
                ty,
                is_mutable: matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_))),
                attributes: Vec::new(),
            },
            FnArg::Typed(typed) => Input {
                pattern: self.pattern(&typed.pat),
                ty,
                is_mutable: matches!(&*typed.ty, syn::Type::Reference(to) if to.mutability.is_some()),
                attributes: self.attributes(&non_doc_attrs(&typed.attrs)),
            },
        }
    }

    fn input_type(&self, input: &FnArg) -> Type {
        match input {
            FnArg::Receiver(receiver) => Type {
                segments: vec!["Self".to_owned()],
                arguments: Vec::new(),
                at: self.span(receiver.self_token.span),
            },
            FnArg::Typed(typed) => self.ty(&typed.ty),
        }
    }

    fn output(&self, signature: &Signature) -> Option<Type> {
        match &signature.output {
            ReturnType::Type(_, ty) => Some(self.ty(ty)),
            ReturnType::Default => None,
        }
    }

    pub(super) fn constant(
        &mut self,
        ident: &Ident,
        ty: &syn::Type,
        value: &syn::Expr,
    ) -> ItemKind {
        let outer_body = mem::take(&mut self.body);
        let body = self.expr(value);
        ItemKind::Constant(Box::new(Function {
            output: Some(self.ty(ty)),
            ..self.finish_body(ident, body, outer_body)
        }))
    }

    pub(super) fn finish_body(
        &mut self,
        ident: &Ident,
        body: Expr,
        outer: super::Body,
    ) -> Function {
        let super::Body { locals, mutable, blocks, .. } = mem::replace(&mut self.body, outer);
        let at = self.span(ident.span());
        Function {
            name: name(ident),
            at,
            head: at,
            generics: Vec::new(),
            inputs: Vec::new(),
            has_receiver: false,
            is_async: false,
            is_private: false,
            is_documented: false,
            docs: String::new(),
            attributes: Vec::new(),
            takes_plain_data: false,
            output: None,
            body,
            locals,
            mutable,
            blocks,
            annotations: Vec::new(),
            tool: None,
            mark: None,
        }
    }
}
