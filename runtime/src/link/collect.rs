//! The link-time collector: linkme when its feature is on, else inventory.

use super::descriptor::Descriptor;
use crate::Error;

/// The item that the collector gathers. It holds a reference, because each macro on the way to the
/// collector would copy a whole descriptor token by token, which slows builds.
#[doc(hidden)]
pub struct Linked(pub &'static Descriptor);

/// Every descriptor in the binary. They are sorted, since link order varies with the collector and
/// the build profile.
pub(crate) fn descriptors() -> Result<Vec<&'static Descriptor>, Error> {
    let advice = "turn on crewmaster's `inventory` or `linkme` feature";
    let mut all = linked()
        .ok_or_else(|| Error::validation(format!("nothing collects annotations; {advice}")))?;
    all.sort_by_key(|found| (found.bundle, found.version, found.file, found.line, found.name));
    Ok(all)
}

#[cfg(feature = "linkme")]
#[doc(hidden)]
#[linkme::distributed_slice]
pub static DESCRIPTORS: [Linked];

#[cfg(feature = "linkme")]
fn linked() -> Option<Vec<&'static Descriptor>> {
    Some(DESCRIPTORS.iter().map(|linked| linked.0).collect())
}

#[cfg(feature = "linkme")]
#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($descriptor:expr) => {
        #[$crate::__private::linkme::distributed_slice($crate::__private::DESCRIPTORS)]
        #[linkme(crate = $crate::__private::linkme)]
        static __CREWMASTER_LINKED: $crate::__private::Linked =
            $crate::__private::Linked(&$descriptor);
    };
}

#[cfg(all(feature = "inventory", not(feature = "linkme")))]
inventory::collect!(Linked);

#[cfg(all(feature = "inventory", not(feature = "linkme")))]
fn linked() -> Option<Vec<&'static Descriptor>> {
    Some(inventory::iter::<Linked>().map(|linked| linked.0).collect())
}

#[cfg(all(feature = "inventory", not(feature = "linkme")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($descriptor:expr) => {
        $crate::__private::inventory::submit!($crate::__private::Linked(&$descriptor));
    };
}

#[cfg(not(any(feature = "inventory", feature = "linkme")))]
fn linked() -> Option<Vec<&'static Descriptor>> {
    None
}

#[cfg(not(any(feature = "inventory", feature = "linkme")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($descriptor:expr) => {
        const _: $crate::__private::Linked = $crate::__private::Linked(&$descriptor);
    };
}
