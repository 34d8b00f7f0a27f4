//! Claims, which are what a rule would report, and doubts, which keep a claim from being a proof.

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
    /// The values of the parameter that the statement is about, if it is not about all of them.
    pub values: Vec<String>,
    /// The evidence in order, such as the way from the arm to the read. `--explain` prints it.
    pub steps: Vec<(Span, String)>,
    /// Whether the statement is about the whole run, and so is shown before all others.
    pub is_first: bool,
    pub misspelling: Option<Misspelling>,
}

/// Changes to annotations that carry out the help.
pub struct Fix {
    pub changes: Vec<Change>,
    /// Whether this is the only answer, and neither removes anything that works nor hides a fault
    /// in the code.
    pub is_safe: bool,
}

/// Links a finding to another about the same action, where both come from one misspelt name.
#[derive(Clone, Debug)]
pub struct Misspelling {
    pub other_rule: Rule,
    pub other_param: String,
    /// The message to show in place of both.
    pub message: String,
}

/// What a claim is about, as far as the verdict needs to know.
#[derive(Default)]
pub(super) struct Subject {
    pub dispatcher: Option<FunctionId>,
    /// Where the action is described.
    pub action: Option<Span>,
    pub name: Option<Name>,
    /// The name whose coverage this claim decides, and where it is written.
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
    /// A doubt that the code at `at` causes. `why` says how, and `remedy` says what would settle
    /// it.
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

    /// A claim that is only a doubt. It is reported at `at` as "cannot tell {question}".
    pub fn open_question(at: Span, question: impl Into<String>, doubt: Doubt) -> Claim {
        Claim::new(&UNCHECKED, at, String::new()).question(question).doubt(Some(doubt))
    }

    /// Sets what follows "cannot tell" if the claim is doubted. The default is "whether {message}".
    pub fn question(self, question: impl Into<String>) -> Claim {
        Claim { question: Some(question.into()), ..self }
    }

    /// Adds a doubt. If the claim already has one, that one is kept.
    pub fn doubt(self, doubt: Option<Doubt>) -> Claim {
        Claim { doubt: self.doubt.or(doubt), ..self }
    }

    /// Marks the claim as the milder form of its rule, which is a warning whatever the rule's
    /// level.
    pub fn mild(self, is_mild: bool) -> Claim {
        Claim { is_mild, ..self }
    }

    /// Adds an `allow` list that applies to the claim.
    pub fn allow(mut self, list: &[Allow]) -> Claim {
        self.allowed.extend(list);
        self
    }

    /// Sets the action that the claim is about, whose `allow` list then applies.
    pub fn action(mut self, action: &Action) -> Claim {
        self.subject.action = Some(action.at);
        self.statement.action_at = Some(action.at);
        self.name(&action.name).allow(&action.allow)
    }

    /// Sets the dispatcher that the claim is about, whose `allow` list then applies. If the
    /// dispatcher, or its route for the claim's name, is a guess, the claim is doubted.
    pub fn dispatcher(mut self, program: &Program, dispatcher: &Dispatcher) -> Claim {
        self.subject.dispatcher = Some(dispatcher.function);
        let mark = program.function(dispatcher.function).ir.mark.as_ref();
        self.allow(mark.map_or(&[], |mark| &mark.allow))
    }

    /// Sets the name that the claim is about, for an alias or a name that no action has.
    pub fn name(mut self, name: &Name) -> Claim {
        self.subject.name = Some(name.clone());
        self.statement.action = (*name != Name::Unreadable).then(|| name.to_string());
        self
    }

    /// Makes the name at `at` count as proven if the claim has no doubt, and as unproven otherwise.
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
