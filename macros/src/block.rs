//! Expands `#[capabilities]` and `#[dispatch]`. Both pass their keys down to the attributes inside
//! them, which the compiler expands afterwards.

use crewmaster_syntax::{
    Action, Attr, Defaults, Dispatch, Errors, Kind, Marker, MatchNames, Tool, repeated_names,
};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Attribute, Block, Expr, ExprMatch, ImplItem, ImplItemFn, Item, Signature, Stmt,
    parse_quote,
};

use crate::function::Function;
use crate::unparsed::{tripwire, without_annotations};
use crate::{attributes, generic};

pub fn capabilities(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let defaults = Defaults::default().capabilities(arguments.clone(), &mut errors);
    match syn::parse2(item.clone()) {
        Ok(mut item @ (Item::Impl(_) | Item::Mod(_))) => {
            let mut walk = HandDown::new(&arguments, defaults);
            walk.visit_item_mut(&mut item);
            walk.finish(&arguments, &mut errors);
            return quote!(#errors #item);
        }
        Ok(_) => errors.at(
            Span::call_site(),
            "`capabilities` does not go on this item; move it to an impl block or an inline module",
        ),
        Err(_) => {
            let (item, tripwire) = (without_annotations(item), tripwire());
            return quote!(#errors #item #tripwire);
        }
    }
    quote!(#errors #item)
}

pub fn dispatch(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let dispatch = Dispatch::parse(arguments.clone(), &Defaults::default(), &mut errors);
    let Ok(mut function) = syn::parse2::<ImplItemFn>(item.clone()) else {
        let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
            let advice = "move it to the function that matches on action names";
            errors.at(Span::call_site(), format!("`dispatch` does not go on this item; {advice}"));
            return quote!(#errors #item);
        };
        function.body = [tripwire(), without_annotations(function.body)].into_iter().collect();
        return quote!(#errors #function);
    };
    let mut walk =
        HandDown::new(&arguments, dispatch.defaults.with_generics(&function.sig.generics));
    walk.visit_block_mut(&mut function.block);
    walk.finish(&arguments, &mut errors);
    MoveIntoArms(&mut errors).visit_block_mut(&mut function.block);
    quote!(#errors #function)
}

/// A walk that appends the block's keys to each of our attributes inside it, and gathers the
/// actions so that repeated names can be reported.
struct HandDown {
    keys: TokenStream,
    defaults: Defaults,
    /// The `cfg` predicates around the item being visited.
    cfg: Vec<TokenStream>,
    actions: Vec<(Action, Vec<TokenStream>)>,
    /// Whether the walk is under another block attribute, which will expand after this one.
    is_in_inner_block: bool,
}

impl HandDown {
    fn new(arguments: &TokenStream, defaults: Defaults) -> HandDown {
        HandDown {
            keys: Marker::Block.entry(arguments),
            defaults,
            cfg: Vec::new(),
            actions: Vec::new(),
            is_in_inner_block: false,
        }
    }

    fn finish(self, arguments: &TokenStream, errors: &mut Errors) {
        // Only the outermost block reports, or a repeated name would be reported once for each
        // block.
        if !Defaults::handed_to(arguments.clone()).in_block {
            repeated_names(&self.actions, errors);
        }
    }

    /// Runs `walk` with the `cfg` predicates and the defaults that `attrs` add, and then restores
    /// the old ones.
    fn within(&mut self, attrs: &[Attribute], walk: impl FnOnce(&mut Self)) {
        if attrs.is_empty() {
            return walk(self);
        }
        let (defaults, depth) = (self.defaults.clone(), self.cfg.len());
        let was_in_inner_block = self.is_in_inner_block;
        self.is_in_inner_block = !self.is_innermost(attrs);
        for attr in Attr::flatten(attrs) {
            self.cfg.extend(attr.cfg_predicate());
            if let (Kind::Capabilities | Kind::Dispatch, Ok(arguments)) =
                (attr.kind(), attr.arguments())
            {
                self.defaults = self.defaults.capabilities(arguments, &mut Errors::default());
            }
        }
        walk(self);
        self.defaults = defaults;
        self.cfg.truncate(depth);
        self.is_in_inner_block = was_in_inner_block;
    }

    /// Whether this block attribute is the last that will see the item with these attributes.
    fn is_innermost(&self, attrs: &[Attribute]) -> bool {
        let is_block = |attr: &Attr| matches!(attr.kind(), Kind::Capabilities | Kind::Dispatch);
        !self.is_in_inner_block && !Attr::flatten(attrs).iter().any(is_block)
    }

    /// Records the actions in `attrs`, and passes the keys to them. Errors are dropped here, since
    /// each action's own macro reports them.
    fn gather(
        &mut self,
        attrs: &mut Vec<Attribute>,
        parse: impl Fn(&[Attr], &Defaults, &mut Errors) -> Vec<Action>,
    ) {
        let actions = parse(&Attr::flatten(attrs), &self.defaults, &mut Errors::default());
        self.actions.extend(actions.into_iter().map(|action| (action, self.cfg.clone())));
        self.hand_to(attrs);
    }

    /// Appends the block's keys and the generic parameters in scope to each of our attributes.
    fn hand_to(&self, attrs: &mut Vec<Attribute>) {
        let (keys, generics) = (&self.keys, &self.defaults.generics);
        let generics = Marker::Generics.entry(quote!(#(#generics),*));
        let takes_keys =
            |kind| matches!(kind, Kind::Action | Kind::Tool | Kind::Capabilities | Kind::Dispatch);
        attributes::append(attrs, takes_keys, &quote!(#keys, #generics));
    }

    fn function(&mut self, attrs: &mut Vec<Attribute>, signature: &Signature, body: &mut Block) {
        self.within(&attrs.clone(), |this| {
            this.visit_block_mut(body);
        });
        // A `#[dispatch]` on the same function sets defaults for its arms, and not for the
        // function.
        let cfg: Vec<_> =
            attrs.iter().filter(|attr| attr.path().is_ident("cfg")).cloned().collect();
        self.within(&cfg, |this| {
            this.gather(attrs, |attrs, outer, errors| {
                match attrs.iter().find(|attr| attr.kind() == Kind::Tool) {
                    Some(attr) => Vec::from_iter(
                        Tool::parse(attr, attrs, signature, outer, errors).map(|tool| tool.action),
                    ),
                    None => Action::on_function(attrs, signature, outer, errors),
                }
            });
        });
    }
}

impl VisitMut for HandDown {
    fn visit_item_mut(&mut self, item: &mut Item) {
        visit_mut::visit_item_mut(self, item);
        if let Item::Impl(block) = item
            && self.is_innermost(&block.attrs)
            && generic::is_generic(block)
            && let Some(listing) = generic::listing(block)
        {
            *item = Item::Verbatim(quote!(#block #listing));
        }
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        self.within(&module.attrs.clone(), |this| visit_mut::visit_item_mod_mut(this, module));
        self.hand_to(&mut module.attrs);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        let outer = self.defaults.clone();
        self.defaults = outer.clone().with_generics(&block.generics);
        self.within(&block.attrs.clone(), |this| visit_mut::visit_item_impl_mut(this, block));
        self.defaults = outer;
        self.hand_to(&mut block.attrs);
        let owner = match generic::is_generic(block) {
            true => Marker::Owner.entry(quote!(Self)),
            false => Marker::Owner.entry(&block.self_ty),
        };
        for item in &mut block.items {
            if let ImplItem::Fn(method) = item {
                attributes::append(&mut method.attrs, |kind| kind == Kind::Tool, &owner);
            }
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.function(&mut function.attrs, &function.sig, &mut function.block);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut ImplItemFn) {
        self.function(&mut function.attrs, &function.sig, &mut function.block);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        if let Some(body) = &mut function.default {
            self.function(&mut function.attrs, &function.sig, body);
        }
    }

    fn visit_expr_block_mut(&mut self, block: &mut syn::ExprBlock) {
        self.within(&block.attrs, |this| this.visit_block_mut(&mut block.block));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.within(&local.attrs.clone(), |this| visit_mut::visit_local_mut(this, local));
    }

    fn visit_expr_match_mut(&mut self, matched: &mut ExprMatch) {
        let names = MatchNames::of(&matched.expr, &matched.arms);
        self.visit_expr_mut(&mut matched.expr);
        for (index, arm) in matched.arms.iter_mut().enumerate() {
            self.within(&[&matched.attrs[..], &arm.attrs].concat(), |this| {
                let names = names.names(index);
                this.gather(&mut arm.attrs, |attrs, outer, errors| {
                    Action::on_arm(attrs, &names, outer, errors)
                });
                this.visit_expr_mut(&mut arm.body);
            });
        }
    }
}

/// A walk that moves each arm's annotation onto an empty item in the arm's body. The compiler runs
/// no attribute macro on an arm, but it does on that item, and under the arm's own `cfg`.
struct MoveIntoArms<'a>(&'a mut Errors);

impl MoveIntoArms<'_> {
    fn arm(&mut self, arm: &mut Arm, names: &TokenStream) {
        let attrs = Attr::flatten(&arm.attrs);
        let Some(first) = attrs.iter().find(|attr| attr.kind().describes_action()) else { return };
        let taken =
            attributes::take(&mut arm.attrs, |kind| kind.describes_action() || kind == Kind::Doc);
        if first.kind() != Kind::Action {
            return self.0.on(
                first.meta.path(),
                "this belongs to no action; put `#[crewmaster::action]` above it",
            );
        }
        let mut moved = taken.iter().map(Attr::to_attribute).collect();
        attributes::append(&mut moved, |kind| kind == Kind::Action, &Marker::Arm.entry(names));
        let carrier: Stmt = parse_quote!(#(#moved)* const _: () = (););
        match &mut *arm.body {
            // Inside the arm's own block, the annotation can name the types declared there.
            Expr::Block(body) if body.attrs.is_empty() => body.block.stmts.insert(0, carrier),
            body => *body = parse_quote!({ #carrier #body }),
        }
    }
}

impl VisitMut for MoveIntoArms<'_> {
    fn visit_expr_match_mut(&mut self, matched: &mut ExprMatch) {
        visit_mut::visit_expr_match_mut(self, matched);
        let names = MatchNames::of(&matched.expr, &matched.arms);
        for (index, arm) in matched.arms.iter_mut().enumerate() {
            let names = names.names(index);
            self.arm(arm, &quote!(#(#names),*));
        }
    }

    /// Skips nested items: a function declared in the body needs its own `#[dispatch]`.
    fn visit_item_mut(&mut self, _: &mut Item) {}
}
