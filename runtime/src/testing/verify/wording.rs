//! Guesses the cause of a failure from its message, since MCP has no codes for most causes. Every
//! word list that verification uses is here.

use crate::Action;

/// The words that a server may use for a tool.
const NOUNS: [&str; 6] = ["tool", "action", "method", "function", "command", "handler"];
/// Phrases that say that a tool is unknown. `#` stands for one of `NOUNS`, and `@` for its name.
const UNKNOWN_TOOL: [&str; 17] = [
    "unknown # @",
    "unknown # name @",
    "unrecognized # @",
    "unrecognised # @",
    "unsupported # @",
    "invalid # name @",
    "no such # @",
    "no # named @",
    "no # called @",
    "no # for @",
    "# not found @",
    "# @ not found",
    "# @ was not found",
    "# @ is unknown",
    "# @ is not registered",
    "# @ not implemented",
    "# @ does not exist",
];
/// Phrases that blame the server's data, its state or the caller, and not the form of an argument.
const OWN_REASONS: [&str; 34] = [
    "connect",
    "connection",
    "unreachable",
    "not found",
    "no such",
    "not exist",
    "doesn t exist",
    "enoent",
    "already",
    "no data",
    "no results",
    "no record",
    "no records",
    "past the end",
    "beyond the end",
    "permission",
    "denied",
    "forbidden",
    "unauthorized",
    "credentials",
    "api key",
    "not configured",
    "insufficient",
    "quota",
    "rate limit",
    "rate limited",
    "too many requests",
    "unavailable",
    "temporarily",
    "try again",
    "timed out",
    "offline",
    "is down",
    "maintenance",
];
/// Words that blame an argument, though they may not say which.
const COMPLAINTS: &str = "argument arguments bad between empty exceeds expected illegal invalid keyerror \
    large least long max maximum min minimum missing must negative none nonetype null param parameter \
    parameters positive range required short should small typeerror undefined unknown unrecognized \
    unsupported valid validation value valueerror variant zero";
/// Words that say only that the call failed.
const FILLERS: &str = "an call error exception executing execution failed failure in internal \
    its mcp occurred panicked server something the tool unexpected went with wrong";
/// Phrases that state a limit.
const LIMITS: [&str; 12] = [
    "at most",
    "at least",
    "must be between",
    "must be positive",
    "greater than",
    "less than",
    "maximum",
    "minimum",
    "too long",
    "too short",
    "too large",
    "too small",
];
/// The phrases with which the official SDKs and our own server report a result that breaks its
/// schema.
const WRONG_RESULT: [&str; 3] =
    ["output validation error", "invalid structured content", "breaks its output schema"];

/// A text as lower-case words with one space before and after each, so that a phrase can be found
/// by whole words.
pub(super) struct Words(String);

impl Words {
    pub fn of(text: &str) -> Words {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        Words(format!(" {} ", words.join(" ").to_lowercase()))
    }

    pub fn mention(&self, phrase: &str) -> bool {
        self.0.contains(&Words::of(phrase).0)
    }

    fn mention_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.mention(phrase))
    }

    pub fn give_own_reason(&self) -> bool {
        self.mention_any(&OWN_REASONS)
    }

    /// Whether the text gives a reason that has nothing to do with an argument. `ours` has the
    /// parameter's name and value. `tool` is the tool's name, which does not count as a reason.
    pub fn are_about_something_else(&self, ours: &Words, tool: &Words) -> bool {
        let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        // Skip the server's name, which our client puts before the text of a protocol error.
        let own = self.0.split_once(" answered with error ").map_or(&*self.0, |(_, own)| own);
        let mut words = own.split_whitespace().filter(|word| word.parse::<u64>().is_err());
        !words.clone().any(|word| is_in(COMPLAINTS, word) || is_in(&ours.0, word))
            && words.any(|word| !is_in(FILLERS, word) && !is_in(&tool.0, word))
    }

    pub fn state_a_limit(&self) -> bool {
        self.mention_any(&LIMITS)
    }

    pub fn list_values(&self) -> bool {
        self.mention("must be one of")
    }

    pub fn admit_a_wrong_result(&self) -> bool {
        self.mention_any(&WRONG_RESULT)
    }

    /// Whether the text says that this tool is unknown. A tool that is itself about tools may say
    /// "unknown tool" of its argument, so from such a tool the phrase counts only with its own
    /// name.
    pub fn call_the_tool_unknown(&self, action: &Action) -> bool {
        let params = action.input_schema()["properties"].as_object().into_iter().flatten();
        let topics = params.fold(action.name().to_owned(), |all, (name, _)| all + " " + name);
        let topics = topics.to_lowercase();
        NOUNS.iter().any(|noun| {
            let says = |name| {
                let spelled = |phrase: &str| phrase.replace('#', noun).replace('@', name);
                UNKNOWN_TOOL.iter().any(|phrase| self.mention(&spelled(phrase)))
            };
            says(action.name()) || !topics.contains(noun) && says("")
        })
    }
}

/// A text on one line, cut to fit in a finding.
pub(super) fn brief(text: &str) -> String {
    const LONGEST: usize = 240;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() > LONGEST { format!("{line:.LONGEST$}…") } else { line }
}
