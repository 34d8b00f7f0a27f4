//! Builds unions of shapes, and merges the fields of their alternatives.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use super::{Field, Kind, Object, Presence, Rest, Shape};

impl Shape {
    /// The union of these shapes. An empty union is unknown.
    pub fn one_of(shapes: impl IntoIterator<Item = Shape>) -> Shape {
        let shapes: Vec<_> = shapes.into_iter().collect();
        if let [only] = &shapes[..] {
            return only.clone();
        }
        let mut seen = HashSet::new();
        let options = shapes.iter().flat_map(Shape::options);
        let mut options: Vec<_> = options
            .filter(|option| !matches!(option.kind, Kind::Null) && seen.insert(option.identity()))
            .cloned()
            .collect();
        let is_nullable = shapes.iter().any(|shape| shape.is_nullable);
        let shape = match options.len() {
            0 if is_nullable => Kind::Null.into(),
            0 => Shape::default(),
            1 => options.remove(0),
            _ => joined_texts(&options).unwrap_or_else(|| Kind::OneOf(options.into())).into(),
        };
        let default = shapes.first().and_then(|first| first.default.clone());
        let default = default.filter(|_| shapes.iter().all(|s| s.default == shapes[0].default));
        Shape { is_nullable, default, ..shape }
    }

    /// The value's fields when it is an object. `None` unless it is known that it can be one.
    ///
    /// The alternatives of a `OneOf` are merged: a field that some lack has [`Presence::Unknown`],
    /// and a tag lists all its values.
    pub fn object(&self) -> Option<Rc<Object>> {
        let options = self.options();
        let objects: Vec<_> = options.iter().filter_map(Shape::own_object).collect();
        let has_others =
            options.iter().any(|shape| matches!(shape.kind, Kind::Unknown | Kind::Any));
        let mut merged = match objects[..] {
            [] => return None,
            [only] if !has_others => return Some(only.clone()),
            _ => Object {
                fields: merged_fields(objects.iter().flat_map(|each| &each.fields), objects.len()),
                rest: merged_rest(objects.iter().map(|object| &object.rest)),
            },
        };
        if has_others {
            // An unknown alternative may have any value under these keys, or lack them.
            merged.rest = Rest::Unknown("one of its forms may have any keys".to_owned());
            for field in &mut merged.fields {
                field.shape = Shape::one_of([field.shape.clone(), Shape::default()]);
                field.presence = Presence::Unknown;
            }
        }
        Some(Rc::new(merged))
    }

    fn own_object(&self) -> Option<&Rc<Object>> {
        if let Kind::Object(object) = &self.kind { Some(object) } else { None }
    }

    /// A key for removing duplicates: it is equal for clones of one shape, and needs no walk over
    /// the shape.
    fn identity(&self) -> (Discriminant<Kind>, *const (), [Option<u64>; 4]) {
        let parts = match &self.kind {
            Kind::Text(Some(texts)) => Rc::as_ptr(texts).cast(),
            Kind::Array(items) => Rc::as_ptr(items).cast(),
            Kind::Object(object) => Rc::as_ptr(object).cast(),
            Kind::OneOf(options) => Rc::as_ptr(options).cast(),
            _ => std::ptr::null(),
        };
        let (bounds, length) = (self.bounds, self.length);
        let limits = [bounds.minimum, bounds.maximum, length.minimum, length.maximum];
        (discriminant(&self.kind), parts, limits.map(|limit| limit.map(f64::to_bits)))
    }
}

/// Joins alternatives that are all strings into one string shape.
fn joined_texts(options: &[Shape]) -> Option<Kind> {
    let are_texts = options.iter().all(|option| matches!(option.kind, Kind::Text(_)));
    are_texts.then(|| Kind::Text(Shape::from(Kind::OneOf(options.into())).texts().map(Rc::from)))
}

/// Merges the fields of a union's alternatives by name. `options` is the number of alternatives.
pub(super) fn merged_fields<'f>(
    fields: impl IntoIterator<Item = &'f Field>,
    options: usize,
) -> Vec<Field> {
    let (mut groups, mut index) = (Vec::<Vec<&Field>>::new(), HashMap::new());
    for field in fields {
        let group = *index.entry(&field.name).or_insert(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(field);
    }
    groups.iter().map(|group| merged_field(group, options)).collect()
}

fn merged_field(group: &[&Field], options: usize) -> Field {
    let first = group[0];
    let is_agreed = group.len() >= options && group.iter().all(|f| f.presence == first.presence);
    let mut aliases: Vec<_> = group.iter().flat_map(|field| field.aliases.clone()).collect();
    aliases.sort();
    aliases.dedup();
    Field {
        name: first.name.clone(),
        aliases,
        shape: Shape::one_of(group.iter().map(|field| field.shape.clone())),
        presence: if is_agreed { first.presence } else { Presence::Unknown },
        at: first.at,
        is_certain: group.iter().any(|field| field.is_certain),
    }
}

/// The most permissive treatment of unknown keys among several objects.
pub(super) fn merged_rest<'r>(rests: impl IntoIterator<Item = &'r Rest>) -> Rest {
    let (mut values, mut is_denied) = (Vec::new(), true);
    for rest in rests {
        match rest {
            Rest::Unknown(_) => return rest.clone(),
            Rest::Values(shape) => values.push(shape.clone()),
            Rest::Ignored => is_denied = false,
            Rest::Denied => {}
        }
    }
    match (values.is_empty(), is_denied) {
        (true, true) => Rest::Denied,
        (true, false) => Rest::Ignored,
        (false, _) => Rest::Values(Shape::one_of(values)),
    }
}
