//! Tests of shapes, from source text and from schemas, compared as one-line sketches.

mod against_serde;
mod fixture;
mod schemas;
mod types;

use super::{Bounds, Field, Kind, Presence, Rest, Shape, Shapes};
use crate::ir::Path;
use crate::resolve::{Program, TypeId};
use crate::source::Sources;
use crate::workspace::Workspace;

/// Loads `source` as a program of one file, and runs `test` on its shapes.
pub fn with_shapes(source: &str, test: impl FnOnce(&Shapes)) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("main.rs");
    std::fs::write(&file, format!("fn main() {{}}\n{source}")).unwrap();
    let workspace = Workspace::open(&file).unwrap();
    let sources = Sources::new(&workspace.root);
    let crates = crate::syntax::load(&workspace, &sources).unwrap();
    test(&Shapes::new(&Program::new(&workspace, &sources, &crates)));
}

/// The type with this name at the root of the program.
fn named(shapes: &Shapes, name: &str) -> TypeId {
    let program = shapes.program();
    let (main, _) = program.functions().find(|(_, function)| function.ir.name == "main").unwrap();
    let path = Path { segments: vec![name.to_owned()], ..Path::default() };
    match program.resolve(&path, program.place(main, path.at))[..] {
        [crate::resolve::Def::Type(id)] => id,
        _ => panic!("there is no type `{name}`"),
    }
}

/// A shape on one line, such as `{id!: integer 0.., tags?: [string] or null, ..}`.
///
/// A field is marked `!` if it is required, `?` if it is optional, and `~` if that is unknown. It is
/// in parentheses if it is not certain. An object ends in `.` if other keys are denied, and in `..`
/// if they are unknown.
pub fn sketch(shape: &Shape) -> String {
    let mut text = match &shape.kind {
        Kind::Unknown => "unknown".to_owned(),
        Kind::Any => return "any".to_owned(),
        Kind::Null => return "null".to_owned(),
        Kind::Text(Some(texts)) => format!("'{}'", texts.join("|")),
        Kind::Array(items) => format!("[{}]", sketch(items)),
        Kind::OneOf(options) => options.iter().map(sketch).collect::<Vec<_>>().join(" or "),
        Kind::Object(object) => {
            let mut parts: Vec<_> = object.fields.iter().map(sketch_field).collect();
            parts.sort();
            match &object.rest {
                Rest::Ignored => {}
                Rest::Denied => parts.push(".".to_owned()),
                Rest::Values(values) => parts.push(format!("*: {}", sketch(values))),
                Rest::Unknown(_) => parts.push("..".to_owned()),
            }
            format!("{{{}}}", parts.join(", "))
        }
        kind => kind.json_type().unwrap().to_string(),
    };
    text += &sketch_bounds(" ", shape.bounds);
    text += &sketch_bounds(" of length ", shape.length);
    if shape.is_nullable {
        text += " or null";
    }
    text + &shape.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default()
}

fn sketch_field(field: &Field) -> String {
    let mark = match field.presence {
        Presence::Required => '!',
        Presence::Optional => '?',
        Presence::Unknown => '~',
    };
    let names = field.names().cloned().collect::<Vec<_>>().join("|");
    let text = format!("{names}{mark}: {}", sketch(&field.shape));
    if field.is_certain { text } else { format!("({text})") }
}

fn sketch_bounds(prefix: &str, bounds: Bounds) -> String {
    let [low, high] = [bounds.minimum, bounds.maximum]
        .map(|end| end.map(|end| end.to_string()).unwrap_or_default());
    if bounds == Bounds::default() { String::new() } else { format!("{prefix}{low}..{high}") }
}
