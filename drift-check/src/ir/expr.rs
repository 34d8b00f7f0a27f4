//! Expressions and patterns in the IR.

use serde_json::Value;

use super::{Annotation, Path, Type};
use crate::cfg::Cfg;
use crate::source::Span;

/// A local variable of one function. Every binding gets its own id, so later passes need not handle
/// shadowing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub usize);

pub struct Expr {
    pub kind: Kind,
    /// The token that a finding should point to, such as the name of a method.
    pub at: Span,
}

pub enum Kind {
    Literal(Box<Value>),
    Local(LocalId),
    Path(Box<Path>),
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// A method call. The receiver is the first of the arguments.
    Method {
        name: String,
        turbofish: Vec<Type>,
        arguments: Vec<Expr>,
    },
    Field(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    Try(Box<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    /// A block, whose value is that of its last expression.
    Block(Vec<Expr>),
    /// A `let` statement, or a `let` in a condition.
    Let {
        pattern: Box<Pat>,
        value: Option<Box<Expr>>,
        otherwise: Option<Box<Expr>>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Match(Box<Match>),
    For {
        pattern: Box<Pat>,
        items: Box<Expr>,
        body: Box<Expr>,
    },
    Loop(Box<Expr>),
    Closure {
        inputs: Vec<Pat>,
        body: Box<Expr>,
    },
    Return(Option<Box<Expr>>),
    Jump(Jump, Option<Box<Expr>>),
    /// `&mut place`. Shared references are left out, since nothing changes through them.
    Lend(Box<Expr>),
    /// An `async` block. `return` and `?` leave the block, and not the function around it.
    Async(Box<Expr>),
    Tuple(Vec<Expr>),
    /// An array, a `vec!`, or an array in `json!`.
    List(Vec<Expr>),
    /// An object in `json!`, or a macro of `key => value` pairs.
    Map(Vec<(Expr, Expr)>),
    Struct {
        path: Box<Path>,
        fields: Vec<(String, Expr)>,
        rest: Option<Box<Expr>>,
    },
    /// An unexpanded macro call. If its tokens do not parse as expressions, `arguments` holds the
    /// variables and literals among them.
    Macro {
        name: String,
        arguments: Vec<Expr>,
    },
    /// A statement under `#[cfg]`.
    Conditional(Cfg, Box<Expr>),
    /// `start..end` or `start..=end`. A range that lacks an end is `Other`.
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        is_inclusive: bool,
    },
    Other(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Equal,
    NotEqual,
    And,
    Or,
    Add,
    Subtract,
    Multiply,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// A compound assignment, such as `+=`.
    Update,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
    /// A `break` or `continue` with a label.
    Labelled,
}

pub struct Match {
    pub scrutinee: Expr,
    /// Where the tool's name is inside the scrutinee, as field names and indices: `["1"]` in
    /// `match (kind, name)`.
    pub position: Vec<String>,
    pub arms: Vec<Arm>,
}

pub struct Arm {
    /// The span of the pattern and its guard.
    pub at: Span,
    pub cfg: Cfg,
    pub pattern: Pat,
    pub choices: Vec<Choice>,
    pub guard: Option<Expr>,
    pub body: Expr,
    pub annotations: Vec<Annotation>,
}

/// One alternative of an arm's pattern, as the `dispatch` macro reads it: `"a" | "b"` has two.
pub struct Choice {
    pub name: Option<Expr>,
    pub qualifiers: Vec<String>,
}

pub enum Pat {
    Wild,
    Bind(LocalId, Option<Box<Pat>>),
    /// A literal or a constant.
    Value(Expr),
    Or(Vec<Pat>),
    /// A struct, variant, tuple or slice pattern. Positional fields are named by their index.
    Fields {
        path: Option<Path>,
        fields: Vec<(String, Pat)>,
    },
    Typed(Box<Pat>, Type),
    /// A pattern that is not analysed: a range, or a macro that was not expanded.
    Unreadable,
}

impl Pat {
    /// Whether the pattern matches every value.
    pub fn is_irrefutable(&self) -> bool {
        match self {
            Pat::Wild | Pat::Bind(_, None) => true,
            Pat::Bind(_, Some(inner)) | Pat::Typed(inner, _) => inner.is_irrefutable(),
            Pat::Or(cases) => cases.iter().any(Pat::is_irrefutable),
            Pat::Fields { path: None, fields } => {
                fields.iter().all(|(_, field)| field.is_irrefutable())
            }
            _ => false,
        }
    }
}

impl Expr {
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Path(path) => Some(path),
            _ => None,
        }
    }

    /// If this is a call: the name of the function, method or macro, and the arguments.
    pub fn call(&self) -> Option<(&str, &[Expr])> {
        match &self.kind {
            Kind::Call { callee, arguments } => Some((callee.path()?.last(), arguments)),
            Kind::Method { name, arguments, .. } | Kind::Macro { name, arguments } => {
                Some((name, arguments))
            }
            _ => None,
        }
    }

    /// The tail expression of a block, through any nested blocks. Any other expression is its own
    /// tail.
    pub fn tail(&self) -> &Expr {
        match &self.kind {
            Kind::Block(steps) => steps.last().map_or(self, Expr::tail),
            Kind::Async(block) => block.tail(),
            _ => self,
        }
    }

    /// Visits the direct subexpressions, in the order in which they run.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            Kind::Literal(_) | Kind::Local(_) | Kind::Path(_) => {}
            Kind::Call { callee, arguments } => {
                [&**callee].into_iter().chain(arguments).for_each(visit)
            }
            Kind::Method { arguments: parts, .. }
            | Kind::Macro { arguments: parts, .. }
            | Kind::Block(parts)
            | Kind::Tuple(parts)
            | Kind::List(parts)
            | Kind::Other(parts) => parts.iter().for_each(visit),
            Kind::Field(inner, _)
            | Kind::Try(inner)
            | Kind::Not(inner)
            | Kind::Loop(inner)
            | Kind::Lend(inner)
            | Kind::Async(inner)
            | Kind::Conditional(_, inner)
            | Kind::Closure { body: inner, .. } => visit(inner),
            Kind::Index(first, second)
            | Kind::Binary(_, first, second)
            | Kind::Assign(first, second)
            | Kind::Range { start: first, end: second, .. }
            | Kind::For { items: first, body: second, .. } => {
                [&**first, second].into_iter().for_each(visit)
            }
            Kind::Let { value, otherwise, .. } => {
                value.iter().chain(otherwise).for_each(|part| visit(part))
            }
            Kind::If { condition, then, otherwise } => {
                [condition, then].into_iter().chain(otherwise).for_each(|part| visit(part))
            }
            Kind::Match(matched) => {
                visit(&matched.scrutinee);
                matched
                    .arms
                    .iter()
                    .flat_map(|arm| arm.guard.iter().chain([&arm.body]))
                    .for_each(visit);
            }
            Kind::Return(value) | Kind::Jump(_, value) => {
                value.iter().for_each(|value| visit(value))
            }
            Kind::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit)
            }
            Kind::Struct { fields, rest, .. } => {
                fields.iter().map(|(_, value)| value).chain(rest.as_deref()).for_each(visit)
            }
        }
    }

    /// Visits this expression and every expression inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    pub fn any<'a>(&'a self, mut test: impl FnMut(&'a Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found = found || test(expr));
        found
    }
}
