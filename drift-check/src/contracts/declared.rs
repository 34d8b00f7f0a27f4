//! The parameters and the result that an annotation or a schema describes.

use std::collections::HashMap;

use serde_json::Value;

use crate::ir::{Allow, Annotation, Expr, Param, ParamShape};
use crate::resolve::{FunctionId, Program};
use crate::shape::{
    Bounds, Field, JsonType, Kind, Object, Partial, Presence, Rest, Shape, Shapes, Side, constant,
};
use crate::source::Span;

/// The name of the parameter that stands for the items of a list, or the values of a map.
pub const ITEMS: &str = "[]";

#[derive(Clone, Default)]
pub struct Declared {
    /// The parameters. Add to them with `push`, which keeps `by_key` up to date.
    pub params: Vec<DeclaredParam>,
    /// Keys that the handler may read without declaring them.
    pub routing: Vec<String>,
    /// Why there may be more parameters than these, if there may.
    pub open: Option<String>,
    /// Whether the description says that other keys are refused.
    pub is_closed: bool,
    /// The shape of the result, from `#[returns]` or an `outputSchema`.
    pub result: Option<Shape>,
    pub is_read_only: bool,
    /// The index of the parameter that each name or alias belongs to.
    by_key: HashMap<String, usize>,
}

#[derive(Clone, Default)]
pub struct DeclaredParam {
    pub name: String,
    pub aliases: Vec<String>,
    pub at: Span,
    pub shape: Shape,
    pub presence: Presence,
    /// False if the parameter is described only under a condition that we cannot decide.
    pub is_certain: bool,
    /// Whether the parameter's schema was written by hand, and not derived from a Rust type.
    pub is_written_out: bool,
    /// Whether the parameter's attribute has `min`, as opposed to a minimum that its type implies.
    pub has_own_minimum: bool,
    pub allow: Vec<Allow>,
}

impl DeclaredParam {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    /// What is described inside the parameter: the fields of an object, and the items of a list or
    /// a map. `None` if nothing is.
    pub fn inside(&self) -> Option<Declared> {
        let (object, mut inside) = (self.shape.object().unwrap_or_default(), Declared::default());
        let values =
            if let Rest::Values(values) = &object.rest { Some(values.clone()) } else { None };
        let items = self.shape.items().or(values).filter(|items| items.json_types().is_some());
        let items = items.map(|items| Field::new(ITEMS, items, Presence::Unknown));
        for field in object.fields.iter().cloned().chain(items) {
            let at = field.at.unwrap_or(self.at);
            inside.push(DeclaredParam {
                is_written_out: self.is_written_out,
                ..DeclaredParam::new(field, at, &self.allow)
            });
        }
        // An object that lists no properties, or that is a map too, may have any key.
        let takes_any_key =
            object.fields.is_empty() || !matches!(object.rest, Rest::Ignored | Rest::Denied);
        inside.open = takes_any_key.then(|| "it may have any key".to_owned());
        (!inside.params.is_empty()).then_some(inside)
    }

    /// Whether the parameter describes the fields of an object, or of the objects in a list.
    pub fn has_fields(&self) -> bool {
        let object = self.shape.object().or_else(|| self.shape.items()?.object());
        object.is_some_and(|object| !object.fields.is_empty())
    }

    fn new(field: Field, at: Span, allow: &[Allow]) -> DeclaredParam {
        let Field { name, aliases, shape, presence, is_certain, .. } = field;
        DeclaredParam {
            name,
            aliases,
            at,
            shape,
            presence,
            is_certain,
            is_written_out: false,
            has_own_minimum: false,
            allow: allow.to_vec(),
        }
    }
}

impl Declared {
    /// Reads an input schema. `place` gives the span to point at for a property. A `Null` schema
    /// describes no parameters.
    pub fn from_schema(schema: &Partial, place: impl Fn(&str) -> Span) -> Declared {
        let (mut declared, shape) = (Declared::default(), Shape::from_schema(schema));
        let Some(object) = shape.object() else {
            let is_unread = shape.options().iter().any(Shape::is_unknown);
            declared.open = is_unread.then(|| "its schema cannot be read whole".to_owned());
            return declared;
        };
        for field in &object.fields {
            let is_written_out = schema["properties"][field.name.as_str()].exact().is_some();
            declared.push(DeclaredParam {
                is_written_out,
                ..DeclaredParam::new(field.clone(), place(&field.name), &[])
            });
        }
        match &object.rest {
            Rest::Unknown(why) => declared.open = Some(why.clone()),
            Rest::Denied => declared.is_closed = true,
            Rest::Ignored | Rest::Values(_) => {}
        }
        declared
    }

    pub fn with_output_schema(self, schema: &Partial) -> Declared {
        Declared { result: (*schema != Partial::Null).then(|| Shape::from_schema(schema)), ..self }
    }

    pub fn from_annotation<'a>(
        shapes: &Shapes<'_, 'a>,
        annotation: &'a Annotation,
        function: FunctionId,
    ) -> Declared {
        let reader = Reader { shapes, program: shapes.program(), function };
        let schema = annotation.input_schema.as_ref().map(|text| reader.schema(text));
        let mut declared = schema
            .map(|schema| Declared::from_schema(&schema, |_| annotation.at))
            .unwrap_or_default();
        for param in &annotation.params {
            let object = reader.fields(param, Side::Schema);
            for field in object.fields {
                let at = field.at.unwrap_or(param.at);
                declared.push(DeclaredParam {
                    has_own_minimum: param.min.is_some(),
                    ..DeclaredParam::new(field, at, &param.allow)
                });
            }
            if let Rest::Unknown(why) = object.rest {
                declared.open.get_or_insert(why);
            }
        }
        declared.routing = reader.texts(&annotation.routing);
        declared.is_read_only = matches!(annotation.category, Some("read" | "search"));
        declared.is_closed |= annotation.is_closed;
        declared.result = reader.result(&annotation.returns);
        declared
    }

    /// The parameter with this name or alias.
    pub fn get(&self, key: &str) -> Option<&DeclaredParam> {
        self.params.get(*self.by_key.get(key)?)
    }

    pub fn push(&mut self, param: DeclaredParam) {
        for name in param.names() {
            self.by_key.entry(name.clone()).or_insert(self.params.len());
        }
        self.params.push(param);
    }
}

/// Reads the `param` and `returns` attributes of one function, as the catalog does at run time.
struct Reader<'r, 'p, 'a> {
    shapes: &'r Shapes<'p, 'a>,
    program: &'p Program<'a>,
    function: FunctionId,
}

impl<'a> Reader<'_, '_, 'a> {
    fn result(&self, returns: &'a [Param]) -> Option<Shape> {
        match returns {
            [] | [Param { name: None, shape: ParamShape::Unstated, .. }] => return None,
            [whole @ Param { name: None, .. }] => return Some(self.shape(whole, Side::Write)),
            _ => {}
        }
        let mut result = Object::default();
        let is_stated =
            |part: &&Param| part.name.is_some() || !matches!(part.shape, ParamShape::Unstated);
        for part in returns.iter().filter(is_stated) {
            let object = self.fields(part, Side::Write);
            result.fields.extend(object.fields);
            if matches!(object.rest, Rest::Unknown(_)) {
                result.rest = object.rest;
            }
        }
        Some(result.into())
    }

    /// The field that an attribute names, or the fields of the type that it spreads.
    fn fields(&self, param: &'a Param, side: Side) -> Object {
        let unread = |why: String| Object { fields: Vec::new(), rest: Rest::Unknown(why) };
        if let Some(name) = &param.name {
            return match self.program.text(name, self.function) {
                Some(name) => {
                    Object { fields: vec![self.field(name, param, side)], ..Object::default() }
                }
                None => unread("the name of a parameter is not in this source".to_owned()),
            };
        }
        let owner = if let ParamShape::Rust(ty) = &param.shape { ty.last() } else { "schema" };
        let shape = self.stated_shape(param, side);
        let Some(mut object) = shape.object().map(|object| Object::clone(&object)) else {
            return unread(format!("the fields of `{owner}` are not in this source"));
        };
        if matches!(object.rest, Rest::Values(_)) {
            object.rest = Rest::Unknown(format!("`{owner}` holds a map, which takes any key"));
        }
        if shape.is_nullable {
            object.fields.iter_mut().for_each(|field| field.presence = Presence::Unknown);
        }
        object
    }

    fn field(&self, name: String, param: &'a Param, side: Side) -> Field {
        let presence = match (param.required, &param.shape) {
            // A hidden parameter is not advertised, so nothing is promised about leaving it out.
            _ if param.is_hidden => Presence::Unknown,
            (Some(true), _) => Presence::Required,
            (Some(false), _) => Presence::Optional,
            _ if param.default.is_some() => Presence::Optional,
            (None, ParamShape::Rust(ty)) => {
                self.shapes.presence(ty, self.program.place(self.function, param.scope), side)
            }
            (None, _) => Presence::Required,
        };
        let field = Field::new(name, self.shape(param, side), presence);
        Field { aliases: self.texts(&param.aliases), at: Some(param.at), ..field }
    }

    /// The shape that the attribute states, narrowed by its other keys.
    fn shape(&self, param: &'a Param, side: Side) -> Shape {
        if param.is_compressed {
            // A compressed value may travel as a string, whatever its type.
            return Shape::default();
        }
        let mut shape = self.stated_shape(param, side);
        let value = |expr: &'a Option<Expr>| constant(self.program, expr.as_ref()?, self.function);
        let number = |expr| value(expr)?.as_f64();
        let limits = Bounds { minimum: number(&param.min), maximum: number(&param.max) };
        match shape.json_types().as_deref() {
            Some([JsonType::Integer | JsonType::Number]) => shape.bounds = shape.bounds.and(limits),
            Some([_]) => shape.length = shape.length.and(limits),
            _ => {}
        }
        if let Some(values) = &param.values {
            shape = with_texts(shape, self.program.texts(values, self.function));
        }
        if param.default.is_some() {
            shape.default = value(&param.default).filter(|default| !default.is_null());
        }
        shape
    }

    fn stated_shape(&self, param: &'a Param, side: Side) -> Shape {
        match &param.shape {
            ParamShape::Rust(ty) => {
                let place = self.program.place(self.function, param.scope);
                let shape = self.shapes.of_type(ty, place, side);
                // A type that is there only to describe the reply may derive `JsonSchema` and not
                // `Serialize`.
                if shape.is_unknown() {
                    self.shapes.of_type(ty, place, Side::Schema)
                } else {
                    shape
                }
            }
            ParamShape::JsonType(name) => {
                JsonType::from_name(name).map(Shape::from).unwrap_or_default()
            }
            ParamShape::Schema(text) => Shape::from_schema(&self.schema(text)),
            ParamShape::Unstated => Kind::Any.into(),
        }
    }

    fn schema(&self, text: &'a Expr) -> Partial {
        let text = self.program.text(text, self.function);
        let json = text.and_then(|text| serde_json::from_str::<Value>(&text).ok());
        json.as_ref().map_or(Partial::Unknown, Partial::from)
    }

    fn texts(&self, texts: &'a [Expr]) -> Vec<String> {
        texts.iter().filter_map(|text| self.program.text(text, self.function)).collect()
    }
}

/// Applies a `values = [..]` key, replacing the shape's own strings. On a list, it applies to each
/// item.
fn with_texts(shape: Shape, texts: Option<Vec<String>>) -> Shape {
    let kind = match (&shape.kind, texts) {
        (Kind::Array(items), texts) => Shape::array(with_texts(Shape::clone(items), texts)).kind,
        (Kind::Unknown, Some(texts)) => {
            let text = Shape::from(Kind::Text(Some(texts.into())));
            Shape::one_of([text.clone(), Shape::array(text)]).kind
        }
        (_, Some(texts)) => Kind::Text(Some(texts.into())),
        (Kind::Text(_), None) => Kind::Text(None),
        (kind, None) => kind.clone(),
    };
    Shape { kind, ..shape }
}

#[cfg(test)]
mod tests {
    use super::Declared;
    use crate::shape::Presence;
    use crate::shape::tests::{sketch, with_shapes};

    fn declared(attributes: &str) -> Declared {
        let source = format!(
            "const MOST: u32 = 50;
            #[derive(JsonSchema)] struct Page {{ cursor: Option<String> }}
            #[crewmaster::action] {attributes} fn go(args: &Value) {{}}"
        );
        let mut declared = Declared::default();
        with_shapes(&source, |shapes| {
            let (id, go) = shapes.program().functions().last().unwrap();
            declared = Declared::from_annotation(shapes, &go.ir.annotations[0], id);
        });
        declared
    }

    #[test]
    fn the_keys_of_a_param_narrow_its_shape() {
        let declared = declared(
            r#"#[param(limit: i32, "", min = -1, max = MOST, default = 10, aliases = ["count"])]
            #[param(tags: Vec<String>, "", values = ["a", "b"], max = 2)]
            #[param(..Page)]"#,
        );
        let described = |key| declared.get(key).map(|param| (sketch(&param.shape), param.presence));
        let sketched = |text: &str, presence| Some((text.to_owned(), presence));
        assert_eq!(described("count"), sketched("integer -1..50 = 10", Presence::Optional));
        assert_eq!(described("tags"), sketched("['a|b'] of length ..2", Presence::Required));
        assert_eq!(described("cursor"), sketched("string or null", Presence::Optional));
        assert!(declared.open.is_none() && declared.result.is_none());
    }

    #[test]
    fn returns_describes_the_result() {
        let result = |attributes| declared(attributes).result.as_ref().map(sketch).unwrap();
        let fields = r#"#[returns(ok: bool, "")] #[returns(note: Option<String>, "")]"#;
        assert_eq!(result(fields), "{note?: string or null, ok!: boolean}");
        assert_eq!(result("#[returns(Vec<bool>)]"), "[boolean]");
    }
}
