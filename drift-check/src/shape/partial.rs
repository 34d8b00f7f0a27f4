//! Partly known JSON: some of its parts could only be told by running the program.

use std::collections::BTreeMap;
use std::ops::Index;

use serde_json::{Number, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Partial {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    Number(Number),
    Text(String),
    /// A list. An `Unknown` item stands for any number of items.
    List(Vec<Partial>),
    /// An object. If it is open, it may have other keys too.
    Object {
        fields: BTreeMap<String, Partial>,
        is_open: bool,
    },
    /// An item or a field that is present only under a condition that we cannot decide.
    Perhaps(Box<Partial>),
}

impl Partial {
    pub fn object<K: Into<String>>(fields: impl IntoIterator<Item = (K, Partial)>) -> Partial {
        let fields = fields.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Partial::Object { fields, is_open: false }
    }

    /// The value, without any `Perhaps` around it.
    pub fn if_present(&self) -> &Partial {
        if let Partial::Perhaps(value) = self { value } else { self }
    }

    pub fn text(&self) -> Option<&str> {
        if let Partial::Text(text) = self.if_present() { Some(text) } else { None }
    }

    pub fn flag(&self) -> Option<bool> {
        if let Partial::Bool(flag) = self { Some(*flag) } else { None }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Partial] {
        if let Partial::List(items) = self.if_present() { items } else { &[] }
    }

    pub fn fields(&self) -> Option<&BTreeMap<String, Partial>> {
        if let Partial::Object { fields, .. } = self.if_present() { Some(fields) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Partial> {
        self.fields()?.get(key)
    }

    /// Whether the value may have keys that are not known.
    pub fn is_open(&self) -> bool {
        matches!(self.if_present(), Partial::Unknown | Partial::Object { is_open: true, .. })
    }

    /// The JSON, if all of it is known.
    pub fn exact(&self) -> Option<Value> {
        Some(match self {
            Partial::Unknown | Partial::Perhaps(_) | Partial::Object { is_open: true, .. } => {
                return None;
            }
            Partial::Null => Value::Null,
            Partial::Bool(flag) => (*flag).into(),
            Partial::Number(number) => number.clone().into(),
            Partial::Text(text) => text.as_str().into(),
            Partial::List(items) => items.iter().map(Partial::exact).collect::<Option<_>>()?,
            Partial::Object { fields, .. } => {
                let field = |(key, value): (&String, &Partial)| Some((key.clone(), value.exact()?));
                fields.iter().map(field).collect::<Option<_>>()?
            }
        })
    }
}

/// As with `serde_json::Value`, a key that is not there gives `Null`.
impl Index<&str> for Partial {
    type Output = Partial;

    fn index(&self, key: &str) -> &Partial {
        self.get(key).unwrap_or(&Partial::Null)
    }
}

impl From<&str> for Partial {
    fn from(text: &str) -> Partial {
        Partial::Text(text.to_owned())
    }
}

impl From<&Value> for Partial {
    fn from(value: &Value) -> Partial {
        match value {
            Value::Null => Partial::Null,
            Value::Bool(flag) => Partial::Bool(*flag),
            Value::Number(number) => Partial::Number(number.clone()),
            Value::String(text) => Partial::Text(text.clone()),
            Value::Array(items) => Partial::List(items.iter().map(Partial::from).collect()),
            Value::Object(fields) => {
                Partial::object(fields.iter().map(|(key, value)| (key, value.into())))
            }
        }
    }
}
