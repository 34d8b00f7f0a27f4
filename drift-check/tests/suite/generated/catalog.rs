//! Writes what a server declares: as annotations, or as `fn tools() -> Value`.

use serde_json::{Map, Value, json};

use super::code::{Code, join};
use super::plan::{Param, Plan, Tool};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Catalog {
    Annotations,
    Json,
    StructWithHelpers,
    LoopOverTable,
    KeyedByName,
    Macro,
}

impl Catalog {
    pub const LISTS: [Catalog; 5] = [
        Catalog::Json,
        Catalog::StructWithHelpers,
        Catalog::LoopOverTable,
        Catalog::KeyedByName,
        Catalog::Macro,
    ];

    /// The attributes for the handler of `tool`.
    pub fn annotation(self, tool: &Tool) -> String {
        if self != Catalog::Annotations || !tool.is_listed {
            return String::new();
        }
        let params = join(&tool.declared, "", |param| {
            let rust_type = param.with_optionality(param.shape.rust_type());
            let values = match param.shape.values() {
                [] => String::new(),
                values => format!(", values = {values:?}"),
            };
            format!("#[param({}: {rust_type}, \"Which.\"{values})]\n", param.key)
        });
        format!("#[crewmaster::action(name = {:?}, summary = \"Works.\")]\n{params}", tool.name)
    }

    /// The attribute for the dispatcher.
    pub fn mark(self) -> &'static str {
        if self == Catalog::Annotations { "#[crewmaster::dispatch]\n" } else { "" }
    }

    pub fn write_list(self, plan: &Plan, code: &mut Code) {
        let body = match self {
            Catalog::Annotations => return,
            Catalog::Json => {
                format!(
                    "json!([\n{}\n])",
                    join(plan.listed(), ",\n", |tool| entry(tool).to_string())
                )
            }
            Catalog::StructWithHelpers => struct_with_helpers(plan, code),
            Catalog::LoopOverTable => loop_over_table(plan, code),
            Catalog::KeyedByName => keyed_by_name(plan, code),
            Catalog::Macro => by_macro(plan, code),
        };
        code.add(format!("fn tools() -> Value {{\n{body}\n}}"));
    }
}

fn property(param: &Param) -> Value {
    match param.shape.values() {
        [] => json!({"type": param.shape.json_type()}),
        values => json!({"type": param.shape.json_type(), "enum": values}),
    }
}

fn schema(tool: &Tool) -> Value {
    let properties: Map<_, _> =
        tool.declared.iter().map(|param| (param.key.to_owned(), property(param))).collect();
    let required = tool.declared.iter().filter(|param| param.is_required);
    let required: Vec<_> = required.map(|param| param.key).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn entry(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": "Works.", "inputSchema": schema(tool)})
}

fn struct_with_helpers(plan: &Plan, code: &mut Code) -> String {
    code.add(
        r#"#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Offer { name: String, description: String, input_schema: Value }
fn offer(name: &str, fields: Vec<(&str, Value)>, required: &[&str]) -> Offer {
    let mut properties = serde_json::Map::new();
    for (key, schema) in fields { properties.insert(key.to_string(), schema); }
    let input_schema = json!({"type": "object", "properties": properties, "required": required});
    Offer { name: name.to_string(), description: "Works.".into(), input_schema }
}
fn plain(kind: &str) -> Value { json!({"type": kind}) }
fn one_of(values: &[&str]) -> Value { json!({"type": "string", "enum": values}) }"#,
    );
    let field = |param: &Param| match param.shape.values() {
        [] => format!("({:?}, plain({:?}))", param.key, param.shape.json_type()),
        values => format!("({:?}, one_of(&{values:?}))", param.key),
    };
    let offers = join(plan.listed(), ",\n", |tool| {
        let (fields, required) = (join(&tool.declared, ", ", field), &schema(tool)["required"]);
        format!("offer({:?}, vec![{fields}], &{required})", tool.name)
    });
    format!("let offers = vec![\n{offers}\n];\njson!(offers)")
}

fn loop_over_table(plan: &Plan, code: &mut Code) -> String {
    let field = |Param { key, shape, is_required }: &Param| {
        format!("({key:?}, {:?}, {is_required}, &{:?})", shape.json_type(), shape.values())
    };
    let rows = join(plan.listed(), ",\n", |tool| {
        format!("({:?}, &[{}])", tool.name, join(&tool.declared, ", ", field))
    });
    code.add(format!("const ROWS: &[(&str, &[(&str, &str, bool, &[&str])])] = &[\n{rows}\n];"));
    r#"let mut list = Vec::new();
for (name, fields) in ROWS {
    let mut properties = serde_json::Map::new();
    let mut required = Vec::new();
    for (key, kind, is_required, values) in fields.iter() {
        let mut property = json!({"type": kind});
        if !values.is_empty() { property["enum"] = json!(values); }
        if *is_required { required.push(*key); }
        properties.insert(key.to_string(), property);
    }
    let schema = json!({"type": "object", "properties": properties, "required": required});
    list.push(json!({"name": name, "description": "Works.", "inputSchema": schema}));
}
Value::Array(list)"#
        .to_owned()
}

fn keyed_by_name(plan: &Plan, code: &mut Code) -> String {
    let entries = join(plan.listed(), ",\n", |tool| format!("{:?}: {}", tool.name, entry(tool)));
    if code.one_in(2) {
        return format!("json!({{\n{entries}\n}})");
    }
    code.add(format!("const INDEX: &str = r#\"{{\n{entries}\n}}\"#;"));
    "serde_json::from_str(INDEX).unwrap()".to_owned()
}

fn by_macro(plan: &Plan, code: &mut Code) -> String {
    code.add_macro(
        r#"macro_rules! offers {
    ($($name:literal => $schema:tt),*) => {
        json!([$({"name": $name, "description": "Works.", "inputSchema": $schema}),*])
    };
}"#,
    );
    let rows = join(plan.listed(), ",\n", |tool| format!("{:?} => {}", tool.name, schema(tool)));
    format!("offers!(\n{rows}\n)")
}
