//! Works out what the function of a `#[tool]` does with its inputs. The macro fills them, so there
//! is no arm to follow.

use std::rc::Rc;

use super::Reads;
use super::answers::Answers;
use super::observer::Observer;
use crate::contracts::Action;
use crate::eval::{Course, Evaluator, Goal, Intake, Root, Start};
use crate::ir::{Input, ParamShape, Pat};
use crate::resolve::Program;

impl Reads {
    pub fn of_tool<'p, 'a>(
        program: &'p Program<'a>,
        evaluator: &mut Evaluator<'p, 'a>,
        tool: &Action<'a>,
    ) -> Reads {
        let ir = program.function(tool.function).ir;
        let keys = ir
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(index, input)| Some((index, key_of(tool, input, &ir.locals)?)));
        let course = Rc::new(Course {
            name: None,
            selectors: Vec::new(),
            arm: Goal { function: tool.function, body: &ir.body },
            parser: None,
            variant: None,
            start: Start::Handlers(vec![tool.function], Intake::Spread(keys.collect())),
        });
        let (trace, objects) =
            (evaluator.follow(&course, None), [evaluator.tree.root(Root::Decoded)]);
        let described: Vec<_> = tool.declared.params.iter().collect();
        let params = Observer::new(program, evaluator, (&course, &trace), true)
            .arguments(&objects, &described, None);
        let answers = tool
            .declared
            .is_read_only
            .then(|| Answers::of(program, evaluator, (&course, &trace), &objects, &tool.declared));
        Reads { params, answers: answers.unwrap_or_default(), is_by_name: true, ..Reads::default() }
    }
}

/// The key that fills an input, or the empty key if its fields are spread among the parameters.
fn key_of(tool: &Action, input: &Input, locals: &[String]) -> Option<String> {
    let mut params = tool.annotation.iter().flat_map(|annotation| &annotation.params);
    if params.any(|param| {
        param.name.is_none()
            && matches!(&param.shape, ParamShape::Rust(ty) if ty.segments == input.ty.segments)
    }) {
        return Some(String::new());
    }
    let Pat::Bind(local, _) = input.pattern else { return None };
    let name = &locals[local.0];
    tool.declared.get(name.strip_prefix('_').unwrap_or(name)).map(|param| param.name.clone())
}
