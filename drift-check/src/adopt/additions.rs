//! Finds the parameters that a server may add to its schemas as it sends them, which the list in
//! its source lacks.

use crate::contracts::Wiring;

/// A note on each such parameter that an action reads, since the check will then call it undeclared.
pub fn notes_on_additions(listed: &Wiring) -> Vec<String> {
    let mut notes = Vec::new();
    for ((_, _, link), reads) in listed.routes().zip(listed.reads.iter().flatten()) {
        for action in link.takes().iter().map(|&index| &listed.actions.all[index]) {
            let keys = reads.params.iter().map(|read| &read.name);
            for key in keys.filter(|key| action.declared.get(key).is_none()) {
                let Some(at) = listed.elsewhere.adds_property(key) else { continue };
                let file = &listed.program.sources.file(at.file).name;
                notes.push(format!(
                    "`{}` reads `{key}`, which {file} may add to its schema; give it a `#[param]`",
                    action.name
                ));
            }
        }
    }
    notes
}
