//! The parameters that an annotation or a schema describes.

use crewmaster_syntax::Rule;
use serde_json::Value;

use crate::ir::{Annotation, Expr, Param, ParamShape};
use crate::resolve::{FunctionId, JSON_TYPES, Program, WireType};
use crate::source::Span;

#[derive(Clone, Default)]
pub struct Declared {
    pub params: Vec<DeclaredParam>,
    /// Keys that the handler may read without declaring them.
    pub routing: Vec<String>,
    /// Why the list may be incomplete.
    pub open: Option<String>,
}

#[derive(Clone, Default)]
pub struct DeclaredParam {
    pub name: String,
    pub aliases: Vec<String>,
    pub at: Span,
    /// Empty if it may be of any type.
    pub types: Vec<String>,
    pub values: Vec<String>,
    pub is_required: bool,
    /// Whether the description leaves no doubt that a caller may leave it out.
    pub is_optional: bool,
    pub allow: Vec<Rule>,
}

impl DeclaredParam {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    fn from_wire(name: String, at: Span, ty: WireType) -> DeclaredParam {
        let (types, values) =
            (ty.json.into_iter().map(str::to_owned).collect(), ty.values.unwrap_or_default());
        DeclaredParam {
            name,
            at,
            types,
            values,
            is_required: !ty.is_optional,
            is_optional: ty.is_optional,
            ..DeclaredParam::default()
        }
    }

    fn from_schema(name: String, at: Span, schema: &Value) -> DeclaredParam {
        let options: Vec<_> = ["anyOf", "oneOf"]
            .iter()
            .filter_map(|keyword| schema[keyword].as_array())
            .flatten()
            .collect();
        let options =
            if options.is_empty() || schema.get("type").is_some() { vec![schema] } else { options };
        let is_typed = options.iter().all(|option| !strings(&option["type"]).is_empty());
        let types = options
            .iter()
            .filter(|_| is_typed)
            .flat_map(|option| strings(&option["type"]))
            .map(|name| name.to_lowercase())
            .filter(|name| JSON_TYPES.contains(&name.as_str()))
            .collect();
        let values = [strings(&schema["enum"]), strings(&schema["items"]["enum"])].concat();
        DeclaredParam { name, at, types, values, is_required: true, ..DeclaredParam::default() }
    }
}

/// One string, or the strings in a list.
fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .filter_map(Value::as_str)
        .filter(|text| *text != crate::lists::UNKNOWN)
        .map(str::to_owned)
        .collect()
}

impl Declared {
    /// `place` gives the best place to point at for a property.
    pub fn from_schema(schema: &Value, place: impl Fn(&str) -> Span) -> Declared {
        let mut declared = Declared::default();
        let branches = ["anyOf", "oneOf", "allOf"]
            .iter()
            .filter_map(|keyword| schema[keyword].as_array())
            .flatten();
        for part in [schema].into_iter().chain(branches) {
            let properties = &part["properties"];
            let is_unread = |value: &Value| {
                value == crate::lists::UNKNOWN || value.get(crate::lists::UNKNOWN).is_some()
            };
            if is_unread(part) || is_unread(properties) || part.get("$ref").is_some() {
                declared.open = Some("its schema cannot be read whole".to_owned());
            }
            let required = strings(&schema["required"]);
            for (name, property) in properties
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| *name != crate::lists::UNKNOWN)
            {
                let is_required = required.contains(name);
                let is_optional = !is_required
                    && std::ptr::eq(part, schema)
                    && !is_unread(&schema["required"])
                    && ["anyOf", "oneOf"].iter().all(|keyword| schema.get(keyword).is_none());
                declared.params.push(DeclaredParam {
                    is_required,
                    is_optional,
                    ..DeclaredParam::from_schema(name.clone(), place(name), property)
                });
            }
        }
        declared
    }

    pub fn from_annotation<'a>(
        program: &Program<'a>,
        annotation: &'a Annotation,
        function: FunctionId,
    ) -> Declared {
        let json =
            |text: &'a Expr| serde_json::from_str::<Value>(&program.text(text, function)?).ok();
        let mut declared = match &annotation.input_schema {
            Some(text) => {
                Declared::from_schema(&json(text).unwrap_or(crate::lists::UNKNOWN.into()), |_| {
                    annotation.at
                })
            }
            None => Declared::default(),
        };
        declared.routing =
            annotation.routing.iter().filter_map(|name| program.text(name, function)).collect();
        for param in &annotation.params {
            match (param.name.as_ref().map(|name| program.text(name, function)), &param.shape) {
                (Some(Some(name)), shape) => {
                    let described = match shape {
                        ParamShape::Rust(ty) => DeclaredParam::from_wire(
                            name,
                            param.at,
                            program.wire_type(ty, program.place(function, param.scope)),
                        ),
                        ParamShape::JsonType(json) => DeclaredParam::from_wire(
                            name,
                            param.at,
                            WireType { json: Some(json), ..WireType::default() },
                        ),
                        ParamShape::Schema(text) => DeclaredParam::from_schema(
                            name,
                            param.at,
                            &json(text).unwrap_or_default(),
                        ),
                        ParamShape::Unstated => {
                            DeclaredParam::from_schema(name, param.at, &Value::Null)
                        }
                    };
                    declared.params.push(with_keys(program, described, param, function));
                }
                (None, ParamShape::Rust(ty)) => {
                    let (ty, place) = program.unwrapped(ty, program.place(function, param.scope));
                    let decoded = program.named_type(ty, place).map(|id| program.decode(id, None));
                    let open = decoded.as_ref().map_or(
                        Some(format!("`{}` is not in this source", ty.last())),
                        |decoded| decoded.open.clone(),
                    );
                    declared.open = declared.open.or(open);
                    for field in decoded.into_iter().flat_map(|decoded| decoded.fields) {
                        let described = DeclaredParam {
                            aliases: field.aliases,
                            ..DeclaredParam::from_wire(field.name, field.at, field.ty)
                        };
                        declared
                            .params
                            .push(DeclaredParam { allow: param.allow.clone(), ..described });
                    }
                }
                _ => {
                    declared.open = Some("the name of a parameter is not in this source".to_owned())
                }
            }
        }
        declared
    }

    pub fn get(&self, key: &str) -> Option<&DeclaredParam> {
        self.params.iter().find(|param| param.names().any(|name| name == key))
    }
}

fn with_keys<'a>(
    program: &Program<'a>,
    described: DeclaredParam,
    param: &'a Param,
    function: FunctionId,
) -> DeclaredParam {
    let is_required = param.required.unwrap_or(described.is_required && !param.has_default);
    DeclaredParam {
        aliases: param.aliases.iter().filter_map(|alias| program.text(alias, function)).collect(),
        // A compressed value travels as a string, whatever its type.
        types: if param.is_compressed { Vec::new() } else { described.types },
        values: param
            .values
            .as_ref()
            .map_or(described.values, |values| program.texts(values, function).unwrap_or_default()),
        is_required,
        is_optional: !is_required && !param.is_hidden,
        allow: param.allow.clone(),
        ..described
    }
}
