//! A schema as a graph of subschemas, which `repair` and `explain` walk alongside a value.
//!
//! Only jsonschema decides whether a value is valid. But it is never asked for the errors under a
//! union, since it lists those of every option at every level, which grows exponentially.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Index;
use std::sync::OnceLock;

use jsonschema::{Validator, ValidatorMap};
use serde_json::{Value, json};

use super::{compile, options};
use crate::schema::{self, Object, child_pointer};

/// A subschema's index in its outline.
pub(super) type Id = usize;

/// The keywords whose subschemas are not in the graph. Only jsonschema can check them.
const OPAQUE: [&str; 9] = [
    "not",
    "contains",
    "minContains",
    "maxContains",
    "propertyNames",
    "dependentSchemas",
    "unevaluatedProperties",
    "unevaluatedItems",
    "$dynamicRef",
];

pub(super) struct Outline {
    root: Value,
    nodes: Vec<Node>,
    /// A validator for each subschema. They are compiled on first use, as most calls need none.
    validators: OnceLock<Option<ValidatorMap>>,
    /// The name of every property, at any depth.
    pub names: HashSet<String>,
    /// The most options that one union has.
    pub widest_union: usize,
}

/// One subschema. Its children are `Id`s, so the graph may be recursive.
#[derive(Default)]
pub(super) struct Node {
    pointer: String,
    /// The keywords that hold no subschema, such as `type`, except for `required`.
    pub own: Value,
    own_validator: OnceLock<Option<Validator>>,
    pub types: Vec<String>,
    pub required: Vec<String>,
    pub properties: BTreeMap<String, Id>,
    pub patterns: Vec<Pattern>,
    /// `additionalProperties`.
    pub others: Option<Id>,
    /// `prefixItems`.
    pub first_items: Vec<Id>,
    pub items: Option<Id>,
    /// The schemas that the same value has to fit: those of `allOf` and `$ref`.
    pub parts: Vec<Id>,
    pub unions: Vec<Union>,
    /// `if`, `then` and `else`.
    pub condition: [Option<Id>; 3],
    /// The keywords of this subschema that are in `OPAQUE`, and any `$ref` that leads nowhere.
    pub opaque: Object,
}

pub(super) struct Union {
    pub options: Vec<Id>,
    /// Whether it is a `oneOf`.
    pub is_exclusive: bool,
}

/// One entry of `patternProperties`.
pub(super) struct Pattern {
    pub text: String,
    matcher: Option<Validator>,
    schema: Id,
}

impl Outline {
    pub const ROOT: Id = 0;

    pub fn new(root: &Value) -> Outline {
        let mut builder = Builder { root, ids: HashMap::new(), found: Vec::new() };
        builder.id("#".to_owned(), root);
        let mut nodes = Vec::new();
        while let Some((pointer, schema)) = builder.found.get(nodes.len()).cloned() {
            nodes.push(builder.node(pointer, schema));
        }
        let unions = nodes.iter().flat_map(|node| &node.unions);
        Outline {
            root: root.clone(),
            validators: OnceLock::new(),
            names: nodes.iter().flat_map(|node| node.properties.keys()).cloned().collect(),
            widest_union: unions.map(|union| union.options.len()).max().unwrap_or(0),
            nodes,
        }
    }

    /// Whether jsonschema finds `value` valid for the subschema `id`.
    pub fn fits(&self, id: Id, value: &Value) -> bool {
        let validators = self.validators.get_or_init(|| options().build_map(&self.root).ok());
        let pointer = &self[id].pointer;
        match validators.as_ref().and_then(|validators| validators.get(pointer)) {
            Some(validator) => validator.is_valid(value),
            None => schema::target(&self.root, pointer)
                .is_some_and(|schema| schema::admits(schema, value).is_ok()),
        }
    }

    /// The node, and all the parts and union options below it that describe the same value.
    pub fn family(&self, id: Id) -> Vec<&Node> {
        let (mut seen, mut pending, mut family) = (HashSet::from([id]), vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            let node = &self[id];
            let options = node.unions.iter().flat_map(|union| &union.options);
            pending.extend(node.parts.iter().chain(options).rev().filter(|id| seen.insert(**id)));
            family.push(node);
        }
        family
    }

    /// Whether the node refuses every key that it does not describe.
    pub fn is_closed(&self, node: &Node) -> bool {
        node.others.is_some_and(|others| self[others].own == false)
    }
}

impl Index<Id> for Outline {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Node {
    pub fn own_validator(&self) -> Option<&Validator> {
        self.own_validator.get_or_init(|| compile(&self.own).ok()).as_ref()
    }

    /// The values of `enum` or `const`.
    pub fn listed(&self) -> Option<&[Value]> {
        let only = self.own.get("const").map(std::slice::from_ref);
        only.or_else(|| self.own.get("enum")?.as_array().map(Vec::as_slice))
    }

    pub fn requires(&self, key: &str) -> bool {
        self.required.iter().any(|name| name == key)
    }

    /// The schemas that `properties` and `patternProperties` have for a key.
    pub fn describing<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Id> + 'a {
        let matching = self.patterns.iter().filter(move |pattern| {
            pattern.matcher.as_ref().is_some_and(|matcher| matcher.is_valid(&key.into()))
        });
        self.properties.get(key).copied().into_iter().chain(matching.map(|pattern| pattern.schema))
    }

    /// Whether `properties` or `patternProperties` has a schema for `key`.
    pub fn describes(&self, key: &str) -> bool {
        self.describing(key).next().is_some()
    }

    /// The schemas that the value under a key has to fit.
    pub fn field<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Id> + 'a {
        self.describing(key).chain(self.others.filter(|_| !self.describes(key)))
    }

    pub fn item(&self, index: usize) -> Option<Id> {
        self.first_items.get(index).copied().or(self.items)
    }
}

/// Builds the nodes from a queue, so that a long chain of `$ref`s needs no recursion.
struct Builder<'a> {
    root: &'a Value,
    ids: HashMap<String, Id>,
    found: Vec<(String, &'a Value)>,
}

impl<'a> Builder<'a> {
    /// The id of the subschema at `pointer`, which is queued if it is new.
    fn id(&mut self, pointer: String, schema: &'a Value) -> Id {
        *self.ids.entry(pointer).or_insert_with_key(|pointer| {
            self.found.push((pointer.clone(), schema));
            self.found.len() - 1
        })
    }

    fn node(&mut self, pointer: String, schema: &'a Value) -> Node {
        let Value::Object(fields) = schema else {
            return Node { pointer, own: (schema != false).into(), ..Node::default() };
        };
        let mut node = Node { own: json!({}), ..Node::default() };
        for (keyword, value) in fields {
            self.add(&mut node, &pointer, keyword, value);
        }
        Node {
            pointer,
            types: schema::types(fields).into_iter().map(str::to_owned).collect(),
            required: schema::strings(fields, "required").map(str::to_owned).collect(),
            ..node
        }
    }

    fn add(&mut self, node: &mut Node, pointer: &str, keyword: &str, value: &'a Value) {
        let mut only = || Some(self.id(child_pointer(pointer, keyword, None), value));
        match keyword {
            "additionalProperties" => node.others = only(),
            "items" => node.items = only(),
            "if" => node.condition[0] = only(),
            "then" => node.condition[1] = only(),
            "else" => node.condition[2] = only(),
            "properties" => node.properties = self.named(pointer, keyword, value),
            "patternProperties" => {
                for (text, schema) in self.named(pointer, keyword, value) {
                    let matcher = compile(&json!({"pattern": text})).ok();
                    node.patterns.push(Pattern { text, matcher, schema });
                }
            }
            "prefixItems" => node.first_items = self.listed(pointer, keyword, value),
            "allOf" => node.parts.extend(self.listed(pointer, keyword, value)),
            "anyOf" | "oneOf" => node.unions.push(Union {
                options: self.listed(pointer, keyword, value),
                is_exclusive: keyword == "oneOf",
            }),
            "$ref" => {
                match value.as_str().and_then(|to| Some((to, schema::target(self.root, to)?))) {
                    Some((to, target)) => node.parts.push(self.id(to.to_owned(), target)),
                    None => _ = node.opaque.insert(keyword.to_owned(), value.clone()),
                }
            }
            _ if OPAQUE.contains(&keyword) => {
                node.opaque.insert(keyword.to_owned(), value.clone());
            }
            "required" | "$defs" | "definitions" | "dependencies" | "$id" => {}
            _ => node.own[keyword] = value.clone(),
        }
    }

    fn named(&mut self, pointer: &str, keyword: &str, schemas: &'a Value) -> BTreeMap<String, Id> {
        let mut ids = BTreeMap::new();
        for (name, schema) in schemas.as_object().into_iter().flatten() {
            ids.insert(name.clone(), self.id(child_pointer(pointer, keyword, Some(name)), schema));
        }
        ids
    }

    fn listed(&mut self, pointer: &str, keyword: &str, schemas: &'a Value) -> Vec<Id> {
        let mut ids = Vec::new();
        for (index, schema) in schemas.as_array().into_iter().flatten().enumerate() {
            ids.push(self.id(child_pointer(pointer, keyword, Some(&index.to_string())), schema));
        }
        ids
    }
}
