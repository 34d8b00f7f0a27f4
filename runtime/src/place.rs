//! Paths to a value inside the arguments of a call.

#[cfg(feature = "registry")]
use serde_json::Value;

/// One step from a value to a value inside it.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    /// The value that `steps` lead to, starting at `from`.
    #[cfg(feature = "registry")]
    pub fn follow<'v>(steps: &[Step], from: &'v Value) -> Option<&'v Value> {
        steps.iter().try_fold(from, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }
}

/// A path as a linked list on the stack of a recursive walk. Extending it allocates nothing, which
/// matters because most paths are never reported.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Root,
    Inside(&'a Place<'a>, Step<'a>),
}

impl<'a> Place<'a> {
    pub fn key(&'a self, key: &'a str) -> Place<'a> {
        Place::Inside(self, Step::Key(key))
    }

    pub fn index(&'a self, index: usize) -> Place<'a> {
        Place::Inside(self, Step::Index(index))
    }

    /// The steps from the root to here.
    pub fn steps(&self) -> Vec<Step<'a>> {
        let (mut steps, mut place) = (Vec::new(), self);
        while let Place::Inside(parent, step) = place {
            steps.push(*step);
            place = parent;
        }
        steps.reverse();
        steps
    }
}
