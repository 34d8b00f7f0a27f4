//! A recursive descent parser, with one method for each level of Python's precedence.
//!
//! Unsupported syntax is refused here, by name, even in a branch that would never run.

use super::budget::ExpressionLimits;
use super::builtins::Builtin;
use super::fault::{Result, over_limit, refuse};
use super::format;
use super::lexer::tokens;
use super::operator::{Comparison, Operator};
use super::syntax::{Expr, Subscript};
use super::token::Token;

/// Parses `body`, in which the only names allowed are the parameters in `names`.
pub(super) fn parse(body: &str, names: &[String], limits: &ExpressionLimits) -> Result<Expr> {
    if body.len() > limits.body_bytes {
        return over_limit("it is", limits.body_bytes, "bytes");
    }
    let body = body.replace("\r\n", "\n").replace('\r', "\n");
    let mut tokens = tokens(&body)?;
    tokens.reverse();
    let mut parser = Parser { tokens, names, levels: 0, most_levels: limits.levels };
    parser.eat("return");
    let first = parser.conditional()?;
    let expr = parser.maybe_tuple(first, "")?;
    if parser.tokens.is_empty() { Ok(expr) } else { parser.unexpected() }
}

struct Parser<'a> {
    /// The remaining tokens in reverse order, so that the next can be popped.
    tokens: Vec<Token<'a>>,
    names: &'a [String],
    levels: usize,
    most_levels: usize,
}

type Rule<'a> = fn(&mut Parser<'a>) -> Result<Expr>;

impl<'a> Parser<'a> {
    /// Whether the next token is `symbol`. The end of the text counts as the symbol `""`.
    fn sees(&self, symbol: &str) -> bool {
        self.tokens.last().map_or(
            symbol.is_empty(),
            |token| matches!(token, Token::Symbol(own) if *own == symbol),
        )
    }

    /// Consumes the next token if it is `symbol`.
    fn eat(&mut self, symbol: &str) -> bool {
        let is_there = self.sees(symbol);
        self.tokens.pop_if(|_| is_there);
        is_there
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { self.unexpected() }
    }

    /// Refuses the next token, naming the Python feature that it starts where that is known.
    fn unexpected<T>(&self) -> Result<T> {
        let what = match self.tokens.last() {
            None => return refuse("the expression is incomplete"),
            Some(Token::Symbol("import" | "from")) => "imports are",
            Some(Token::Symbol(".")) => "attributes are",
            Some(Token::Symbol("for" | "async")) => "comprehensions are",
            Some(Token::Symbol("lambda")) => "lambdas are",
            Some(Token::Symbol("=")) => "assignments and keyword arguments are",
            Some(Token::Symbol(":=")) => "assignments are",
            Some(Token::Symbol("*" | "**")) => "unpacking is",
            Some(Token::Symbol("+")) => "unary `+` is",
            Some(Token::Symbol("(")) => "calls of anything but a built-in function are",
            Some(Token::Symbol(word) | Token::Name(word)) => {
                return refuse(format!("`{word}` is not allowed here"));
            }
            Some(_) => return refuse("an operator is missing between two values"),
        };
        refuse(format!("{what} not allowed"))
    }

    /// Parses `rule` one level deeper, within the limit on nesting.
    fn nested(&mut self, rule: Rule<'a>) -> Result<Expr> {
        if self.levels == self.most_levels {
            return over_limit("it nests", self.most_levels, "levels");
        }
        self.levels += 1;
        let expr = rule(self);
        self.levels -= 1;
        expr
    }

    /// Parses a whole expression inside another.
    fn inner(&mut self) -> Result<Expr> {
        self.nested(Parser::conditional)
    }

    fn conditional(&mut self) -> Result<Expr> {
        let first = self.joined("or", Expr::Or, Parser::conjunction)?;
        if !self.eat("if") {
            return Ok(first);
        }
        let condition = self.joined("or", Expr::Or, Parser::conjunction)?;
        self.expect("else")?;
        Ok(Expr::If(Box::new([condition, first, self.inner()?])))
    }

    fn conjunction(&mut self) -> Result<Expr> {
        self.joined("and", Expr::And, Parser::negation)
    }

    /// Parses operands separated by `and` or `or`.
    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Expr>) -> Expr,
        operand: Rule<'a>,
    ) -> Result<Expr> {
        let mut operands = vec![operand(self)?];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { join(operands) })
    }

    fn negation(&mut self) -> Result<Expr> {
        if self.eat("not") {
            return Ok(Expr::Not(Box::new(self.nested(Parser::negation)?)));
        }
        let (first, mut rest) = (self.sum()?, Vec::new());
        while let Some(link) = self.comparison()? {
            rest.push(link);
        }
        Ok(if rest.is_empty() { first } else { Expr::Compare(Box::new(first), rest) })
    }

    fn comparison(&mut self) -> Result<Option<(Comparison, Expr)>> {
        use Comparison::{Equal, Greater, GreaterOrEqual, In, Less, LessOrEqual, NotEqual, NotIn};
        if self.eat("is") {
            // Only `None` equals `None`, so `is None` can be parsed as `== None`.
            let comparison = if self.eat("not") { NotEqual } else { Equal };
            return match self.sum()? {
                Expr::None => Ok(Some((comparison, Expr::None))),
                _ => refuse("`is` is allowed only before `None`; use `==`"),
            };
        }
        let comparison = match self.eat("not") {
            true => self.expect("in").map(|()| Some(NotIn))?,
            false => [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, In]
                .into_iter()
                .find(|one| self.eat(one.symbol())),
        };
        comparison.map(|comparison| Ok((comparison, self.sum()?))).transpose()
    }

    fn sum(&mut self) -> Result<Expr> {
        self.chain(&[Operator::Add, Operator::Subtract], Parser::product)
    }

    fn product(&mut self) -> Result<Expr> {
        self.chain(
            &[Operator::Multiply, Operator::Divide, Operator::FloorDivide, Operator::Modulo],
            Parser::factor,
        )
    }

    /// Parses operands separated by `operators`, which share one level of precedence.
    fn chain(&mut self, operators: &[Operator], operand: Rule<'a>) -> Result<Expr> {
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator.symbol())) {
            rest.push((operator, operand(self)?));
        }
        if let (Expr::Str(template), Some((Operator::Modulo, _))) = (&first, rest.first()) {
            format::check(template)?;
        }
        Ok(if rest.is_empty() { first } else { Expr::Arithmetic(Box::new(first), rest) })
    }

    fn factor(&mut self) -> Result<Expr> {
        if self.eat("-") {
            return Ok(Expr::Negate(Box::new(self.nested(Parser::factor)?)));
        }
        let (mut base, mut subscripts) = (self.atom()?, Vec::new());
        while self.eat("[") {
            subscripts.push(self.subscript()?);
        }
        if !subscripts.is_empty() {
            base = Expr::Subscripts(Box::new(base), subscripts);
        }
        if self.eat("**") {
            base = Expr::Arithmetic(
                Box::new(base),
                vec![(Operator::Power, self.nested(Parser::factor)?)],
            );
        }
        Ok(base)
    }

    fn subscript(&mut self) -> Result<Subscript> {
        let start = if self.sees(":") { Expr::None } else { self.inner()? };
        if !self.sees(":") {
            return self.maybe_tuple(start, "]").map(Subscript::Index);
        }
        let mut bound = || {
            if self.eat(":") && !self.sees(":") && !self.sees("]") {
                self.inner()
            } else {
                Ok(Expr::None)
            }
        };
        let slice = Subscript::Slice(Box::new([start, bound()?, bound()?]));
        self.expect("]").map(|()| slice)
    }

    fn atom(&mut self) -> Result<Expr> {
        let starts_none = |token: &mut Token| matches!(token, Token::Symbol(symbol) if !["(", "[", "{", "None", "True", "False"].contains(symbol));
        match self.tokens.pop_if(|token| !starts_none(token)) {
            None => self.unexpected(),
            Some(Token::Int(number)) => Ok(Expr::Int(number)),
            Some(Token::Float(number)) => Ok(Expr::Float(number)),
            Some(Token::Str(mut text)) => {
                while let Some(Token::Str(more)) =
                    self.tokens.pop_if(|token| matches!(token, Token::Str(_)))
                {
                    text += &more;
                }
                Ok(Expr::Str(text))
            }
            Some(Token::Name(name)) => self.name(name),
            Some(Token::Symbol("(")) if self.eat(")") => Ok(Expr::Tuple(Vec::new())),
            Some(Token::Symbol("(")) => self.inner().and_then(|first| self.maybe_tuple(first, ")")),
            Some(Token::Symbol("[")) => self.items(Vec::new(), "]").map(Expr::List),
            Some(Token::Symbol("{")) => self.braces(),
            Some(Token::Symbol("None")) => Ok(Expr::None),
            Some(Token::Symbol(word)) => Ok(Expr::Bool(word == "True")),
        }
    }

    fn name(&mut self, name: &str) -> Result<Expr> {
        match (self.names.iter().position(|own| own == name), Builtin::named(name)) {
            (Some(_), _) if self.sees("(") => {
                refuse(format!("`{name}` is a parameter here, so a call of it is not allowed"))
            }
            (Some(position), _) => Ok(Expr::Param(position)),
            (None, Some(builtin)) if self.eat("(") => {
                Ok(Expr::Call(builtin, self.items(Vec::new(), ")")?))
            }
            _ if self.sees("(") => refuse(format!(
                "a call of `{name}` is not allowed; the functions are {}",
                Builtin::list()
            )),
            _ if self.sees("=") || self.sees(":=") => self.unexpected(),
            // A comprehension uses its variable before it declares it, so an unknown name before a
            // `for` is most likely that.
            _ if self.tokens.iter().any(|token| matches!(token, Token::Symbol("for"))) => {
                refuse("comprehensions are not allowed")
            }
            _ if matches!(name, "true" | "false" | "null") => {
                refuse(format!("`{name}` is not Python; write True, False or None"))
            }
            _ => refuse(format!("`{name}` is not a declared parameter")),
        }
    }

    /// Parses the rest of a comma-separated list, and the symbol `close` that ends it.
    fn items(&mut self, mut items: Vec<Expr>, close: &str) -> Result<Vec<Expr>> {
        while !self.sees(close) {
            items.push(self.inner()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(close).map(|()| items)
    }

    /// After `first`, parses the rest of a tuple if a comma follows, and then `close`.
    fn maybe_tuple(&mut self, first: Expr, close: &str) -> Result<Expr> {
        if self.eat(",") {
            self.items(vec![first], close).map(Expr::Tuple)
        } else {
            self.expect(close).map(|()| first)
        }
    }

    /// Parses a dict or a set, after its `{`.
    fn braces(&mut self) -> Result<Expr> {
        let mut parts = Vec::new();
        while !self.sees("}") {
            parts.push(self.inner()?);
            if parts.len() == 1 && !self.sees(":") {
                return if self.eat(",") {
                    self.items(parts, "}")
                } else {
                    self.expect("}").map(|()| parts)
                }
                .map(Expr::Set);
            }
            self.expect(":")?;
            parts.push(self.inner()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}").map(|()| Expr::Dict(parts))
    }
}
