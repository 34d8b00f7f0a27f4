//! Gives new names to what some source files define.
//!
//! Names are not resolved. All occurrences of one spelling in one namespace change together, to a
//! spelling that is free there, so every scope and every shadowing stays as it was.

use std::collections::{HashMap, HashSet};

use super::names::Names;
use super::occurrences::{Kind, Namespace, Occurrence, Survey};

type Name = (Namespace, String);

/// Methods of std and serde_json. A call to one looks like a call to a case's own of that name.
const LIBRARY_METHODS: &str = "new default from into try_from try_into from_str parse clone \
    to_string as_str as_ref as_bool as_u64 as_i64 as_f64 as_array as_object get get_mut pointer \
    insert remove take push extend entry contains contains_key keys values iter next map filter \
    find any all first last len is_empty join lock read write ok err unwrap context";

pub fn rename(mut sources: Vec<&mut String>, names: Names) {
    let mut survey = Survey::default();
    let occurrences: Vec<_> = sources.iter().map(|source| survey.read(source)).collect();
    let all: Vec<_> = occurrences.iter().flatten().collect();
    let new_names = choose(&all, &survey, names);
    for (source, occurrences) in sources.iter_mut().zip(&occurrences) {
        // From the end, so that each edit leaves the places before it valid.
        for occurrence in occurrences.iter().rev() {
            let Some(new) = new_names.get(&name_of(occurrence)) else { continue };
            let field = &occurrence.spelling;
            let text =
                if occurrence.is_shorthand { format!("{field}: {new}") } else { new.clone() };
            source.replace_range(occurrence.range.clone(), &text);
        }
    }
}

fn name_of(occurrence: &Occurrence) -> Name {
    (occurrence.namespace, occurrence.spelling.clone())
}

fn choose(all: &[&Occurrence], survey: &Survey, mut names: Names) -> HashMap<Name, String> {
    let mut fixed: HashSet<_> =
        all.iter().filter(|found| survey.is_fixed(found)).map(|found| name_of(found)).collect();
    fixed.extend(LIBRARY_METHODS.split_whitespace().map(|name| (Namespace::Member, name.into())));

    let mut defined: Vec<(Name, Kind)> = Vec::new();
    for found in all {
        let name = name_of(found);
        if !fixed.contains(&name) && defined.iter().all(|(known, _)| *known != name) {
            defined.extend(found.defines.map(|kind| (name, kind)));
        }
    }

    let mut taken: HashSet<_> = all.iter().map(|found| name_of(found)).chain(fixed).collect();
    for (name, _) in &defined {
        taken.remove(name);
    }
    let mut new_names = HashMap::new();
    for (name, kind) in defined {
        let mut new = names.propose(kind);
        while !taken.insert((name.0, new.clone())) {
            new = names.propose(kind);
        }
        new_names.insert(name, new);
    }
    new_names
}
