macro_rules! rules {
    ($($variant:ident = $id:literal,)*) => {
        /// A rule of drift-check. The grammar knows them so that `allow` can refuse a misspelt one.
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
    Unchecked = "unchecked",
}
