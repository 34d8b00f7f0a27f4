//! Checks the shapes that are read from the fixture's source against what its derives really do.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{fixture, named, sketch, with_shapes};
use crate::shape::{Bounds, Kind, Object, Partial, Presence, Rest, Shape, Shapes, Side};

const SOURCE: &str = include_str!("fixture.rs");

fn with_fixture(test: impl FnOnce(&Shapes)) {
    with_shapes(&SOURCE[SOURCE.find("use std").unwrap()..], test);
}

macro_rules! for_each_type {
    ($check:ident: $($ty:ident)*) => {
        with_fixture(|shapes| { $($check::<fixture::$ty>(shapes, stringify!($ty));)* })
    };
}

#[test]
fn serde_takes_and_writes_what_the_shapes_say() {
    for_each_type!(check_serde:
        Plain Renamed TwoStyles Omitted AllDefault Style External Internal Adjacent Untagged
        WithOther WithFallback Flat Wrappers TaggedStruct Converted);
}

#[test]
fn schemars_derives_what_the_shapes_say() {
    for_each_type!(check_schemars:
        Plain Renamed TwoStyles Omitted AllDefault Style External Internal Adjacent Untagged
        Flat Wrappers Overridden);
}

#[test]
fn a_schema_has_the_descriptions_that_schemars_gives() {
    fn check<T: schemars::JsonSchema>(shapes: &Shapes, name: &str) {
        let ours = shapes.of_named(named(shapes, name), Side::Schema).to_schema();
        let real = schemars::schema_for!(T).to_value();
        for (key, property) in real["properties"].as_object().unwrap() {
            let description = ours["properties"][key]["description"].text();
            assert_eq!(description, property["description"].as_str(), "{name}.{key}");
        }
    }
    for_each_type!(check: Plain Overridden);
}

fn check_serde<T: DeserializeOwned + Serialize>(shapes: &Shapes, name: &str) {
    let [read, write] =
        [Side::Read, Side::Write].map(|side| shapes.of_named(named(shapes, name), side));
    assert!(!read.is_unknown() && !write.is_unknown(), "{name} is unknown");
    for probe in probes(&read) {
        let taken = serde_json::from_value::<T>(probe.clone());
        assert_eq!(
            admits(&read, &probe, false),
            taken.is_ok(),
            "{name}: {probe} as {}",
            sketch(&read)
        );
        if let Ok(taken) = taken {
            let written = serde_json::to_value(taken).unwrap();
            assert!(admits(&write, &written, true), "{name}: {written} from {}", sketch(&write));
        }
    }
}

fn check_schemars<T: schemars::JsonSchema>(shapes: &Shapes, name: &str) {
    let ours = shapes.of_named(named(shapes, name), Side::Schema).to_schema();
    let real = Partial::from(&schemars::schema_for!(T).to_value());
    let [ours, real] = [ours, real].map(|schema| {
        let shape = Shape::from_schema(&schema);
        let mut options: Vec<_> = shape.options().iter().flat_map(alternatives).collect();
        options.sort();
        (options, shape.is_nullable)
    });
    assert_eq!(ours, real, "{name}");
}

/// The alternatives of a shape, with each listed string on its own, since it makes no difference
/// how schemars groups them.
fn alternatives(option: &Shape) -> Vec<String> {
    option.texts().unwrap_or_else(|| vec![sketch(option)])
}

/// Values around the edges of a shape, of which the first fits it.
///
/// An array is not tried in place of an object, since serde takes that too.
fn probes(shape: &Shape) -> Vec<Value> {
    let mut probes: Vec<_> = shape.options().iter().flat_map(own_probes).collect();
    if !shape.is_unknown() {
        probes.extend([json!(null), json!(true), json!(1), json!(0.5), json!("other"), json!({})]);
    }
    probes
}

fn own_probes(shape: &Shape) -> Vec<Value> {
    match &shape.kind {
        Kind::Unknown => vec![json!("7")],
        Kind::Boolean => vec![json!(false)],
        Kind::Integer => {
            let [low, high] =
                [shape.bounds.minimum, shape.bounds.maximum].map(|end| end.unwrap() as i64);
            [low, low - 1, high, high + 1].map(Value::from).into()
        }
        Kind::Number => vec![json!(1.5)],
        Kind::Text(None) => vec![json!("text")],
        Kind::Text(Some(texts)) => texts.iter().map(|text| json!(text)).collect(),
        Kind::Array(items) => {
            let length = shape.length.minimum.map_or(1, |length| length as usize);
            probes(items).into_iter().map(|item| vec![item; length].into()).collect()
        }
        Kind::Object(object) => object_probes(object),
        Kind::Any | Kind::Null | Kind::OneOf(_) => vec![json!(null)],
    }
}

/// A full object, and then each with one key changed, left out, put under an alias, or added.
fn object_probes(object: &Object) -> Vec<Value> {
    let first = |shape| probes(shape).remove(0);
    let full: Map<_, _> =
        object.fields.iter().map(|field| (field.name.clone(), first(&field.shape))).collect();
    let changed = |removed: &str, added: Option<(&str, Value)>| {
        let mut fields = full.clone();
        fields.remove(removed);
        fields.extend(added.map(|(key, value)| (key.to_owned(), value)));
        Value::from(fields)
    };
    let mut all = vec![changed("", None)];
    for field in &object.fields {
        assert_eq!(field.shape.is_unknown(), field.name.contains("custom"), "{}", field.name);
        all.push(changed(&field.name, None));
        for name in field.names() {
            let values = probes(&field.shape).into_iter();
            all.extend(values.map(|value| changed(&field.name, Some((name, value)))));
        }
    }
    all.extend([json!(true), json!("text")].map(|value| changed("", Some(("extra", value)))));
    all
}

/// Whether a value fits a shape. With `is_exact`, a key that the shape would ignore does not fit.
fn admits(shape: &Shape, value: &Value, is_exact: bool) -> bool {
    match (&shape.kind, value) {
        (_, Value::Null) if shape.is_nullable => true,
        (Kind::Unknown | Kind::Any, _) | (Kind::Boolean, Value::Bool(_)) => true,
        (Kind::Integer, Value::Number(number)) => {
            !number.is_f64() && is_within(shape.bounds, number.as_f64().unwrap())
        }
        (Kind::Number, Value::Number(_)) => true,
        (Kind::Text(texts), Value::String(text)) => {
            texts.as_ref().is_none_or(|all| all.contains(text))
        }
        (Kind::Array(item), Value::Array(items)) => {
            is_within(shape.length, items.len() as f64)
                && items.iter().all(|value| admits(item, value, is_exact))
        }
        (Kind::Object(object), Value::Object(given)) => admits_keys(object, given, is_exact),
        (Kind::OneOf(options), _) => options.iter().any(|option| admits(option, value, is_exact)),
        _ => false,
    }
}

fn admits_keys(object: &Object, given: &Map<String, Value>, is_exact: bool) -> bool {
    let mut required = object.fields.iter().filter(|field| field.presence == Presence::Required);
    let fits = |(key, value): (&String, &Value)| {
        let field = object.fields.iter().find(|field| field.names().any(|name| name == key));
        match (field.map(|field| &field.shape), &object.rest) {
            (Some(shape), _) | (None, Rest::Values(shape)) => admits(shape, value, is_exact),
            (None, Rest::Ignored) => !is_exact,
            (None, Rest::Denied | Rest::Unknown(_)) => false,
        }
    };
    required.all(|field| field.names().any(|name| given.contains_key(name)))
        && given.iter().all(fits)
}

fn is_within(bounds: Bounds, number: f64) -> bool {
    bounds.minimum.is_none_or(|low| low <= number)
        && bounds.maximum.is_none_or(|high| number <= high)
}
