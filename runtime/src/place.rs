//! Where a value is inside the arguments.

#[cfg(feature = "registry")]
use serde_json::Value;

/// One step from a value to a value inside it.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    /// The value that the steps lead to.
    #[cfg(feature = "registry")]
    pub fn follow<'v>(steps: &[Step], from: &'v Value) -> Option<&'v Value> {
        steps.iter().try_fold(from, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }
}

/// A path that lives on the stack of a walk, so that it costs nothing until it is needed.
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
