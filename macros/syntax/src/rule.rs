//! The names of drift-check's rules, as `allow = [..]` takes them.

use proc_macro2::Span;

use crate::nearest::suggest;

macro_rules! rules {
    ($($variant:ident = $id:literal,)*) => {
        /// A rule of drift-check. The rules are listed here so that the macros can refuse a
        /// misspelt one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            pub fn id(self) -> &'static str {
                match self {
                    $(Rule::$variant => $id,)*
                }
            }
        }
    };
}

rules! {
    UnannotatedArm = "unannotated-arm",
    OrphanAction = "orphan-action",
    MiswiredArm = "miswired-arm",
    DuplicateAction = "duplicate-action",
    UnreachableArm = "unreachable-arm",
    UndeclaredParam = "undeclared-param",
    UnreadParam = "unread-param",
    ParamType = "param-type",
    ParamValues = "param-values",
    ParamRequired = "param-required",
    ParamDefault = "param-default",
    ParamBounds = "param-bounds",
    UnlistedValue = "unlisted-value",
    ResultShape = "result-shape",
    ReadOnlyWrites = "read-only-writes",
    UnregisteredTool = "unregistered-tool",
    CfgMismatch = "cfg-mismatch",
    UnlinkedCrate = "unlinked-crate",
    Undescribed = "undescribed",
    UnusedAllow = "unused-allow",
    Unchecked = "unchecked",
}

impl Rule {
    /// The rule with this name, written with `-` or `_`. The error suggests the nearest name.
    pub fn named(name: &str) -> Result<Rule, String> {
        let (id, ids) =
            (name.replace('_', "-"), Vec::from_iter(Rule::ALL.iter().map(|it| it.id())));
        let rule = Rule::ALL.iter().copied().find(|rule| rule.id() == id);
        rule.ok_or_else(|| format!("unknown rule `{id}`; {}", suggest(&id, &ids)))
    }
}

/// One entry of an `allow` list.
#[derive(Clone, Copy)]
pub struct Allow {
    pub rule: Rule,
    pub span: Span,
}
