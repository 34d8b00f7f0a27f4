//! Lowers crewmaster's attributes. They are parsed by the grammar that the macros use, so the two
//! cannot disagree.

use crewmaster_syntax::{Action, Attr, Dispatch, Errors, Field, Json, Kind, Shape, Text, Tool};
use syn::{Attribute, Signature};

use super::Lower;
use crate::cfg::Cfg;
use crate::ir::{Allow, Annotation, Expr, Mark, Param, ParamShape};
use crate::source::Span;

impl Lower<'_> {
    pub(super) fn note_import(&mut self, path: &[String], name: String) {
        let Some(first) = path.first() else { return };
        self.imports_our_tool |= name == "tool" && self.is_crewmaster(first);
        let is_attribute = matches!(name.as_str(), "action" | "capabilities" | "dispatch");
        if self.is_crewmaster(first) && path.len() == 1 {
            self.crate_aliases.push(name);
        } else if is_attribute
            && !self.is_crewmaster(first)
            && self.is_dependency(first)
            && !self.uses_crewmaster()
        {
            self.foreign_imports.push(name);
        }
    }

    fn is_dependency(&self, name: &str) -> bool {
        self.loader.package.is_lone_file && !matches!(name, "crate" | "self" | "super")
            || self
                .loader
                .package
                .dependencies
                .iter()
                .any(|needs| needs.key.replace('-', "_") == name)
    }

    fn is_crewmaster(&self, name: &str) -> bool {
        let mut renames =
            self.loader.package.dependencies.iter().filter(|needs| needs.package() == "crewmaster");
        name == "crewmaster"
            || self.crate_aliases.iter().any(|alias| alias == name)
            || renames.any(|needs| needs.key.replace('-', "_") == name)
    }

    fn uses_crewmaster(&self) -> bool {
        self.file.text.contains("use crewmaster")
    }

    /// Whether an attribute is crewmaster's. Other crates have attributes named `action` and
    /// `dispatch` too.
    pub(super) fn is_ours(&self, attr: &Attr) -> bool {
        let segments = &attr.meta.path().segments;
        let first = segments[0].ident.to_string();
        let names_its_crate = || {
            self.defaults.shared.krate.is_some()
                || attr.arguments().is_ok_and(|keys| keys.to_string().contains("crate ="))
        };
        match attr.kind() {
            Kind::Action | Kind::Capabilities | Kind::Dispatch if segments.len() == 1 => {
                !self.foreign_imports.contains(&first)
            }
            Kind::Action | Kind::Capabilities | Kind::Dispatch => {
                self.is_crewmaster(&first) || !self.is_dependency(&first) || names_its_crate()
            }
            Kind::Tool if segments.len() == 1 => self.imports_our_tool,
            Kind::Tool => self.is_crewmaster(&first),
            _ => false,
        }
    }

    /// Flattens the attributes if any of them is crewmaster's. Otherwise it returns none, which
    /// saves the work.
    pub(super) fn our_attrs(&self, attrs: &[Attribute]) -> Vec<Attr> {
        let has_ours = super::item::non_doc_attrs(attrs).iter().any(|attr| self.is_ours(attr));
        if has_ours { Attr::flatten(attrs) } else { Vec::new() }
    }

    fn parsed<T>(&mut self, parse: impl FnOnce(&Self, &mut Errors) -> T) -> T {
        let mut errors = Errors::default();
        let parsed = parse(self, &mut errors);
        if let Some(error) = errors.first() {
            self.fail(error.span(), format_args!("this annotation does not compile: {error}"));
        }
        parsed
    }

    /// Runs `lower` with the defaults that a `#[capabilities]` among `attrs` sets.
    pub(super) fn within_block<T>(
        &mut self,
        attrs: &[Attr],
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(attr) =
            attrs.iter().find(|attr| attr.kind() == Kind::Capabilities && self.is_ours(attr))
        else {
            return lower(self);
        };
        let inner = self.parsed(|this, errors| {
            this.defaults.capabilities(errors.keep(attr.arguments()).unwrap_or_default(), errors)
        });
        let outer = std::mem::replace(&mut self.defaults, inner);
        let lowered = lower(self);
        self.defaults = outer;
        lowered
    }

    /// Lowers the `#[dispatch]` among `attrs`, and makes its keys the current defaults.
    pub(super) fn mark(&mut self, attrs: &[Attr]) -> Option<Mark> {
        let attr = attrs.iter().find(|attr| attr.kind() == Kind::Dispatch)?;
        let dispatch = self.parsed(|this, errors| {
            Dispatch::parse(
                errors.keep(attr.arguments()).unwrap_or_default(),
                &this.defaults,
                errors,
            )
        });
        let mark = Mark {
            ignore: self.texts(&dispatch.ignore),
            envelope: self.texts(&dispatch.envelope),
            namespace: self.text(&dispatch.defaults.shared.namespace),
            msg_type: self.text(&dispatch.msg_type),
            allow: self.allow(&dispatch.defaults.shared.allow),
        };
        self.defaults = dispatch.defaults;
        Some(mark)
    }

    pub(super) fn tool_annotation(
        &mut self,
        attrs: &[Attr],
        signature: &Signature,
        body: Span,
    ) -> Option<Annotation> {
        let attr = attrs.iter().find(|attr| attr.kind() == Kind::Tool && self.is_ours(attr))?;
        let tool = self
            .parsed(|this, errors| Tool::parse(attr, attrs, signature, &this.defaults, errors))?;
        Some(self.annotation(&tool.action, body))
    }

    pub(super) fn function_annotations(
        &mut self,
        attrs: &[Attr],
        signature: &Signature,
        body: Span,
    ) -> Vec<Annotation> {
        let actions = self
            .parsed(|this, errors| Action::on_function(attrs, signature, &this.defaults, errors));
        actions.iter().map(|action| self.annotation(action, body)).collect()
    }

    pub(super) fn arm_annotations(
        &mut self,
        attrs: &[Attribute],
        body: Span,
        names: impl FnOnce() -> Vec<Text>,
    ) -> Vec<Annotation> {
        let attrs = self.our_attrs(attrs);
        if attrs.is_empty() {
            return Vec::new();
        }
        let actions =
            self.parsed(|this, errors| Action::on_arm(&attrs, &names(), &this.defaults, errors));
        actions.iter().map(|action| self.annotation(action, body)).collect()
    }

    fn annotation(&mut self, action: &Action, body: Span) -> Annotation {
        Annotation {
            at: self.span(action.span),
            cfg: Cfg::parse(action.conditions.clone()),
            name: self.expr(&action.name.0),
            aliases: self.texts(&action.aliases),
            namespace: self.text(&action.shared.namespace),
            msg_type: self.text(&action.shared.msg_type),
            routing: self.texts(&action.shared.routing_params()),
            is_described: is_described(&action.summary, &action.docs)
                || is_described(&action.why, &[]),
            input_schema: self.text(&action.input_schema),
            params: action.params.iter().map(|param| self.param(param, body)).collect(),
            returns: action.returns.iter().map(|field| self.param(field, body)).collect(),
            category: action.shared.category,
            is_closed: action.shared.closed == Some(true),
            allow: self.allow(&action.shared.allow),
        }
    }

    fn param(&mut self, param: &Field, scope: Span) -> Param {
        Param {
            scope,
            at: self.span(param.name.as_ref().map_or(param.span, Text::span)),
            name: self.text(&param.name),
            aliases: self.texts(&param.aliases),
            shape: match &param.shape {
                Shape::Rust(ty) => ParamShape::Rust(self.ty(ty)),
                Shape::JsonType(name) => ParamShape::JsonType(name),
                Shape::Schema(text) => ParamShape::Schema(self.expr(&text.0)),
                Shape::Unstated => ParamShape::Unstated,
            },
            required: param.required,
            default: self.value(&param.default),
            min: self.value(&param.min),
            max: self.value(&param.max),
            values: param.values.as_ref().map(|values| self.expr(&values.expr)),
            is_described: is_described(&param.description, &param.docs),
            is_hidden: param.hidden,
            is_compressed: param.compressed,
            allow: self.allow(&param.allow),
        }
    }

    fn allow(&self, list: &[crewmaster_syntax::Allow]) -> Vec<Allow> {
        list.iter().map(|entry| Allow { rule: entry.rule, at: self.span(entry.span) }).collect()
    }

    fn value(&mut self, json: &Option<Json>) -> Option<Expr> {
        let json = json.as_ref()?;
        let lowered = self.expr(&json.expr);
        Some(match json.literal.clone() {
            Some(value) => Expr { kind: crate::ir::Kind::Literal(Box::new(value)), ..lowered },
            None => lowered,
        })
    }

    fn text(&mut self, text: &Option<Text>) -> Option<Expr> {
        text.as_ref().map(|text| self.expr(&text.0))
    }

    fn texts(&mut self, texts: &[Text]) -> Vec<Expr> {
        texts.iter().map(|text| self.expr(&text.0)).collect()
    }
}

/// Whether there is a description: a `text` that is not blank, or else a doc comment with some text
/// before its first heading.
fn is_described(text: &Option<Text>, docs: &[syn::Expr]) -> bool {
    let is_blank = |text: &Text| text.literal().is_some_and(|text| text.trim().is_empty());
    let is_heading = |line: &Text| {
        line.literal().is_some_and(|line| {
            line.trim().starts_with('#') && line.trim().trim_start_matches('#').starts_with(' ')
        })
    };
    match text {
        Some(text) => !is_blank(text),
        None => docs
            .iter()
            .cloned()
            .map(Text::from)
            .find(|line| !is_blank(line))
            .is_some_and(|line| !is_heading(&line)),
    }
}
