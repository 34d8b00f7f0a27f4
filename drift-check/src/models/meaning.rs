//! The vocabulary in which the other files say what a call does.

use super::JsonType;

/// What a method does. The receiver may be an `Option` or a `Result` around the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Gives the receiver, or a copy of it.
    Same,
    /// Gives the receiver, and may change it through the result.
    SameMut,
    /// Gives the receiver as a type that the context chooses.
    Into,
    /// Gives what a lock or a cell holds.
    Open,
    /// Gives what its closure makes, the first time that it is called.
    Initialize,
    Option(OptionMethod),
    Iterator(IteratorMethod),
    Text(TextMethod),
    Lookup(Lookup),
    Change(Change),
    /// Compares for equality. The answer is this flag if the two are equal.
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
    /// Also an iterator's.
    Map,
    AndThen,
    MapOr,
    /// Also an iterator's.
    Filter,
    /// Also an iterator's.
    Flatten,
    /// Gives this flag if there is a value, and the opposite if not.
    IsPresent(bool),
    /// Tests the value, and gives this flag if there is none.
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
    /// Gives this flag as soon as the test does: `true` for `any`, `false` for `all`.
    Until(bool),
    ForEach,
    /// Gives one of the items.
    Pick,
    /// Keeps some of the items.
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

/// Moves a number to within limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    AtLeast,
    AtMost,
    Between,
}

/// A look into JSON or a map.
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

/// A change to a map, a list or a text.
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
    /// Gives its argument, in another type.
    Same,
    /// `Some` or `Ok`.
    Wrap,
    /// Gives an `Err`, or a reply that is marked as a failure.
    Fail,
    /// Ends the process.
    Exit,
    /// Calls its argument, now or on first use.
    Call,
    Serialize,
    SerializeToText,
    /// Gives a record that has its argument under this key.
    Carry(&'static str),
    ChangeFile,
    Deserialize,
    /// Gives the schema of its type argument.
    DeriveSchema,
    EmptyList,
    EmptyMap,
    EmptyText,
    MapOfPairs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    /// Gives its argument as JSON.
    Json,
    Format,
    Concat,
    IncludeText,
    DeriveSchema,
    /// Shows values to a person, and does nothing else with them.
    Show,
    /// Acts as a function does, so it holds no `return`.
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
    /// Written `Owner::name`, or `name` for any owner.
    pub functions: &'static [(Function, &'static [&'static str])],
    pub macros: &'static [(Macro, &'static [&'static str])],
}
