//! An index of the places that spell a name, as a literal or through a constant.

use std::collections::{HashMap, HashSet};

use super::reach::may_register;
use crate::guess::names::{
    COMPARISONS, CONVERSIONS, LOOKUPS, MESSAGE_MACROS, PREFIX_TESTS, SCHEMA_KEYWORDS,
};
use crate::ir::{Attribute, BinaryOp, Expr, Kind, Match, Pat};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub at: Span,
    pub krate: usize,
    /// The function that holds the mention. `None` in a macro in item position, or in an attribute
    /// of a type.
    pub function: Option<FunctionId>,
    pub role: Role<'a>,
}

/// What the code does with a string.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// A pattern or a comparison, with the branch that it leads to, if there is one.
    Selects(Option<&'a Expr>),
    /// A test of how a name begins, with its branch.
    Prefix(Option<&'a Expr>),
    /// A key to look up, a part of a message, or a part of an entry that has been read.
    Label,
    /// Part of a JSON document, which can describe a tool but cannot hold a handler.
    Json,
    /// A value that is stored, returned or passed on.
    Value,
    /// Part of a macro call that is not expanded, or of another crate's attribute.
    Opaque,
}

/// The mentions of every string that could be a name, leaving out those that are only labels.
pub struct Mentions<'a>(HashMap<String, Vec<Mention<'a>>>);

impl<'a> Mentions<'a> {
    /// Indexes the program, skipping `entries`, the expressions that define a list's entries.
    pub fn new(program: &Program<'a>, entries: &HashSet<*const Expr>) -> Mentions<'a> {
        let mut mentions = Mentions(HashMap::new());
        let mut constants: HashMap<&str, Vec<String>> = HashMap::new();
        for (id, function) in program.functions() {
            let mut walk = Walk { program, function: id, entries, mentions: &mut mentions };
            for attribute in function.ir.attributes.iter().filter(|it| may_register(it)) {
                // Such an attribute may name a tool after its function.
                walk.add(&function.ir.name, function.ir.at, Role::Opaque);
                walk.attribute(attribute);
            }
            let texts = function.is_constant.then(|| texts(program, &function.ir.body, id));
            match texts.flatten() {
                // A constant is indexed where it is used. One in a trait impl is indexed here,
                // since its uses cannot be resolved.
                Some(texts) if function.implements.is_none() => {
                    constants.entry(&function.ir.name).or_default().extend(texts);
                }
                _ => walk.expr(&function.ir.body, Role::Value),
            }
        }
        mentions.add_macros(program, &constants);
        for (krate, ty) in program.type_definitions() {
            for attribute in ty.attributes.iter().filter(|it| may_register(it)) {
                let values = attribute.arguments.iter().filter_map(|it| it.value.as_ref());
                values
                    .filter_map(Expr::text)
                    .for_each(|it| mentions.add_opaque(it, attribute.at, krate));
            }
        }
        mentions
    }

    pub fn of(&self, text: &str) -> &[Mention<'a>] {
        self.0.get(text).map_or(&[], Vec::as_slice)
    }

    fn add_macros(&mut self, program: &Program, constants: &HashMap<&str, Vec<String>>) {
        let calls = program.macros.iter().filter(|item| !item.is_definition);
        let called: HashSet<_> = calls.map(|call| call.name).collect();
        for item in program.macros.iter().filter(|item| called.contains(item.name)) {
            for word in item.words {
                let values = constants.get(word.as_str()).into_iter().flatten();
                values.chain([word]).for_each(|text| self.add_opaque(text, item.at, item.krate));
            }
        }
    }

    fn add_opaque(&mut self, text: &str, at: Span, krate: usize) {
        self.add(text, Mention { at, krate, function: None, role: Role::Opaque });
    }

    fn add(&mut self, text: &str, mention: Mention<'a>) {
        if !matches!(mention.role, Role::Label) && !text.contains(char::is_whitespace) {
            self.0.entry(text.to_owned()).or_default().push(mention);
        }
    }
}

/// The one text of a constant expression, or the texts of a constant list.
fn texts<'a>(program: &Program<'a>, expr: &'a Expr, within: FunctionId) -> Option<Vec<String>> {
    program.text(expr, within).map(|text| vec![text]).or_else(|| program.texts(expr, within))
}

/// Goes through one function, and gives each expression the role of its value.
struct Walk<'w, 'a> {
    program: &'w Program<'a>,
    function: FunctionId,
    entries: &'w HashSet<*const Expr>,
    mentions: &'w mut Mentions<'a>,
}

impl<'a> Walk<'_, 'a> {
    fn add(&mut self, text: &str, at: Span, role: Role<'a>) {
        let krate = self.program.function(self.function).krate;
        self.mentions.add(text, Mention { at, krate, function: Some(self.function), role });
    }

    fn attribute(&mut self, attribute: &'a Attribute) {
        attribute.value.iter().for_each(|value| self.expr(value, Role::Opaque));
        attribute.arguments.iter().for_each(|argument| self.attribute(argument));
    }

    fn expr(&mut self, expr: &'a Expr, role: Role<'a>) {
        if self.entries.contains(&std::ptr::from_ref(expr)) {
            return;
        }
        if let Some(text) = self.program.text(expr, self.function) {
            return self.add(&text, expr.at, role);
        }
        match &expr.kind {
            Kind::Path(_) => {
                for text in self.program.texts(expr, self.function).into_iter().flatten() {
                    self.add(&text, expr.at, role);
                }
            }
            Kind::List(items) => items.iter().for_each(|item| self.expr(item, role)),
            Kind::Map(entries) => entries.iter().for_each(|(key, value)| self.pair(key, value)),
            Kind::Index(base, key) => {
                self.expr(base, Role::Value);
                self.expr(key, Role::Label);
            }
            // `table["name"] = handler` stores its key.
            Kind::Assign(place, value) => {
                place.for_each_child(&mut |part| self.expr(part, Role::Value));
                self.expr(value, Role::Value);
            }
            Kind::If { condition, then, otherwise } => {
                self.condition(condition, Some(then));
                [then].into_iter().chain(otherwise).for_each(|branch| self.expr(branch, role));
            }
            Kind::Match(matched) => self.arms(matched, role, None),
            _ => self.condition(expr, None).unwrap_or_else(|| self.parts(expr, role)),
        }
    }

    /// Walks a test that leads to `branch`. If there is no branch and the expression is not a test,
    /// it does nothing and returns `None`.
    fn condition(&mut self, test: &'a Expr, branch: Option<&'a Expr>) -> Option<()> {
        match (&test.kind, self.library_call(test)) {
            (Kind::Binary(BinaryOp::And | BinaryOp::Or, left, right), _) if branch.is_some() => {
                self.condition(left, branch);
                self.condition(right, branch);
            }
            (Kind::Binary(BinaryOp::Equal, ..), _) => self.children(test, Role::Selects(branch)),
            (Kind::Binary(BinaryOp::NotEqual, ..), _) => self.children(test, Role::Selects(None)),
            (Kind::Match(matched), _) => self.arms(matched, Role::Label, branch),
            (Kind::Let { pattern, value: Some(value), otherwise }, _) => {
                self.pattern(pattern, branch);
                self.condition(value, branch).unwrap_or_else(|| self.expr(value, Role::Value));
                otherwise.iter().for_each(|otherwise| self.expr(otherwise, Role::Value));
            }
            (_, Some((name, _))) if COMPARISONS.contains(&name) => {
                self.children(test, Role::Selects(branch));
            }
            (_, Some((name, _))) if PREFIX_TESTS.contains(&name) => {
                self.children(test, Role::Prefix(branch));
            }
            _ if branch.is_some() => self.expr(test, Role::Value),
            _ => return None,
        }
        Some(())
    }

    /// Walks a match. If the match is itself a condition, as `matches!` is, its patterns lead to
    /// `branch`.
    fn arms(&mut self, matched: &'a Match, role: Role<'a>, branch: Option<&'a Expr>) {
        self.expr(&matched.scrutinee, Role::Label);
        for arm in &matched.arms {
            let branch = branch.or(Some(&arm.body));
            self.pattern(&arm.pattern, branch);
            arm.guard.iter().for_each(|guard| _ = self.condition(guard, branch));
            self.expr(&arm.body, role);
        }
    }

    fn pattern(&mut self, pattern: &'a Pat, branch: Option<&'a Expr>) {
        match pattern {
            Pat::Value(value) => self.expr(value, Role::Selects(branch)),
            Pat::Or(cases) => cases.iter().for_each(|case| self.pattern(case, branch)),
            Pat::Fields { fields, .. } => {
                fields.iter().for_each(|(_, it)| self.pattern(it, branch))
            }
            Pat::Bind(_, Some(inner)) | Pat::Typed(inner, _) => self.pattern(inner, branch),
            _ => {}
        }
    }

    /// Walks an entry of a JSON object. Its key may name a tool, unless the value is plain data or
    /// the schema of a parameter.
    fn pair(&mut self, key: &'a Expr, value: &'a Expr) {
        let key_role = match &value.kind {
            Kind::Map(entries) => {
                let has = |name| entries.iter().any(|(key, _)| key.text() == Some(name));
                if has("type") && !has("properties") { Role::Label } else { Role::Json }
            }
            Kind::Literal(_) | Kind::List(_) => Role::Label,
            _ => Role::Value,
        };
        let is_keyword = key.text().is_some_and(|key| SCHEMA_KEYWORDS.contains(&key));
        self.expr(key, key_role);
        self.expr(value, if is_keyword { Role::Label } else { Role::Json });
    }

    fn parts(&mut self, expr: &'a Expr, role: Role<'a>) {
        let role = match (&expr.kind, self.library_call(expr)) {
            (_, Some((name, [_]))) if CONVERSIONS.contains(&name) => role,
            (Kind::Method { .. }, Some((name, _))) if LOOKUPS.contains(&name) => Role::Label,
            (Kind::Macro { name, .. }, _) if MESSAGE_MACROS.contains(&name.as_str()) => Role::Label,
            (Kind::Macro { .. }, _) => Role::Opaque,
            _ => Role::Value,
        };
        self.children(expr, role);
    }

    /// The name and arguments of a call that is not to the program's own code. Only then does the
    /// name tell what the call does.
    fn library_call(&self, expr: &'a Expr) -> Option<(&'a str, &'a [Expr])> {
        expr.call().filter(|_| self.program.callees(expr, self.function).is_empty())
    }

    fn children(&mut self, expr: &'a Expr, role: Role<'a>) {
        expr.for_each_child(&mut |child| self.expr(child, role));
    }
}
