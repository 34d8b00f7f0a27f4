//! Edits a list of attributes, in which ours may be inside a `cfg_attr` beside others.

use crewmaster_syntax::{Attr, Kind};
use proc_macro2::TokenStream;
use syn::Attribute;

/// Removes the attributes of the chosen kinds, and returns them.
pub fn take(attributes: &mut Vec<Attribute>, chosen: impl Fn(Kind) -> bool) -> Vec<Attr> {
    let mut taken = Vec::new();
    rewrite(attributes, chosen, |attr| {
        taken.push(attr);
        None
    });
    taken
}

/// Adds `entry` to the arguments of the attributes of the chosen kinds.
pub fn append(attributes: &mut Vec<Attribute>, chosen: impl Fn(Kind) -> bool, entry: &TokenStream) {
    rewrite(attributes, chosen, |mut attr| {
        attr.append(entry);
        Some(attr)
    });
}

/// Replaces each chosen attribute by what `edit` returns. A `cfg_attr` that holds one is split into
/// its parts, and every other attribute stays as it was written.
fn rewrite(
    attributes: &mut Vec<Attribute>,
    chosen: impl Fn(Kind) -> bool,
    mut edit: impl FnMut(Attr) -> Option<Attr>,
) {
    for attribute in std::mem::take(attributes) {
        let parts = Attr::flatten(std::slice::from_ref(&attribute));
        if !parts.iter().any(|part| chosen(part.kind())) {
            attributes.push(attribute);
            continue;
        }
        let kept = parts
            .into_iter()
            .filter_map(|part| if chosen(part.kind()) { edit(part) } else { Some(part) });
        attributes.extend(kept.map(|part| part.to_attribute()));
    }
}
