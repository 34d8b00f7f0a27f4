//! Evaluates a parsed expression, in the same order as Python.

use super::budget::Budget;
use super::fault::Result;
use super::operator::Comparison;
use super::syntax::{Expr, Subscript};
use super::value::Value;
use super::{arithmetic, compare, sequence};

pub(super) fn eval(expr: &Expr, arguments: &[Value], budget: &mut Budget) -> Result<Value> {
    Eval { arguments, budget }.eval(expr)
}

struct Eval<'a> {
    arguments: &'a [Value],
    budget: &'a mut Budget,
}

impl Eval<'_> {
    /// The larger cases have functions of their own, to keep the stack frame of this recursive
    /// function small.
    fn eval(&mut self, expr: &Expr) -> Result<Value> {
        self.budget.step(1)?;
        match expr {
            Expr::None => Ok(Value::None),
            Expr::Bool(flag) => Ok(Value::Bool(*flag)),
            Expr::Int(number) => self.budget.int(number.clone()),
            Expr::Float(number) => Ok(Value::Float(*number)),
            Expr::Str(text) => self.budget.text(text.clone()),
            Expr::Param(position) => Ok(self.arguments[*position].clone()),
            Expr::List(items)
            | Expr::Tuple(items)
            | Expr::Set(items)
            | Expr::Dict(items)
            | Expr::Call(_, items) => self.build(expr, items),
            Expr::Negate(operand) => {
                self.eval(operand).and_then(|value| arithmetic::negate(&value, self.budget))
            }
            Expr::Not(operand) => self.eval(operand).map(|value| Value::Bool(!value.is_true())),
            Expr::And(operands) => self.short_circuit(false, operands),
            Expr::Or(operands) => self.short_circuit(true, operands),
            Expr::Arithmetic(first, rest) => {
                rest.iter().try_fold(self.eval(first)?, |left, (operator, right)| {
                    arithmetic::apply(*operator, &left, &self.eval(right)?, self.budget)
                })
            }
            Expr::Compare(first, rest) => self.compare(first, rest),
            Expr::If(parts) => self
                .eval(&parts[0])
                .and_then(|condition| self.eval(&parts[if condition.is_true() { 1 } else { 2 }])),
            Expr::Subscripts(base, subscripts) => subscripts
                .iter()
                .try_fold(self.eval(base)?, |base, next| self.subscript(&base, next)),
        }
    }

    fn all(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    /// Evaluates `items`, and makes of them the collection or the call that `whole` is.
    fn build(&mut self, whole: &Expr, items: &[Expr]) -> Result<Value> {
        let items = self.all(items)?;
        match whole {
            Expr::Call(builtin, _) => builtin.call(&items, self.budget),
            Expr::List(_) => self.budget.items(items).map(Value::List),
            Expr::Set(_) => self.budget.set(items),
            Expr::Dict(_) => self
                .budget
                .table(items.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())))
                .map(Value::Dict),
            _ => self.budget.items(items).map(Value::Tuple),
        }
    }

    /// `or` and `and`: returns the first operand whose truth is `truth`, or else the last.
    fn short_circuit(&mut self, truth: bool, operands: &[Expr]) -> Result<Value> {
        let mut value = Value::None;
        for operand in operands {
            value = self.eval(operand)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    /// A chain such as `a < b <= c`, which stops at the first comparison that is false.
    fn compare(&mut self, first: &Expr, rest: &[(Comparison, Expr)]) -> Result<Value> {
        let mut left = self.eval(first)?;
        for (comparison, right) in rest {
            let right = self.eval(right)?;
            if !compare::holds(*comparison, &left, &right, self.budget)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }

    fn subscript(&mut self, base: &Value, subscript: &Subscript) -> Result<Value> {
        match subscript {
            Subscript::Index(index) => sequence::index(base, &self.eval(index)?, self.budget),
            Subscript::Slice(bounds) => sequence::slice(base, &self.all(&bounds[..])?, self.budget),
        }
    }
}
