//! Writes the way from a tool's name to its handler, which starts at `call(name, args)`.

use super::catalog::Catalog;
use super::code::{Code, OUTCOME, capitalised, join};
use super::layers::{self, Body};
use super::plan::{Plan, Tool};
use super::{decoys, handler};

const REFUSAL: &str = "Err(format!(\"there is no tool {name}\"))";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dispatch {
    Match,
    IfChain,
    Split,
    ParsedEnum,
    TaggedEnum,
    Table,
    Trait,
    Macro,
}

/// A name that is dispatched, and the function that handles it.
struct Route {
    name: &'static str,
    handler: String,
}

impl Route {
    fn call(&self, args: &str, code: &Code) -> String {
        format!("{}({args}){}", self.handler, code.fn_and_await().1)
    }
}

impl Dispatch {
    pub const ALL: [Dispatch; 8] = [
        Dispatch::Match,
        Dispatch::IfChain,
        Dispatch::Split,
        Dispatch::ParsedEnum,
        Dispatch::TaggedEnum,
        Dispatch::Table,
        Dispatch::Trait,
        Dispatch::Macro,
    ];

    /// Whether `call` finds a function pointer or a trait object, and has no arms of its own.
    pub fn is_lookup(self) -> bool {
        matches!(self, Dispatch::Table | Dispatch::Trait)
    }

    pub fn write(self, plan: &Plan, catalog: Catalog, code: &mut Code) {
        let routes = |code: &mut Code| write_handlers(plan, catalog, code);
        let body = match self {
            Dispatch::Match => by_match(&routes(code), REFUSAL, code),
            Dispatch::IfChain => by_if_chain(&routes(code), code),
            Dispatch::Split => split(&routes(code), code),
            Dispatch::ParsedEnum => by_parsed_enum(&routes(code), code),
            Dispatch::TaggedEnum => by_tagged_enum(&routes(code), code),
            Dispatch::Table => by_table(&routes(code), catalog.mark(), code),
            Dispatch::Trait => by_trait(plan, catalog, code),
            Dispatch::Macro => by_macro(&routes(code), code),
        };
        let mark = if self.is_lookup() { "" } else { catalog.mark() };
        let decoy = if code.one_in(2) { decoys::label(plan, code) } else { String::new() };
        let (keyword, _) = code.fn_and_await();
        code.add(format!(
            "{mark}{keyword} call(name: &str, args: &Value) -> {OUTCOME} {{\n{decoy}{body}\n}}"
        ));
    }
}

fn handler_body(tool: &Tool, code: &mut Code) -> Body {
    layers::wrap(handler::body(tool, code), 3, code)
}

/// Writes a function for `tool`, and gives its name.
fn write_handler(tool: &Tool, catalog: Catalog, code: &mut Code) -> String {
    let (name, annotation) = (code.function_name(), catalog.annotation(tool));
    let (keyword, _) = code.fn_and_await();
    let Body { args, text, .. } = handler_body(tool, code);
    code.add(format!("{annotation}{keyword} {name}({args}: &Value) -> {OUTCOME} {{\n{text}\n}}"));
    name
}

/// An orphan gets a handler too, which nothing calls.
fn write_handlers(plan: &Plan, catalog: Catalog, code: &mut Code) -> Vec<Route> {
    let mut routes = Vec::new();
    for tool in &plan.tools {
        let handler = write_handler(tool, catalog, code);
        routes.extend(tool.is_dispatched.then_some(Route { name: tool.name, handler }));
    }
    routes
}

fn by_match(routes: &[Route], otherwise: &str, code: &Code) -> String {
    let arms =
        join(routes, "", |route| format!("{:?} => {},\n", route.name, route.call("args", code)));
    format!("match name {{\n{arms}_ => {otherwise},\n}}")
}

fn by_if_chain(routes: &[Route], code: &mut Code) -> String {
    let returns_early = code.one_in(2);
    let tests = join(routes, "", |route| {
        let (name, call) = (route.name, route.call("args", code));
        if returns_early {
            format!("if name == {name:?} {{ return {call}; }}\n")
        } else {
            format!("if name == {name:?} {{ {call} }} else\n")
        }
    });
    format!("{tests}{{ {REFUSAL} }}")
}

fn split(routes: &[Route], code: &mut Code) -> String {
    let (near, far) = routes.split_at(code.rng.usize(1..routes.len()));
    let (rest, (keyword, wait)) = (code.function_name(), code.fn_and_await());
    let body = by_match(far, REFUSAL, code);
    code.add(format!("{keyword} {rest}(name: &str, args: &Value) -> {OUTCOME} {{\n{body}\n}}"));
    by_match(near, &format!("{rest}(name, args){wait}"), code)
}

fn by_parsed_enum(routes: &[Route], code: &mut Code) -> String {
    let (job, parse) = (code.type_name(), code.function_name());
    let variant = |route: &Route| format!("{job}::{}", capitalised(route.name));
    let variants = join(routes, ", ", |route| capitalised(route.name));
    let names = join(routes, "", |route| format!("{:?} => Ok({}),\n", route.name, variant(route)));
    code.add(format!(
        "enum {job} {{ {variants} }}\n\
         fn {parse}(name: &str) -> Result<{job}, String> {{ match name {{\n{names}_ => {REFUSAL},\n}} }}"
    ));
    let arms =
        join(routes, "", |route| format!("{} => {},\n", variant(route), route.call("args", code)));
    format!("match {parse}(name)? {{\n{arms}}}")
}

fn by_tagged_enum(routes: &[Route], code: &mut Code) -> String {
    let job = code.type_name();
    let variants = join(routes, ", ", |route| format!("{}(Value)", capitalised(route.name)));
    code.add(format!(
        "#[derive(serde::Deserialize)]\n\
         #[serde(tag = \"name\", content = \"arguments\", rename_all = \"snake_case\")]\n\
         enum {job} {{ {variants} }}"
    ));
    let arms = join(routes, "", |route| {
        format!("{job}::{}(given) => {},\n", capitalised(route.name), route.call("&given", code))
    });
    format!(
        "let tagged = json!({{\"name\": name, \"arguments\": args}});\n\
         let job: {job} = serde_json::from_value(tagged).map_err(|why| why.to_string())?;\n\
         match job {{\n{arms}}}"
    )
}

/// The function that fills the table is the dispatcher, so it takes the mark.
fn by_table(routes: &[Route], mark: &str, code: &mut Code) -> String {
    let fill = code.function_name();
    let table = format!("std::collections::HashMap<&'static str, fn(&Value) -> {OUTCOME}>");
    let rows =
        join(routes, "", |Route { name, handler }| format!("table.insert({name:?}, {handler});\n"));
    code.add(format!(
        "{mark}fn {fill}() -> {table} {{\nlet mut table: {table} = Default::default();\n{rows}table\n}}"
    ));
    format!("match {fill}().get(name) {{ Some(handler) => handler(args), None => {REFUSAL} }}")
}

fn by_trait(plan: &Plan, catalog: Catalog, code: &mut Code) -> String {
    code.add(format!(
        "trait Tool {{ fn name(&self) -> &str; fn execute(&self, args: &Value) -> {OUTCOME}; }}"
    ));
    let mut boxes = Vec::new();
    for tool in &plan.tools {
        if !tool.is_dispatched {
            write_handler(tool, catalog, code);
            continue;
        }
        let (name, owner, annotation) = (tool.name, code.type_name(), catalog.annotation(tool));
        let Body { args, text, .. } = handler_body(tool, code);
        code.add(format!(
            "struct {owner};\nimpl Tool for {owner} {{\nfn name(&self) -> &str {{ {name:?} }}\n\
             {annotation}fn execute(&self, {args}: &Value) -> {OUTCOME} {{\n{text}\n}}\n}}"
        ));
        boxes.push(format!("Box::new({owner})"));
    }
    format!(
        "let all: Vec<Box<dyn Tool>> = vec![{}];\n\
         match all.iter().find(|tool| tool.name() == name) {{ \
         Some(tool) => tool.execute(args), None => {REFUSAL} }}",
        boxes.join(", ")
    )
}

fn by_macro(routes: &[Route], code: &mut Code) -> String {
    let (_, wait) = code.fn_and_await();
    code.add_macro(&format!(
        "macro_rules! route {{\n($name:expr, $args:expr; $($key:literal => $handler:ident),*) => {{\n\
         match $name {{ $($key => $handler($args){wait},)* _ => Err(\"no such tool\".to_string()) }}\n\
         }};\n}}"
    ));
    let rows = join(routes, ", ", |Route { name, handler }| format!("{name:?} => {handler}"));
    format!("route!(name, args; {rows})")
}
