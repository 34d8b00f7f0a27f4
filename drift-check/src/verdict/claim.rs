//! What a rule would say, and what stands between that and a proof.

use crewmaster_syntax::Rule;

use super::{Definition, UNCHECKED};
use crate::contracts::Action;
use crate::frontends::{Dispatcher, Name};
use crate::ir::Allow;
use crate::resolve::{FunctionId, Program};
use crate::source::Span;
use crate::spelling::Change;

/// The words and places of a claim or a finding.
#[derive(Default)]
pub struct Statement {
    pub at: Span,
    pub action: Option<String>,
    /// Where the action is described, which tells apart two actions of one name.
    pub action_at: Option<Span>,
    pub param: Option<String>,
    pub message: String,
    /// What to say under the source at `at`.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub help: String,
    pub fix: Option<Fix>,
    /// The values of the parameter that it is about, if it is about some only.
    pub values: Vec<String>,
    /// The evidence in order, such as the way from the arm to the read. `--explain` prints it.
    pub steps: Vec<(Span, String)>,
    /// Whether it is about the whole run, and so comes before all others.
    pub is_first: bool,
    pub misspelling: Option<Misspelling>,
}

/// Changes to annotations that carry out the help.
pub struct Fix {
    pub changes: Vec<Change>,
    /// Whether it is the one answer, which takes away nothing that works and hides no fault in the code.
    pub is_safe: bool,
}

/// Says that another finding about the same action is the other half of one misspelt name.
#[derive(Clone, Debug)]
pub struct Misspelling {
    pub other_rule: Rule,
    pub other_param: String,
    /// What to say in the place of both.
    pub message: String,
}

/// What a claim is about, as far as the verdict needs to know.
#[derive(Default)]
pub(super) struct Subject {
    pub dispatcher: Option<FunctionId>,
    /// Where the action is described.
    pub action: Option<Span>,
    pub name: Option<Name>,
    /// The name that is proven if the claim is, and where it is written.
    pub settles: Option<(Span, Name)>,
}

/// Why something is not proven.
#[derive(Clone)]
pub struct Doubt {
    pub(super) at: Span,
    pub(super) why: String,
    pub(super) remedy: String,
    pub(super) question: Option<String>,
    pub(super) param: Option<String>,
}

impl Doubt {
    /// The code at `at` is the cause, `why` says how, and `remedy` is what would settle it.
    pub fn new(at: Span, why: impl Into<String>, remedy: impl Into<String>) -> Doubt {
        Doubt { at, why: why.into(), remedy: remedy.into(), question: None, param: None }
    }

    /// Gives the doubt a question of its own, such as "which parameters `mix` reads". It is then
    /// reported once, at its cause, however many claims it casts doubt on.
    pub fn asking(self, question: impl Into<String>) -> Doubt {
        Doubt { question: Some(question.into()), ..self }
    }

    /// Names the one parameter that the doubt's own question is about.
    pub fn param(self, name: &str) -> Doubt {
        Doubt { param: Some(name.to_owned()), ..self }
    }
}

#[must_use]
pub struct Claim {
    pub(super) definition: &'static Definition,
    pub(super) statement: Statement,
    pub(super) subject: Subject,
    pub(super) question: Option<String>,
    pub(super) is_mild: bool,
    pub(super) allowed: Vec<Allow>,
    pub(super) doubt: Option<Doubt>,
}

impl Claim {
    pub fn new(definition: &'static Definition, at: Span, message: String) -> Claim {
        Claim {
            definition,
            statement: Statement { at, message, ..Statement::default() },
            subject: Subject::default(),
            question: None,
            is_mild: false,
            allowed: Vec::new(),
            doubt: None,
        }
    }

    /// A doubt with no claim behind it. It is reported at `at` as "cannot tell {question}".
    pub fn open_question(at: Span, question: impl Into<String>, doubt: Doubt) -> Claim {
        Claim::new(&UNCHECKED, at, String::new()).question(question).doubt(Some(doubt))
    }

    /// What follows "cannot tell" if the claim is doubted. The default is "whether {message}".
    pub fn question(self, question: impl Into<String>) -> Claim {
        Claim { question: Some(question.into()), ..self }
    }

    /// Of several doubts, the first is reported.
    pub fn doubt(self, doubt: Option<Doubt>) -> Claim {
        Claim { doubt: self.doubt.or(doubt), ..self }
    }

    /// The milder form of a rule is a warning, whatever the rule's level.
    pub fn mild(self, is_mild: bool) -> Claim {
        Claim { is_mild, ..self }
    }

    /// Adds an `allow` list that applies to the claim.
    pub fn allow(mut self, list: &[Allow]) -> Claim {
        self.allowed.extend(list);
        self
    }

    /// The action that the claim is about. Its `allow` list applies.
    pub fn action(mut self, action: &Action) -> Claim {
        self.subject.action = Some(action.at);
        self.statement.action_at = Some(action.at);
        self.name(&action.name).allow(&action.allow)
    }

    /// The dispatcher that the claim is about. Its `allow` list applies, and if it or the route
    /// of the claim's name is a guess, the claim is in doubt.
    pub fn dispatcher(mut self, program: &Program, dispatcher: &Dispatcher) -> Claim {
        self.subject.dispatcher = Some(dispatcher.function);
        let mark = program.function(dispatcher.function).ir.mark.as_ref();
        self.allow(mark.map_or(&[], |mark| &mark.allow))
    }

    /// The name that the claim is about, where that is an alias or no action has it.
    pub fn name(mut self, name: &Name) -> Claim {
        self.subject.name = Some(name.clone());
        self.statement.action = (*name != Name::Unreadable).then(|| name.to_string());
        self
    }

    /// Counts the name at `at` as proven or not, as the claim is.
    pub fn settles(mut self, at: Span, name: &Name) -> Claim {
        self.subject.settles = Some((at, name.clone()));
        self
    }

    pub fn about_the_whole_run(mut self) -> Claim {
        self.statement.is_first = true;
        self
    }

    pub fn param(mut self, name: &str) -> Claim {
        self.statement.param = Some(name.to_owned());
        self
    }

    pub fn misspelling(mut self, misspelling: Option<Misspelling>) -> Claim {
        self.statement.misspelling = misspelling;
        self
    }

    pub fn label(mut self, label: impl Into<String>) -> Claim {
        self.statement.label = label.into();
        self
    }

    /// Shows another place beside the claim's own.
    pub fn see(mut self, at: Span, note: impl Into<String>) -> Claim {
        self.statement.related.push((at, note.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Claim {
        self.statement.help = help.into();
        self
    }

    /// Gives the one safe answer, which `drift-check fix` carries out.
    pub fn fix(mut self, changes: Vec<Change>) -> Claim {
        self.statement.fix = Some(Fix { changes, is_safe: true });
        self
    }

    /// Gives one of several answers, which an editor offers and a person chooses.
    pub fn suggest(mut self, changes: Vec<Change>) -> Claim {
        self.statement.fix = Some(Fix { changes, is_safe: false });
        self
    }

    pub fn values<'v>(mut self, values: impl IntoIterator<Item = &'v String>) -> Claim {
        self.statement.values.extend(values.into_iter().cloned());
        self
    }

    pub fn steps(mut self, steps: impl IntoIterator<Item = (Span, String)>) -> Claim {
        self.statement.steps.extend(steps);
        self
    }
}
