//! The keys that an action can inherit from the blocks around it.

use syn::{Expr, Path};

use crate::keys::Keys;
use crate::value::{self, ungroup};
use crate::{Allow, Text};

pub const DEFAULT_MSG_TYPE: &str = "EXEC";

const CATEGORIES: &[&str] = &["read", "search", "write", "execute", "communicate"];
const TARGETS: &[&str] = &["global", "regional", "agent", "plugin"];

/// The inheritable keys of one attribute. `None` means that the key is unset.
#[derive(Clone, Default)]
pub struct Shared {
    pub namespace: Option<Text>,
    pub tags: Option<Vec<Text>>,
    pub scopes: Option<Vec<Text>>,
    pub krate: Option<Path>,
    pub category: Option<&'static str>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub timeout_ms: Option<Expr>,
    pub retries: Option<Expr>,
    pub approval: Option<bool>,
    pub required_scopes: Option<Vec<Text>>,
    pub closed: Option<bool>,
    pub msg_type: Option<Text>,
    pub target: Option<&'static str>,
    pub routing: Option<Vec<Text>>,
    pub allow: Vec<Allow>,
}

impl Shared {
    pub(crate) fn take(keys: &mut Keys) -> Shared {
        Shared {
            namespace: keys.text("namespace"),
            tags: keys.list("tags", Text::parse),
            scopes: keys.list("scopes", Text::parse),
            krate: keys.value("crate", crate_path),
            category: keys.value("category", |word| value::choice(&word, "category", CATEGORIES)),
            destructive: keys.flag("destructive"),
            idempotent: keys.flag("idempotent"),
            open_world: keys.flag("open_world"),
            timeout_ms: keys.value("timeout_ms", value::count),
            retries: keys.value("retries", value::count),
            approval: keys.flag("approval"),
            required_scopes: keys.list("required_scopes", Text::parse),
            closed: keys.flag("closed"),
            msg_type: keys.text("msg_type"),
            target: keys.value("target", |word| value::choice(&word, "target", TARGETS)),
            routing: keys.list("routing", Text::parse),
            allow: keys.list("allow", value::rule).unwrap_or_default(),
        }
    }

    /// Fills each unset key from the enclosing block. Only `allow` combines both lists.
    pub(crate) fn or(self, outer: Shared) -> Shared {
        // The outer block's routing parameters were written for its target, so an action with
        // another target does not inherit them.
        let retargeted =
            self.target.is_some() && outer.target.is_some() && self.target != outer.target;
        Shared {
            namespace: self.namespace.or(outer.namespace),
            tags: self.tags.or(outer.tags),
            scopes: self.scopes.or(outer.scopes),
            krate: self.krate.or(outer.krate),
            category: self.category.or(outer.category),
            destructive: self.destructive.or(outer.destructive),
            idempotent: self.idempotent.or(outer.idempotent),
            open_world: self.open_world.or(outer.open_world),
            timeout_ms: self.timeout_ms.or(outer.timeout_ms),
            retries: self.retries.or(outer.retries),
            approval: self.approval.or(outer.approval),
            required_scopes: self.required_scopes.or(outer.required_scopes),
            closed: self.closed.or(outer.closed),
            msg_type: self.msg_type.or(outer.msg_type),
            target: self.target.or(outer.target),
            routing: self.routing.or(outer.routing.filter(|_| !retargeted)),
            allow: [outer.allow, self.allow].concat(),
        }
    }

    /// The parameters that address a message: those given, or else those that the target needs.
    pub fn routing_params(&self) -> Vec<Text> {
        let needed: &[&str] = match self.target {
            Some("regional" | "agent") => &["region", "agent"],
            Some("plugin") => &["region", "agent", "pluginid"],
            _ => &[],
        };
        let text = |name: &&str| Text::new(name, proc_macro2::Span::call_site());
        self.routing.clone().unwrap_or_else(|| needed.iter().map(text).collect())
    }
}

fn crate_path(expr: Expr) -> syn::Result<Path> {
    match ungroup(&expr) {
        Expr::Path(path) => Ok(path.path.clone()),
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => path.parse(),
        _ => Err(syn::Error::new_spanned(expr, "write a path, as in `crate = my_name`")),
    }
}
