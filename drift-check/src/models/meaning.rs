//! The vocabulary in which each library's table says what a call does.

use super::JsonType;

/// What a method does. The receiver may be an `Option` or a `Result` around the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Returns the receiver, or a copy of it, as `clone` does.
    Same,
    /// Returns a mutable view of the receiver, as `as_mut` does.
    SameMut,
    /// Converts the receiver to a type that the context chooses, as `into` does.
    Into,
    /// Returns what a lock holds, as `lock` does.
    Open,
    /// `get_or_init`, which returns what its closure made on the first call.
    Initialize,
    Option(OptionMethod),
    Iterator(IteratorMethod),
    Text(TextMethod),
    Lookup(Lookup),
    Change(Change),
    /// `eq` or `ne`. The flag is the result for equal values.
    Equals(bool),
    Limit(Limit),
    Length,
    IsEmpty,
    Contains,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionMethod {
    /// Turns an `Err` into a `None`.
    Ok,
    /// Turns a `None` into an `Err`, and may reword an `Err`.
    OkOr,
    Unwrap,
    UnwrapOr,
    UnwrapOrDefault,
    Or,
    /// `map`, on an iterator too.
    Map,
    AndThen,
    MapOr,
    /// `filter`, on an iterator too.
    Filter,
    /// `flatten`, on an iterator too.
    Flatten,
    /// `is_some`, `is_none` and their like. The flag is the result when there is a value.
    IsPresent(bool),
    /// `is_some_and` or `is_none_or`. The flag is the result when there is no value.
    Test(bool),
    Then,
    Transpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IteratorMethod {
    Iterate,
    IterateMut,
    Keys,
    Values,
    Collect,
    Chain,
    Concat,
    Enumerate,
    FilterMap,
    FlatMap,
    FindMap,
    Find,
    /// Stops as soon as the predicate returns this flag: `true` for `any`, `false` for `all`.
    Until(bool),
    ForEach,
    /// Returns one of the items, as `first` does.
    Pick,
    /// Keeps some of the items, as `take` and `skip` do.
    Thin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextMethod {
    ToString,
    Trim,
    Lowercase,
    Uppercase,
    EqualsIgnoringCase,
    StartsWith,
    EndsWith,
    StripPrefix,
    StripSuffix,
    Replace,
    Join,
    Parse,
}

/// A method that holds a number within limits: `max`, `min` or `clamp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    AtLeast,
    AtMost,
    Between,
}

/// A method that reads from a JSON value or a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Get,
    GetMut,
    ContainsKey,
    Pointer,
    As(JsonType),
    AsMut(JsonType),
    Is(JsonType),
    IsNull,
}

/// A method that changes a map, a list or a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Insert,
    Remove,
    Entry,
    OrInsert,
    Push,
    Extend,
    Retain,
    Reorder,
}

/// What a function of another crate does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Returns its argument in another type, as `Box::new` does.
    Same,
    /// `Some` or `Ok`.
    Wrap,
    /// Makes an `Err`, or a reply that is marked as a failure.
    Fail,
    /// Ends the process.
    Exit,
    /// Calls its argument, now or on first use.
    Call,
    Serialize,
    SerializeToText,
    /// Makes an object that has the argument under this key.
    Carry(&'static str),
    ChangeFile,
    Deserialize,
    /// Returns the JSON Schema of its type argument.
    DeriveSchema,
    EmptyList,
    EmptyMap,
    EmptyText,
    MapOfPairs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    /// Converts its argument to JSON.
    Json,
    Format,
    Concat,
    IncludeText,
    DeriveSchema,
    /// Prints or logs its arguments, and does nothing else with them.
    Show,
    /// Behaves as a function call does, so it cannot hide a `return`.
    Call,
    /// Makes an error value.
    MakeError,
    /// Returns an `Err`.
    Bail,
    /// Returns an `Err` unless its first argument holds.
    Ensure,
    Panic,
    /// Panics unless its first argument holds.
    Assert,
}

/// What one library's calls mean. Where libraries share a name, they mean the same by it.
pub struct Library {
    pub methods: &'static [(Method, &'static [&'static str])],
    /// Each name is written `Owner::name`, or just `name` to match any owner.
    pub functions: &'static [(Function, &'static [&'static str])],
    pub macros: &'static [(Macro, &'static [&'static str])],
}
