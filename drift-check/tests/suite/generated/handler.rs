//! Writes the code that reads a tool's parameters. It replies with all that it has read.

use super::code::{Code, capitalised, join};
use super::decoys;
use super::layers::Body;
use super::plan::{Param, Shape, Tool};

/// Writes the statements that bind each parameter to a variable named after its key.
type Reader = fn(&[Param], &str, &mut Code) -> String;

const READERS: [Reader; 7] =
    [by_index, by_get, by_helper, by_closure, by_extractor, by_struct, by_generic_parse];

pub fn body(tool: &Tool, code: &mut Code) -> Body {
    let args = code.variable_name();
    let reads = match &tool.read[..] {
        [] => String::new(),
        params => code.pick(&READERS)(params, args, code),
    };
    let decoy = if code.one_in(3) { decoys::other_json(tool, code) } else { String::new() };
    let reply = join(&tool.read, ", ", |Param { key, .. }| format!("{key:?}: {key}"));
    Body { args, text: format!("{reads}{decoy}Ok(json!({{{reply}}}))"), awaits: false }
}

/// The method of `Value` that gives this shape, and the type that it gives.
fn accessor(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::Text | Shape::Choice(_) => ("as_str", "&'a str"),
        Shape::Integer => ("as_i64", "i64"),
        Shape::Flag => ("as_bool", "bool"),
    }
}

fn by_index(params: &[Param], args: &str, code: &mut Code) -> String {
    join(params, "", |param| {
        let (key, (method, rust_type)) = (param.key, accessor(param.shape));
        if !code.one_in(3) {
            return bind(param, &format!("{args}[{key:?}].{method}()"), code);
        }
        let helper = code.function_name();
        code.add(format!(
            "fn {helper}<'a>(from: &'a Value) -> Option<{rust_type}> {{ from[{key:?}].{method}() }}"
        ));
        bind(param, &format!("{helper}({args})"), code)
    })
}

fn by_get(params: &[Param], args: &str, code: &mut Code) -> String {
    join(params, "", |param| {
        let (method, _) = accessor(param.shape);
        let convert =
            if code.one_in(2) { format!("Value::{method}") } else { format!("|it| it.{method}()") };
        bind(param, &format!("{args}.get({:?}).and_then({convert})", param.key), code)
    })
}

fn by_helper(params: &[Param], args: &str, code: &mut Code) -> String {
    join(params, "", |param| {
        let (method, rust_type) = accessor(param.shape);
        code.add(format!(
            "fn key_{method}<'a>(from: &'a Value, key: &str) -> Option<{rust_type}> {{ \
             from.get(key)?.{method}() }}"
        ));
        bind(param, &format!("key_{method}({args}, {:?})", param.key), code)
    })
}

fn by_closure(params: &[Param], args: &str, code: &mut Code) -> String {
    let closure = code.function_name();
    let reads = join(params, "", |param| {
        let (method, _) = accessor(param.shape);
        bind(param, &format!("{closure}({:?}).and_then(Value::{method})", param.key), code)
    });
    format!("let {closure} = |key: &str| {args}.get(key);\n{reads}")
}

fn by_extractor(params: &[Param], args: &str, code: &mut Code) -> String {
    code.add(
        "struct Fields<'a> { source: &'a Value }\n\
         impl<'a> Fields<'a> { fn new(source: &'a Value) -> Self { Fields { source } } }",
    );
    let reads = join(params, "", |param| {
        let (method, rust_type) = accessor(param.shape);
        code.add(format!(
            "impl<'a> Fields<'a> {{ fn key_{method}(&self, key: &str) -> Option<{rust_type}> {{ \
             self.source[key].{method}() }} }}"
        ));
        bind(param, &format!("fields.key_{method}({:?})", param.key), code)
    });
    format!("let fields = Fields::new({args});\n{reads}")
}

/// Binds a parameter, given an expression for it that is an `Option`.
fn bind(param: &Param, option: &str, code: &mut Code) -> String {
    let key = param.key;
    let value = match param.shape {
        _ if param.is_required => format!("{option}.ok_or(\"a parameter is missing\")?"),
        Shape::Choice(values) => format!("{option}.unwrap_or({:?})", values[0]),
        _ => option.to_owned(),
    };
    let Shape::Choice(values) = param.shape else { return format!("let {key} = {value};\n") };
    let mut arms: Vec<_> =
        values.iter().enumerate().map(|(rank, value)| format!("{value:?} => {rank}")).collect();
    if param.takes_every_choice() && code.one_in(2) {
        // The last value falls to a catch-all that works, whatever its helper is called.
        let helper = code.function_name();
        code.add(format!("fn {helper}() -> Result<i32, String> {{ Ok({}) }}", values.len() - 1));
        arms[values.len() - 1] = format!("_ => {helper}()?");
    } else {
        arms.push("other => return Err(format!(\"cannot do {other}\"))".to_owned());
    }
    format!("let {key} = match {value} {{ {} }};\n", arms.join(", "))
}

fn by_struct(params: &[Param], args: &str, code: &mut Code) -> String {
    let name = serde_struct(params, code);
    let parse = format!("serde_json::from_value({args}.clone()).map_err(|why| why.to_string())?");
    let fields = join(params, "", |Param { key, .. }| format!("let {key} = parsed.{key};\n"));
    format!("let parsed: {name} = {parse};\n{fields}")
}

fn by_generic_parse(params: &[Param], args: &str, code: &mut Code) -> String {
    code.add(
        "fn decode<T: serde::de::DeserializeOwned>(from: &Value) -> Result<T, String> { \
         serde_json::from_value(from.clone()).map_err(|why| why.to_string()) }",
    );
    let name = serde_struct(params, code);
    let fields = join(params, ", ", |param| param.key.to_owned());
    let turbofish = if code.one_in(2) { format!("::<{name}>") } else { String::new() };
    format!("let {name} {{ {fields} }} = decode{turbofish}({args})?;\n")
}

/// Defines a struct with a field for each parameter, and gives its name.
fn serde_struct(params: &[Param], code: &mut Code) -> String {
    let name = code.type_name();
    let fields = join(params, ", ", |param| {
        let plain = match param.shape {
            Shape::Choice(values) => serde_enum(values, code),
            shape => shape.rust_type().to_owned(),
        };
        format!("{}: {}", param.key, param.with_optionality(&plain))
    });
    code.add(format!("#[derive(serde::Deserialize)]\nstruct {name} {{ {fields} }}"));
    name
}

fn serde_enum(values: &[&str], code: &mut Code) -> String {
    let name = code.type_name();
    code.add(format!(
        "#[derive(serde::Deserialize, serde::Serialize)]\n#[serde(rename_all = \"lowercase\")]\n\
         enum {name} {{ {} }}",
        join(values, ", ", |value| capitalised(value))
    ));
    name
}
