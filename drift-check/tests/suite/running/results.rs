//! Servers that build a reply in many ways, some of which change it for some calls only.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::Server;
use super::form::Form;
use super::source::Source;
use crate::report::Report;

/// Enough calls to take each path, though it lies under several conditions.
const CALLS: usize = 200;

pub struct Replier {
    source: String,
    described: Form,
    is_closed: bool,
}

impl Server for Replier {
    fn random(mut rng: Rng) -> Replier {
        let depth = rng.usize(..=2);
        let (mut described, is_closed) = (Form::random_object(&mut rng, depth), rng.bool());
        let mut writer = Writer { source: Source::new(rng.fork()), conditions: 0 };
        let body = format!(
            "let bits = args[\"bits\"].as_i64().ok_or(\"no bits\")?;\n    Ok({})",
            writer.json(&described)
        );
        if rng.u8(..3) == 0 {
            described.distort(&mut rng);
        }
        let input = Form::Object(vec![("bits", Form::Integer)]).schema(false);
        let tool = json!({"inputSchema": input, "outputSchema": described.schema(is_closed)});
        Replier { source: writer.source.finish(tool, &body), described, is_closed }
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn is_proven(report: &Report) -> bool {
        report.coverage.results.proven == 1 && report.findings.is_empty()
    }

    fn disagreements(
        &self,
        report: &Report,
        call: &mut dyn FnMut(&Value) -> Option<Value>,
    ) -> Vec<String> {
        let mut rng = Rng::with_seed(0);
        let broken: BTreeSet<_> = (0..CALLS)
            .map(|_| call(&json!({"bits": rng.i64(0..)})).expect("a valid call succeeds"))
            .flat_map(|reply| self.described.violations(&reply, "", self.is_closed))
            .collect();
        if Self::is_proven(report) {
            return broken.iter().map(|path| format!("proven, but `{path}` is not so")).collect();
        }
        let errors = report.errors().into_iter();
        errors
            .filter(|error| !broken.contains(error.param.as_deref().unwrap_or_default()))
            .map(|error| format!("false {error}"))
            .collect()
    }
}

/// Writes expressions, which may use the variable `bits`.
struct Writer {
    source: Source,
    conditions: usize,
}

impl Writer {
    /// A test of a bit that no other condition tests, so that no branch is dead.
    fn condition(&mut self) -> String {
        self.conditions += 1;
        format!("(bits & {} != 0)", 1u64 << self.conditions)
    }

    /// An expression of type `Value`.
    fn json(&mut self, form: &Form) -> String {
        if self.source.rng.u8(..3) == 0 {
            let (_, typed) = self.typed(form);
            let conversion = self.source.pick(&["json!(@)", "serde_json::to_value(@).unwrap()"]);
            return conversion.replace('@', &typed);
        }
        let value = match form {
            Form::List(items) => self.list(items),
            Form::Object(fields) => self.object(fields),
            leaf => format!("json!({})", self.typed(leaf).1),
        };
        match self.source.rng.u8(..16) {
            0 => format!("(if {} {{ {value} }} else {{ Value::Null }})", self.condition()),
            1 => format!("(if {} {{ {value} }} else {{ json!(\"none\") }})", self.condition()),
            2 | 3 => {
                let helper = format!("fn NAME(bits: i64) -> Value {{ {value} }}");
                self.source.add("build", &helper) + "(bits)"
            }
            _ => value,
        }
    }

    fn list(&mut self, items: &Form) -> String {
        let way = self.source.pick(&[
            "json!([@])",
            "Value::Array(vec![@])",
            "Value::Array((0..bits % 3).map(|_| @).collect())",
            "({ let mut all = Vec::new(); for _ in 0..bits % 3 { all.push(@); } json!(all) })",
            "({ let mut all = json!([]); all.as_array_mut().unwrap().push(@); all })",
            "({ let mut all = vec![@]; all.push(json!(0.5)); all.pop(); json!(all) })",
            "({ let mut all = json!([@]); all[0] = json!(0.5); all })",
        ]);
        way.replace('@', &self.json(items))
    }

    fn object(&mut self, fields: &[(&str, Form)]) -> String {
        let (start, each, end) = self
            .source
            .rng
            .choice([
                ("json!({", "KEY: @, ", "})"),
                ("({ let mut o = json!({}); ", "o[KEY] = @; ", "o })"),
                ("({ let mut o = Map::new(); ", "o.insert(KEY.into(), @); ", "Value::Object(o) })"),
                ("Value::Object(Map::from_iter([", "(KEY.to_string(), @), ", "]))"),
            ])
            .unwrap();
        let mut object = start.to_owned();
        for (key, form) in fields {
            object += &each.replace("KEY", &format!("{key:?}")).replace('@', &self.json(form));
        }
        object += end;
        if self.source.rng.u8(..3) > 0 {
            return object;
        }
        let (key, _) = self.source.rng.choice(fields).unwrap();
        format!("({{ let mut o = {object}; {} o }})", self.change(key))
    }

    /// A statement that changes the object in `o`, for every call or for some.
    fn change(&mut self, key: &str) -> String {
        let change = self.source.pick(&[
            "o[\"extra\"] = json!(1);",
            "o[KEY] = json!(\"changed\");",
            "o[KEY].take();",
            "o.as_object_mut().unwrap().remove(KEY);",
            "o.as_object_mut().unwrap().retain(|key, _| key != KEY);",
            "o.as_object_mut().unwrap().clear();",
            "o.as_object_mut().unwrap().entry(KEY).or_insert(json!(0.5));",
            "if let Some(map) = o.as_object_mut() { map.insert(KEY.into(), json!(7)); }",
            "if let Some(field) = o.get_mut(KEY) { *field = json!(true); }",
            "for field in o.as_object_mut().unwrap().values_mut() { *field = json!(7); }",
        ]);
        let change = change.replace("KEY", &format!("{key:?}"));
        match self.source.rng.u8(..3) {
            0 => format!("if {} {{ {change} }}", self.condition()),
            1 => {
                let helper = format!("fn NAME(o: &mut Value) {{ {change} }}");
                self.source.add("amend", &helper) + "(&mut o);"
            }
            _ => change,
        }
    }

    /// A type that serde writes, and an expression of it.
    fn typed(&mut self, form: &Form) -> (String, String) {
        let (ty, value) = match form {
            Form::Text => {
                let ways = ["\"fixed\".to_string()", "format!(\"no. {bits}\")", "bits.to_string()"];
                ("String".to_owned(), self.source.pick(&ways))
            }
            Form::Integer => ("i64".to_owned(), self.source.pick(&["7", "bits", "(bits / 2)"])),
            Form::Flag => ("bool".to_owned(), self.source.pick(&["true", "(bits > 9)"])),
            Form::List(items) => {
                let (ty, item) = self.typed(items);
                (format!("Vec<{ty}>"), format!("vec![{item}]"))
            }
            Form::Object(fields) => self.record(fields),
        };
        match self.source.rng.u8(..16) {
            0 => (format!("Option<{ty}>"), format!("{}.then(|| {value})", self.condition())),
            1 => (format!("Option<{ty}>"), format!("Some({value})")),
            2..=4 => {
                let helper = format!("fn NAME(bits: i64) -> {ty} {{ {value} }}");
                (ty, self.source.add("load", &helper) + "(bits)")
            }
            _ => (ty, value),
        }
    }

    /// A struct, or an enum with one variant.
    fn record(&mut self, fields: &[(&str, Form)]) -> (String, String) {
        let (mut members, mut values) = (String::new(), String::new());
        for (key, form) in fields {
            let (ty, value) = self.typed(form);
            let (option, name) = match self.source.rng.u8(..12) {
                _ if ty.starts_with("Option") => {
                    ("skip_serializing_if = \"Option::is_none\"".to_owned(), *key)
                }
                0 => ("skip".to_owned(), *key),
                1 if matches!((form, fields), (Form::Object(_), [_])) => {
                    ("flatten".to_owned(), *key)
                }
                2..=4 => (format!("rename = {key:?}"), &key[1..]),
                _ => (String::new(), *key),
            };
            members += &format!("#[serde({option})] {name}: {ty}, ");
            values += &format!("{name}: {value}, ");
        }
        let (item, variant) = match self.source.rng.u8(..12) {
            0 => ("#[serde(tag = \"type\")] enum NAME { Only { @ } }", "::Only"),
            1 => ("#[serde(untagged)] enum NAME { Only { @ } }", "::Only"),
            2 => ("enum NAME { Only { @ } }", "::Only"),
            3 => ("#[serde(rename_all = \"PascalCase\")] struct NAME { @ }", ""),
            _ => ("struct NAME { @ }", ""),
        };
        let item = format!("#[derive(Serialize)] {}", item.replace('@', &members));
        let name = self.source.add("Reply", &item);
        (name.clone(), format!("({name}{variant} {{ {values} }})"))
    }
}
