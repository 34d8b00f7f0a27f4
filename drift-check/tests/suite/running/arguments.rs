//! Servers that read a nested argument in many ways, and reply with a text made of all that they use.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Server;
use super::form::Form;
use super::source::Source;
use crate::report::{Fault, Report};

/// The tool's only parameter.
const PARAM: &str = "filter";

pub struct Reader {
    source: String,
    read: Form,
    described: Form,
}

impl Server for Reader {
    fn random(mut rng: Rng) -> Reader {
        let read = Form::random_object(&mut rng, 2);
        // One fault at most, so that none hides another.
        let (mut described, fault) = (read.clone(), rng.u8(..4));
        if fault == 0 {
            described.distort(&mut rng);
        }
        let mut writer = Writer { source: Source::new(rng), may_ignore: fault == 1 };
        let body = format!("let v = &args[{PARAM:?}];\n    Ok(json!({}))", writer.raw(&read));
        let [read, described] = [read, described].map(|form| Form::Object(vec![(PARAM, form)]));
        let tool = json!({"inputSchema": described.schema(false)});
        Reader { source: writer.source.finish(tool, &body), read, described }
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn is_proven(report: &Report) -> bool {
        report.coverage.params.proven == 1 && report.findings.is_empty()
    }

    fn disagreements(
        &self,
        report: &Report,
        call: &mut dyn FnMut(&Value) -> Option<Value>,
    ) -> Vec<String> {
        let mut effects = |form: &Form| -> Vec<_> {
            let usual = call(&form.sample("", ""));
            let leaves = form.leaves("").into_iter();
            leaves.map(|leaf| (call(&form.sample("", &leaf)) != usual, leaf)).collect()
        };
        let (described, read) = (effects(&self.described), effects(&self.read));
        if Self::is_proven(report) {
            let idle = described.iter().filter(|(has_effect, _)| !has_effect);
            return idle.map(|(_, leaf)| format!("proven, but `{leaf}` has no effect")).collect();
        }
        let is_real = |error: &Fault| {
            let path = error.param.as_deref().unwrap_or_default();
            let (described, read) = (has_effect(&described, path), has_effect(&read, path));
            match error.rule.as_str() {
                "unread-param" => described == Some(false),
                "param-type" => described == Some(false) && read == Some(true),
                "undeclared-param" => described.is_none() && read == Some(true),
                _ => false,
            }
        };
        let errors = report.errors().into_iter();
        errors.filter(|error| !is_real(error)).map(|error| format!("false {error}")).collect()
    }
}

/// Whether any leaf at or under the path changes the reply. `None` if there is no such leaf.
fn has_effect(effects: &[(bool, String)], path: &str) -> Option<bool> {
    effects.iter().filter(|(_, leaf)| leaf.starts_with(path)).map(|&(effect, _)| effect).max()
}

/// Writes expressions of type `String`, which read the reference `v` and may use `?`.
struct Writer {
    source: Source,
    may_ignore: bool,
}

impl Writer {
    /// `v` is a `&Value`.
    fn raw(&mut self, form: &Form) -> String {
        let text = match form {
            _ if self.source.rng.u8(..4) == 0 => {
                let (ty, text) = self.typed(form);
                let decoding = self.source.pick(&[
                    "let v: TYPE = serde_json::from_value(v.clone())",
                    "let v = serde_json::from_value::<TYPE>(v.clone())",
                    "let v = <TYPE>::deserialize(v)",
                ]);
                let decoding = decoding.replace("TYPE", &ty);
                format!("({{ {decoding}.map_err(|e| e.to_string())?; let v = &v; {text} }})")
            }
            Form::Text => self.raw_leaf("as_str"),
            Form::Integer => self.raw_leaf("as_i64"),
            Form::Flag => self.raw_leaf("as_bool"),
            Form::List(items) => {
                let list = self.source.pick(&[
                    "v.as_array().ok_or(\"no list\")?.iter()",
                    "v.as_array().into_iter().flatten()",
                ]);
                let item = self.raw(items);
                self.each(&list, &item)
            }
            Form::Object(fields) => {
                let parts = fields.iter().map(|(key, form)| (self.lookup(key), self.raw(form)));
                let parts = parts.collect();
                self.joined(parts)
            }
        };
        if self.source.rng.u8(..5) > 0 {
            return text;
        }
        let helper = format!("fn NAME(v: &Value) -> Result<String, String> {{ Ok({text}) }}");
        self.source.add("read", &helper) + "(v)?"
    }

    fn raw_leaf(&mut self, conversion: &str) -> String {
        let way = self.source.pick(&[
            "v.AS().ok_or(\"wrong type\")?.to_string()",
            "v.AS().unwrap_or_default().to_string()",
            "format!(\"{:?}\", v.AS())",
            "(match v.AS() { Some(own) => own.to_string(), None => String::new() })",
        ]);
        way.replace("AS", conversion)
    }

    fn lookup(&mut self, key: &str) -> String {
        let way = self.source.pick(&[
            "&v[\"KEY\"]",
            "v.get(\"KEY\").unwrap_or(&Value::Null)",
            "v.pointer(\"/KEY\").unwrap_or(&Value::Null)",
            "v.as_object().and_then(|map| map.get(\"KEY\")).ok_or(\"missing\")?",
        ]);
        way.replace("KEY", key)
    }

    fn each(&mut self, list: &str, item: &str) -> String {
        let way = self.source.pick(&[
            "({ let mut all = String::new(); for v in LIST { all += &ITEM; } all })",
            "({ let mut all = Vec::new(); for v in LIST { all.push(ITEM); } all.join(\",\") })",
            "LIST.map(|v| Ok(ITEM)).collect::<Result<Vec<String>, String>>()?.join(\",\")",
        ]);
        way.replace("LIST", list).replace("ITEM", item)
    }

    /// Each part is the way to a field, and the text that is made of it.
    fn joined(&mut self, parts: Vec<(String, String)>) -> String {
        // To decode an object and look at none of it counts as checking the call, which is a use.
        let (mut texts, has_several) = (Vec::new(), parts.len() > 1);
        for (field, text) in parts {
            if self.may_ignore && has_several && self.source.rng.bool() {
                self.may_ignore = false;
            } else {
                texts.push(format!("{{ let v = {field}; {text} }}"));
            }
        }
        format!("format!(\"{}\", {})", "{};".repeat(texts.len()), texts.join(", "))
    }

    /// A type that serde reads, and the text for a `v` of that type.
    fn typed(&mut self, form: &Form) -> (String, String) {
        let leaf = |ty: &str| (ty.to_owned(), "v.to_string()".to_owned());
        let (ty, text) = match form {
            Form::Text => leaf("String"),
            Form::Integer => leaf("i64"),
            Form::Flag => leaf("bool"),
            Form::List(items) => {
                let (ty, item) = self.typed(items);
                (format!("Vec<{ty}>"), self.each("v.iter()", &item))
            }
            Form::Object(fields) => self.record(fields),
        };
        match self.source.rng.u8(..10) {
            0 => (ty, "format!(\"{v:?}\")".to_owned()),
            1 => (
                format!("Option<{ty}>"),
                format!("(match v {{ Some(v) => {text}, None => String::new() }})"),
            ),
            _ => (ty, text),
        }
    }

    fn record(&mut self, fields: &[(&str, Form)]) -> (String, String) {
        let (mut members, mut parts) = (String::new(), Vec::new());
        for (key, form) in fields {
            let (ty, text) = self.typed(form);
            let (option, name) = match self.source.rng.u8(..6) {
                0 => (format!("rename = {key:?}"), &key[1..]),
                1 => ("default".to_owned(), *key),
                _ => (String::new(), *key),
            };
            members += &format!("#[serde({option})] {name}: {ty}, ");
            parts.push((format!("&v.{name}"), text));
        }
        let item = format!("#[derive(Debug, Default, Deserialize)] struct NAME {{ {members} }}");
        (self.source.add("Input", &item), self.joined(parts))
    }
}
