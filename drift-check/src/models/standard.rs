//! What the calls of the standard library mean, and those of crates that imitate its collections
//! and cells.

use super::{
    Change, Function, IteratorMethod, Library, Limit, Lookup, Macro, Method, OptionMethod,
    TextMethod,
};

pub const LIBRARY: Library = Library { methods: METHODS, functions: FUNCTIONS, macros: MACROS };

#[rustfmt::skip]
const METHODS: &[(Method, &[&str])] = &[
    (Method::Same, &[
        "as_bytes", "as_deref", "as_ref", "as_slice", "borrow", "boxed", "clone", "cloned", "copied",
        "deref", "into_boxed_slice", "into_inner", "into_owned", "peekable", "rev", "to_owned", "to_vec",
    ]),
    (Method::SameMut, &["as_deref_mut", "as_mut", "borrow_mut", "by_ref"]),
    (Method::Into, &["into", "try_into"]),
    (Method::Open, &["blocking_lock", "lock", "read", "write"]),
    (Method::Initialize, &["get_or_init"]),
    (Method::Equals(true), &["eq"]),
    (Method::Equals(false), &["ne"]),
    (Method::Limit(Limit::AtLeast), &["max"]),
    (Method::Limit(Limit::AtMost), &["min"]),
    (Method::Limit(Limit::Between), &["clamp"]),
    (Method::Length, &["count", "len"]),
    (Method::IsEmpty, &["is_empty"]),
    (Method::Contains, &["contains"]),

    (Method::Option(OptionMethod::Ok), &["ok"]),
    (Method::Option(OptionMethod::OkOr), &["inspect_err", "map_err", "ok_or", "ok_or_else"]),
    (Method::Option(OptionMethod::Unwrap), &["expect", "unwrap"]),
    (Method::Option(OptionMethod::UnwrapOr), &["unwrap_or", "unwrap_or_else"]),
    (Method::Option(OptionMethod::UnwrapOrDefault), &["unwrap_or_default"]),
    (Method::Option(OptionMethod::Or), &["or", "or_else"]),
    (Method::Option(OptionMethod::Map), &["map"]),
    (Method::Option(OptionMethod::AndThen), &["and_then"]),
    (Method::Option(OptionMethod::MapOr), &["map_or", "map_or_else"]),
    (Method::Option(OptionMethod::Filter), &["filter"]),
    (Method::Option(OptionMethod::Flatten), &["flatten"]),
    (Method::Option(OptionMethod::IsPresent(true)), &["is_ok", "is_some"]),
    (Method::Option(OptionMethod::IsPresent(false)), &["is_err", "is_none"]),
    (Method::Option(OptionMethod::Test(false)), &["is_ok_and", "is_some_and"]),
    (Method::Option(OptionMethod::Test(true)), &["is_none_or"]),
    (Method::Option(OptionMethod::Then), &["then", "then_some"]),
    (Method::Option(OptionMethod::Transpose), &["transpose"]),

    (Method::Iterator(IteratorMethod::Iterate), &["into_iter", "iter"]),
    (Method::Iterator(IteratorMethod::IterateMut), &["iter_mut"]),
    (Method::Iterator(IteratorMethod::Keys), &["into_keys", "keys"]),
    (Method::Iterator(IteratorMethod::Values), &["into_values", "values"]),
    (Method::Iterator(IteratorMethod::Collect), &["collect"]),
    (Method::Iterator(IteratorMethod::Chain), &["chain"]),
    (Method::Iterator(IteratorMethod::Concat), &["concat"]),
    (Method::Iterator(IteratorMethod::Enumerate), &["enumerate"]),
    (Method::Iterator(IteratorMethod::FilterMap), &["filter_map", "map_while"]),
    (Method::Iterator(IteratorMethod::FlatMap), &["flat_map"]),
    (Method::Iterator(IteratorMethod::FindMap), &["find_map"]),
    (Method::Iterator(IteratorMethod::Find), &["find"]),
    (Method::Iterator(IteratorMethod::Until(true)), &["any"]),
    (Method::Iterator(IteratorMethod::Until(false)), &["all"]),
    (Method::Iterator(IteratorMethod::ForEach), &["for_each", "try_for_each"]),
    (Method::Iterator(IteratorMethod::Pick), &["first", "last", "next"]),
    (Method::Iterator(IteratorMethod::Thin), &["skip", "step_by", "take"]),

    (Method::Text(TextMethod::ToString), &["to_string"]),
    (Method::Text(TextMethod::Trim), &["trim"]),
    (Method::Text(TextMethod::Lowercase), &["to_ascii_lowercase", "to_lowercase"]),
    (Method::Text(TextMethod::Uppercase), &["to_ascii_uppercase", "to_uppercase"]),
    (Method::Text(TextMethod::EqualsIgnoringCase), &["eq_ignore_ascii_case"]),
    (Method::Text(TextMethod::StartsWith), &["starts_with"]),
    (Method::Text(TextMethod::EndsWith), &["ends_with"]),
    (Method::Text(TextMethod::StripPrefix), &["strip_prefix"]),
    (Method::Text(TextMethod::StripSuffix), &["strip_suffix"]),
    (Method::Text(TextMethod::Replace), &["replace"]),
    (Method::Text(TextMethod::Join), &["join"]),
    (Method::Text(TextMethod::Parse), &["parse"]),

    (Method::Lookup(Lookup::Get), &["get"]),
    (Method::Lookup(Lookup::GetMut), &["get_mut"]),
    (Method::Lookup(Lookup::ContainsKey), &["contains_key"]),

    (Method::Change(Change::Insert), &["insert"]),
    (Method::Change(Change::Remove), &["remove", "shift_remove", "swap_remove"]),
    (Method::Change(Change::Entry), &["entry"]),
    (Method::Change(Change::OrInsert), &["or_default", "or_insert", "or_insert_with"]),
    (Method::Change(Change::Push), &["push", "push_back", "push_str"]),
    (Method::Change(Change::Extend), &["append", "extend", "extend_from_slice"]),
    (Method::Change(Change::Retain), &["dedup", "dedup_by", "dedup_by_key", "retain", "truncate"]),
    (Method::Change(Change::Reorder), &[
        "reserve", "reverse", "shrink_to_fit", "sort", "sort_by", "sort_by_key", "sort_unstable",
        "sort_unstable_by", "sort_unstable_by_key",
    ]),
];

#[rustfmt::skip]
const FUNCTIONS: &[(Function, &[&str])] = &[
    (Function::Wrap, &["Ok", "Some"]),
    (Function::Fail, &["Err"]),
    (Function::Exit, &["process::abort", "process::exit"]),
    (Function::ChangeFile, &[
        "File::create", "File::create_new", "fs::copy", "fs::hard_link", "fs::remove_dir", "fs::remove_dir_all",
        "fs::remove_file", "fs::rename", "fs::set_permissions", "fs::write",
    ]),
    (Function::Call, &["Lazy::new", "LazyCell::new", "LazyLock::new"]),
    (Function::Same, &[
        "Arc::clone", "Arc::from", "Arc::new", "Box::from", "Box::leak", "Box::new", "Box::pin",
        "Cow::Borrowed", "Cow::Owned", "Cow::from", "Rc::clone", "Rc::new", "String::from", "Vec::from",
        "from_ref", "from_utf8", "from_utf8_lossy", "ready",
    ]),
    (Function::EmptyList, &[
        "BTreeSet::new", "HashSet::new", "Vec::default", "Vec::new", "Vec::with_capacity", "VecDeque::new",
    ]),
    (Function::EmptyMap, &[
        "BTreeMap::new", "HashMap::default", "HashMap::new", "HashMap::with_capacity", "IndexMap::new",
    ]),
    (Function::EmptyText, &["String::default", "String::new"]),
    (Function::MapOfPairs, &[
        "BTreeMap::from", "BTreeMap::from_iter", "HashMap::from", "HashMap::from_iter", "IndexMap::from",
        "IndexMap::from_iter",
    ]),
];

#[rustfmt::skip]
const MACROS: &[(Macro, &[&str])] = &[
    (Macro::Format, &["format"]),
    (Macro::Concat, &["concat"]),
    (Macro::IncludeText, &["include_str"]),
    (Macro::Show, &["dbg", "debug_assert", "debug_assert_eq", "eprint", "eprintln", "print", "println"]),
    (Macro::Panic, &["panic", "todo", "unimplemented", "unreachable"]),
    (Macro::Assert, &["assert"]),
];

/// Whether a type of this name only wraps the value that matters, as `Arc<T>` and `Option<T>` do,
/// so that type inference should look inside it.
#[rustfmt::skip]
pub fn wraps(type_name: &str) -> bool {
    const WRAPPERS: &[&str] = &[
        "Arc", "Box", "Cow", "Data", "Extension", "Future", "Json", "Lazy", "LazyLock", "Mutex", "MutexGuard",
        "OnceLock", "Option", "Parameters", "Pin", "Rc", "RefCell", "RwLock", "State",
    ];
    WRAPPERS.contains(&type_name) || type_name.ends_with("Result")
}
