//! What the `dispatch` attributes of a dispatcher leave out of the comparison.

use std::collections::HashSet;

use crate::frontends::{Dispatcher, Label, Name};
use crate::ir::Mark;
use crate::resolve::{FunctionId, Program};

/// The entries of `ignore`.
pub(super) struct Ignored(HashSet<Name>);

impl Ignored {
    pub fn of<'a>(program: &Program<'a>, dispatcher: &Dispatcher) -> Ignored {
        let mut names = HashSet::new();
        for (id, mark) in marks(program, dispatcher) {
            names.extend(mark.ignore.iter().filter_map(|entry| Name::of(program, entry, id)));
        }
        Ignored(names)
    }

    pub fn has(&self, program: &Program, label: &Label) -> bool {
        let mut texts = self.0.iter().filter_map(Name::text);
        match &label.name {
            Name::Prefix(prefix) => texts.any(|entry| entry.trim_end_matches('*') == prefix),
            // An arm with no readable name is listed by any word of its pattern.
            Name::Unreadable => {
                let file = program.sources.file(label.at.file);
                texts.any(|entry| file.text[file.range(label.at)].contains(entry))
            }
            name => self.0.contains(name),
        }
    }
}

/// The entries of `envelope`: keys that are no parameters.
pub(super) fn envelope(program: &Program, dispatcher: &Dispatcher) -> HashSet<String> {
    let mut keys = HashSet::new();
    for (id, mark) in marks(program, dispatcher) {
        keys.extend(mark.envelope.iter().filter_map(|key| program.text(key, id)));
    }
    keys
}

fn marks<'a>(
    program: &Program<'a>,
    dispatcher: &Dispatcher,
) -> impl Iterator<Item = (FunctionId, &'a Mark)> {
    dispatcher.functions().filter_map(|id| Some((id, program.function(id).ir.mark.as_ref()?)))
}
