//! Replaces each `$ref` by what it points to, unless that is recursive.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Object, for_each_child, for_each_subschema};

/// The most distinct places that one schema's `$ref`s may point to.
const MOST_TARGETS: usize = 1_000;
/// How deeply a schema may nest once it is inlined.
const DEEPEST: usize = 100;
/// An inlined schema may have `FREE_GROWTH` subschemas, plus `GROWTH_FACTOR` for each that the
/// original has. Nested references can otherwise make it exponentially large.
const FREE_GROWTH: usize = 20_000;
const GROWTH_FACTOR: usize = 10;

/// Fails if `inline` would, with the same message.
pub(crate) fn check_references(root: &Value) -> Result<(), String> {
    let mut found = Vec::new();
    scan(root, true, &mut found, &mut 0);
    if found.is_empty() { Ok(()) } else { inline(root).map(drop) }
}

/// Inlines the references in `root`. Recursive targets move to `$defs`. A reference to nothing, or
/// to another document, is left as it is.
pub(crate) fn inline(root: &Value) -> Result<Value, String> {
    let (mut pending, mut size) = (Vec::new(), 0);
    scan(root, true, &mut pending, &mut size);
    if pending.is_empty() && root.get("$defs").or(root.get("definitions")).is_none() {
        return Ok(root.clone());
    }
    let mut edges = BTreeMap::new();
    while let Some((pointer, _)) = pending.pop() {
        if let (Some(target), false) = (target(root, pointer), edges.contains_key(pointer)) {
            let mut inner = Vec::new();
            scan(target, true, &mut inner, &mut size);
            pending.extend(inner.iter().copied());
            edges.insert(pointer, inner);
        }
        if edges.len() > MOST_TARGETS {
            return Err(format!("it has `$ref`s to over {MOST_TARGETS} places"));
        }
    }
    let mut recursive = BTreeMap::new();
    for &pointer in edges.keys().filter(|pointer| reaches_itself(&edges, pointer, false)) {
        if reaches_itself(&edges, pointer, true) {
            return Err(format!(
                "`$ref` `{pointer}` is cyclic: it leads back to itself without describing any value"
            ));
        }
        let last = pointer
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let name = (0..)
            .map(|copy| format!("{last}{}", "_".repeat(copy)))
            .find(|name| recursive.values().all(|taken| taken != name));
        recursive.insert(pointer, name.unwrap_or_default());
    }

    let mut inliner =
        Inliner { root, recursive: &recursive, fuel: FREE_GROWTH + GROWTH_FACTOR * size };
    let mut schema = root.clone();
    inliner.expand(&mut schema, 0, true)?;
    let mut definitions = Object::new();
    for (pointer, name) in &recursive {
        let mut definition = target(root, pointer).cloned().unwrap_or_default();
        inliner.expand(&mut definition, 0, false)?;
        definitions.insert(name.clone(), definition);
    }
    if let (Value::Object(schema), false) = (&mut schema, definitions.is_empty()) {
        schema.insert("$defs".to_owned(), definitions.into());
    }
    Ok(schema)
}

/// The subschema of `root` that a `$ref` such as `#/$defs/a%20b` points to.
pub(crate) fn target<'v>(root: &'v Value, reference: &str) -> Option<&'v Value> {
    let mut escapes = reference.strip_prefix('#')?.split('%');
    let mut pointer = escapes.next()?.as_bytes().to_vec();
    for escape in escapes {
        pointer.push(u8::from_str_radix(escape.get(..2)?, 16).ok()?);
        pointer.extend(escape[2..].bytes());
    }
    root.pointer(str::from_utf8(&pointer).ok()?)
        .filter(|target| target.is_object() || target.is_boolean())
}

/// Adds each `$ref` in `schema` to `found`, and the number of subschemas to `size`. A reference is
/// "in place" if it describes the same value as the schema that the scan began at, and not a value
/// inside it.
fn scan<'v>(
    schema: &'v Value,
    is_in_place: bool,
    found: &mut Vec<(&'v str, bool)>,
    size: &mut usize,
) {
    let Value::Object(schema) = schema else { return };
    *size += 1;
    found.extend(schema.get("$ref").and_then(Value::as_str).map(|pointer| (pointer, is_in_place)));
    for_each_subschema(schema, |keyword, child| match keyword {
        "$defs" | "definitions" => {}
        "anyOf" | "oneOf" | "allOf" | "not" | "if" | "then" | "else" | "dependentSchemas" => {
            scan(child, is_in_place, found, size)
        }
        _ => scan(child, false, found, size),
    });
}

/// Whether following references from `start` can lead back to it. With `only_in_place`, that is a
/// cycle which validation would never leave.
fn reaches_itself(
    edges: &BTreeMap<&str, Vec<(&str, bool)>>,
    start: &str,
    only_in_place: bool,
) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(pointer) = pending.pop() {
        let next = edges
            .get(pointer)
            .into_iter()
            .flatten()
            .filter(|(_, is_in_place)| *is_in_place || !only_in_place);
        pending.extend(next.map(|&(next, _)| next).filter(|next| seen.insert(*next)));
    }
    seen.contains(start)
}

struct Inliner<'v> {
    root: &'v Value,
    /// The name under `$defs` of each recursive target.
    recursive: &'v BTreeMap<&'v str, String>,
    /// How many more subschemas may be written.
    fuel: usize,
}

impl Inliner<'_> {
    /// Inlines the references in `schema`. One at the root is expanded even if it is recursive,
    /// since an input schema has to say that it is an object.
    fn expand(&mut self, schema: &mut Value, depth: usize, is_root: bool) -> Result<(), String> {
        let Value::Object(fields) = schema else { return Ok(()) };
        self.fuel = self
            .fuel
            .checked_sub(1)
            .ok_or("its `$ref`s multiply: written out, the schema would be too large")?;
        if depth > DEEPEST {
            return Err(format!("with its `$ref`s written out, it nests past {DEEPEST} levels"));
        }
        fields.remove("$defs");
        fields.remove("definitions");
        let mut outcome = Ok(());
        for_each_child(fields, |_, _, child| {
            outcome = outcome.clone().and_then(|()| self.expand(child, depth + 1, false))
        });
        outcome?;
        let Some(pointer) = fields.get("$ref").and_then(Value::as_str) else { return Ok(()) };
        if let Some(name) = self.recursive.get(pointer).filter(|_| !is_root) {
            fields["$ref"] = format!("#/$defs/{name}").into();
        } else if let Some(mut pointee) = target(self.root, pointer).cloned() {
            // Long descriptions are copied too, so each KiB costs as much as a subschema.
            self.fuel = self.fuel.saturating_sub(pointee.to_string().len() / 1024);
            self.expand(&mut pointee, depth + 1, false)?;
            fields.remove("$ref");
            super::conjoin(fields, pointee);
        }
        Ok(())
    }
}
