//! The names that renaming hands out.

use fastrand::Rng;

use super::occurrences::Kind;

/// Names that suggest a refusal, a label, the arguments, the reply or the dispatch.
const VALUES: &str = "invalid_x reject error_x unknown fail unsupported not_found preview describe \
    label summary is_allowed args arguments params input result response output config context \
    name tool tool_name action method execute call_tool dispatch handle run get_x require_x \
    list_tools schema log";
const TYPES: &str = "Reply ToolCall JsonValue Error Failure Invalid Args Params Request Response \
    Tool ToolResult Context Config Event Schema";
const CONSTANTS: &str = "TOOLS NAME ERROR UNKNOWN SCHEMA IGNORED ALIASES";

pub struct Names {
    /// Picks the misleading names; neutral ones are only counted.
    misleading: Option<Rng>,
    count: usize,
}

impl Names {
    pub fn neutral() -> Names {
        Names { misleading: None, count: 0 }
    }

    pub fn misleading(seed: u64) -> Names {
        Names { misleading: Some(Rng::with_seed(seed)), count: 0 }
    }

    /// A name for something of this kind. It may be one that is taken.
    pub fn propose(&mut self, kind: Kind) -> String {
        self.count += 1;
        let (letter, words) = match kind {
            Kind::Function => ('f', VALUES),
            Kind::Variable => ('v', VALUES),
            Kind::Type => ('T', TYPES),
            Kind::Constant => ('C', CONSTANTS),
        };
        let Some(rng) = &mut self.misleading else { return format!("{letter}{}", self.count) };
        let word = rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap();
        // Some names get a number, so that the supply never runs out.
        if rng.u8(..16) == 0 { format!("{word}{}", self.count) } else { word.to_owned() }
    }
}
