//! Finds the module and the trait that a handler belongs to.

use super::descriptor::Descriptor;
use crate::Service;

pub(super) fn of(descriptor: &Descriptor) -> impl Iterator<Item = Service> {
    let implemented =
        implemented_trait((descriptor.item_path)()).map(|name| Service::Trait(name.to_owned()));
    [Service::Module(descriptor.module.to_owned())].into_iter().chain(implemented)
}

/// The trait named in an item's path, if any. An attribute on a method cannot see the impl around
/// it, but the compiler's path for an item in the method's body shows it:
/// `<Type as Trait>::method::Item`, or `module::<impl Trait for Type>::method::Item`.
fn implemented_trait(path: &str) -> Option<&str> {
    let (_, header) = path.split_once('<')?;
    let mut depth = 0_usize;
    for (index, letter) in header.char_indices() {
        let rest = &header[index..];
        let name = match letter {
            '<' => {
                depth += 1;
                continue;
            }
            '>' if !header[..index].ends_with('-') => {
                depth = depth.checked_sub(1)?;
                continue;
            }
            _ if depth == 0 && rest.starts_with(" as ") => &rest[" as ".len()..],
            _ if depth == 0 && rest.starts_with(" for ") => {
                header[..index].strip_prefix("impl ")?
            }
            _ => continue,
        };
        return name.split(['<', '>']).next();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::implemented_trait;

    #[test]
    fn finds_the_trait_in_both_spellings() {
        assert_eq!(
            implemented_trait("<a::Pump<_> as a::Plugin<u8>>::run::Item"),
            Some("a::Plugin")
        );
        assert_eq!(
            implemented_trait("a::b::<impl c::Plugin for a::Pump>::run::Item"),
            Some("c::Plugin")
        );
        assert_eq!(implemented_trait("a::b::<impl a::Pump>::run::Item"), None);
        assert_eq!(implemented_trait("a::Pump<_>::run::Item"), None);
        assert_eq!(implemented_trait("a::run::Item"), None);
    }
}
