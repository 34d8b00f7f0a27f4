//! Finds the entries of lists that are still in the source, but that no live code uses.

use std::collections::HashSet;

use super::reach;
use crate::frontends::Dispatcher;
use crate::lists::Tool;
use crate::resolve::{FunctionId, Program};

/// Whether each entry is served. If no list is seen to be in use, nothing tells them apart, so all
/// count as served.
pub(super) fn are_served(
    program: &Program,
    tools: &[Tool],
    dispatchers: &[Dispatcher],
) -> Vec<bool> {
    let lists: HashSet<_> = tools.iter().map(list_of).collect();
    if lists.len() < 2 {
        return vec![true; tools.len()];
    }
    let live = reach::live(program, dispatchers);
    let is_live = |tool: &&Tool| list_of(tool).is_none_or(|id| live.contains(&id));
    let live_names: HashSet<_> = tools.iter().filter(is_live).map(|tool| &tool.name).collect();
    let routes = dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
    let dispatched: HashSet<_> = routes.filter_map(|route| route.label.name.text()).collect();
    let has_rival = |tool: &&Tool| live_names.contains(&tool.name);
    let replaced: HashSet<_> = tools.iter().filter(has_rival).map(list_of).collect();
    // A list that is the only one to describe its arms counts as served, since it may be used in a
    // way that we cannot see.
    let has_arm = |tool: &&Tool| dispatched.contains(tool.name.as_str());
    let needed: HashSet<_> = tools.iter().filter(has_arm).map(list_of).collect();
    let is_served = |tool: &Tool| {
        let list = list_of(tool);
        live_names.is_empty()
            || is_live(&tool)
            || needed.contains(&list) && !replaced.contains(&list)
    };
    tools.iter().map(is_served).collect()
}

fn list_of(tool: &Tool) -> Option<FunctionId> {
    tool.definition.map(|(function, _)| function)
}
